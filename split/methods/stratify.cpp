// At random within strata.

#include "base/text.h"
#include "split/audit/audit.h"
#include "split/methods/quotas.h"
#include "split/methods/split_method.h"
#include "split/methods/spread_strata.h"

namespace cleave::core {
namespace {

class StratifyMethod final : public SplitMethod {
 public:
  std::string_view name() const override { return "stratify"; }
  std::vector<std::string_view> chosen_by() const override { return {"stratify", "bins"}; }
  std::string why_alone() const override {
    return cat("the second leaves no choice of rows by which to even out the labels; ", option("group"), " and ",
               option("linked"), " do");
  }

  void declare(OptionSet& options, SplitSpec& /*spec*/) override {
    columns_.declare(options, "every part gets the same mix of these values");
  }
  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    add_key_columns(table, columns_.all(), false, keys);
  }
  std::optional<Strata> strata(Job& job, const Keys& keys) const override { return Strata::find(job, keys, columns_); }

  Assigner assigner(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    Assigner assigner = assign_at_random(keys.frame.layout, spec.sizes);
    const auto found = std::make_shared<Strata>(Strata::find(job, keys, columns_));
    assigner.facts = found->facts(job);
    const std::vector<std::uint64_t> sizes = spec.sizes.resolve(keys.frame.layout.rows());
    if (found->spread) {
      assigner.assign = [&job, sizes, strata = SpreadStrata(job, *found->spread)](std::uint64_t seed) {
        return BucketAssignment{strata.assign(job, sizes, seed)};
      };
      return assigner;
    }
    assigner.assign = [&job, found, sizes](std::uint64_t seed) {
      const Quotas quotas(found->index.sizes, sizes, seed);
      std::vector<std::vector<std::uint64_t>> label_rows(sizes.size());
      for (const std::uint32_t label : found->listed) {
        const std::vector<std::uint64_t> rows = quotas.of(label);
        for (std::size_t part = 0; part < rows.size(); ++part) label_rows[part].push_back(rows[part]);
      }
      return BucketAssignment{quotas.assign(job, found->index), std::bind_front(label_facts, std::move(label_rows))};
    };
    return assigner;
  }

  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    if (!checks.strata.empty()) return;
    checks.strata.values = in_parts("stratify", columns_.values);
    for (const auto& bins : columns_.bins) {
      if (!in_parts("bins", {bins.first}).empty()) checks.strata.bins.push_back(bins);
    }
  }

 private:
  StrataColumns columns_;
};

}  // namespace

std::unique_ptr<SplitMethod> stratify_method() { return std::make_unique<StratifyMethod>(); }

}  // namespace cleave::core
