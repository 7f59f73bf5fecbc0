#include "split/partition/partition.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "split/methods/hash.h"
#include "split/split_spec.h"

namespace cleave::core {
namespace {

Assignment runs_of_rows(const Layout& layout, std::uint64_t each) {
  const std::uint64_t parts = (std::max<std::uint64_t>(layout.rows(), 1) - 1) / each + 1;
  if (parts > most_parts)
    fail(with_commas(parts), " parts are more than the limit of ", with_commas(most_parts), "; raise ", option("rows"));
  std::vector<std::uint64_t> sizes(parts, each);
  sizes.back() = layout.rows() - (parts - 1) * each;
  return Assignment::in_order(layout, std::move(sizes));
}

Plan unshuffled(Job& job, const Keys& keys, const PartitionSpec& spec) {
  if (spec.method == PartitionMethod::by) return partition_by_value(job, keys, spec);
  if (spec.method == PartitionMethod::range) return partition_by_range(job, keys, spec);
  const Layout& layout = keys.frame.layout;
  const Assignment assignment =
      spec.method == PartitionMethod::rows ? runs_of_rows(layout, spec.count)
      : spec.method == PartitionMethod::hash
          ? hash_rows(job, keys.find(spec.columns, true), cat("p", spec.seed), *Sizes::equal(spec.count).shares())
          : Assignment::in_order(layout, Sizes::equal(spec.count).resolve(layout.rows()));
  return Plan::one_pass(assignment, spec.names_for(assignment.sizes.size()));
}

}  // namespace

std::string PartitionSpec::method_name() const {
  return cat("partition-", std::array{"parts", "rows", "hash", "by", "range"}[static_cast<std::size_t>(method)]);
}

std::vector<KeyColumn> PartitionSpec::key_columns(std::span<const std::string> table) const {
  std::vector<KeyColumn> keys;
  add_key_columns(table, columns, method == PartitionMethod::hash, keys);
  if (weight) add_key_columns(table, {&*weight, 1}, false, keys);
  return keys;
}

std::vector<std::string> PartitionSpec::names_for(std::size_t parts) const {
  return names.empty() ? numbered_names("part", parts)
                       : std::vector(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(parts));
}

Plan plan_partition(Job& job, const Keys& keys, const PartitionSpec& spec) {
  Plan plan = unshuffled(job, keys, spec);
  if (spec.shuffle) plan.passes.front().shuffle = spec.seed;
  return plan;
}

}  // namespace cleave::core
