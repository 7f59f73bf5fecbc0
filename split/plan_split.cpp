#include "split/plan_split.h"

#include <numeric>

#include "base/text.h"
#include "split/stratify.h"

namespace cleave::core {

Plan plan_split(Job& job, const Keys& keys, const SplitSpec& spec) {
  const Layout& layout = keys.frame.layout;
  if (spec.folds && spec.sizes.parts() > layout.rows()) {
    fail(count_of(spec.sizes.parts(), "fold"), " need as many rows, but the table has ", with_commas(layout.rows()));
  }
  const std::vector<std::uint64_t> sizes = spec.sizes.resolve(layout.rows());
  Plan plan{layout.rows()};
  for (const std::string& name : spec.part_names()) {
    plan.parts.push_back({name, sizes[plan.parts.size()]});
    if (plan.parts.back().rows == 0 && !spec.allow_empty) {
      fail("part ", quote(name), " would be empty: its share of ", count_of(layout.rows(), "row"),
           " is less than one; change the sizes, or add --allow-empty");
    }
  }
  Pass pass{.part_of_cell = std::vector<std::uint32_t>(sizes.size())};
  std::iota(pass.part_of_cell.begin(), pass.part_of_cell.end(), 0);
  if (spec.shuffle) pass.shuffle = spec.seed;
  if (spec.stratify.empty()) {
    pass.assignment =
        spec.in_order ? Assignment::in_order(layout, sizes) : Assignment::at_random(layout, sizes, spec.seed);
  } else {
    const KeyIndex strata = KeyIndex::build(job, keys.find(spec.stratify));
    const Quotas quotas(strata.sizes, sizes, spec.seed);
    pass.assignment = quotas.assign(job, strata);
    plan.strata = strata.size();
    for (std::uint32_t id = 0; id < strata.size() && strata.size() <= Plan::most_labels; ++id) {
      plan.labels.push_back(strata.label_of(id));
      const auto rows = quotas.of(id);
      for (std::size_t part = 0; part < rows.size(); ++part) plan.parts[part].label_rows.push_back(rows[part]);
    }
  }
  plan.passes.push_back(std::move(pass));
  return plan;
}

}  // namespace cleave::core
