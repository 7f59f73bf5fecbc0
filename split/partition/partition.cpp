#include "split/partition/partition.h"

#include "base/text.h"
#include "split/sizes.h"

namespace cleave::core {

std::shared_ptr<PartitionMethod> hash_partition(), parts_partition(), rows_partition(), value_partition(),
    range_partition();

std::vector<std::shared_ptr<PartitionMethod>> partition_methods() {
  return {hash_partition(), parts_partition(), rows_partition(), value_partition(), range_partition()};
}

void PartitionSpec::declare(OptionSet& options, std::vector<GivenOption>& record) {
  const auto all = partition_methods();
  // Other methods take the option of "parts" for their count, so that method is chosen only where none of them is.
  std::vector<std::string_view> others;
  options.section("Partition", &record);
  for (const auto& each : all) {
    if (each->name() != "parts") others.push_back(each->name());
  }
  options.exclusive(others, "each says who goes where");
  for (const auto& each : all) each->declare(options, *this);
  declare_parts(options, record);
  options.needs({"names"}, "parts");
  options.finally([this, &options, all] {
    for (const auto& each : all) {
      if (options.is_given(each->name()) && (!method || method->name() == "parts")) method = each;
    }
    if (!method) {
      fail_usage("say how to partition: ", option("parts", "8"), ", ", option("rows", "1000000"), ", ",
                 option("by", "COLS"), ", ", option("hash", "COLS"), " ", option("parts", "8"), " or ",
                 option("range", "COL"), " ", option("parts", "8"));
    }
    check_part_count(parts);
    check_names(parts);
  });
}

std::vector<std::string> PartitionSpec::names_for(std::size_t count) const {
  if (names.empty()) return numbered_names("part", count);
  CLEAVE_ASSERT(count <= names.size());
  return {names.begin(), names.begin() + static_cast<std::ptrdiff_t>(count)};
}

Plan PartitionSpec::plan(Job& job, const Keys& keys) const {
  Plan made = method->plan(job, keys, *this);
  if (shuffle) made.passes.front().shuffle = seed;
  return made;
}

}  // namespace cleave::core
