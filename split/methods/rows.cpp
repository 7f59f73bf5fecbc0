// The methods that place single rows: at random, in order, or at random within strata.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/text.h"
#include "frame/layout.h"
#include "mrtask/runtime/job.h"
#include "split/assignment.h"
#include "split/keys/keys.h"
#include "split/methods/assigner.h"
#include "split/methods/strata.h"
#include "split/methods/stratify.h"
#include "split/split_spec.h"

namespace cleave::core {

Assigner assign_rows(Job& job, const Keys& keys, const SplitSpec& spec) {
  const Layout& layout = keys.frame.layout;
  const std::vector<std::uint64_t> sizes = spec.sizes.resolve(layout.rows());
  Assigner assigner{[layout, sizes, &spec](std::uint64_t seed) {
                      return Drawn(spec.method == SplitMethod::in_order ? Assignment::in_order(layout, sizes)
                                                                        : Assignment::at_random(layout, sizes, seed));
                    },
                    cat("its share of ", count_of(layout.rows(), "row"), " is less than one; change the sizes")};
  if (!spec.has_strata() || layout.rows() == 0) return assigner;

  const auto strata = std::make_shared<Strata>(Strata::find(job, keys, spec));
  assigner.facts = strata->facts();
  assigner.draw = [&job, strata, sizes](std::uint64_t seed) {
    const Quotas quotas(strata->index.sizes, sizes, seed);
    Drawn drawn(quotas.assign(job, strata->index));
    for (const std::uint32_t label : strata->listed) {
      const std::vector<std::uint64_t> rows = quotas.of(label);
      for (std::size_t part = 0; part < rows.size(); ++part) drawn.lots[part].label_rows.push_back(rows[part]);
    }
    return drawn;
  };
  return assigner;
}

}  // namespace cleave::core
