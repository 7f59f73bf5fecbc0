#include "split/split_spec.h"

#include <array>
#include <set>

#include "base/text.h"

namespace cleave::core {

std::string numbered_name(std::string_view stem, std::size_t number, std::size_t count) {
  const std::string digits = std::to_string(number);
  return cat(stem, "-", std::string(std::to_string(count - 1).size() - digits.size(), '0'), digits);
}

void check_names(const std::vector<std::string>& names, std::size_t count) {
  if (names.size() != count)
    fail_usage(option("names"), " gives ", count_of(names.size(), "name"), " for ", count_of(count, "part"));
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > 200 || name[0] == '.' || name[0] == '_' ||
        name.find_first_of("/\\") != std::string::npos || printable(name) != name) {
      fail_usage(
          quote(name),
          " cannot name a part: a name is 1 to 200 printable bytes, has no slash, and starts with neither . nor _");
    }
    if (!seen.insert(lower(name)).second)
      fail_usage(option("names"), " gives ", quote(name), " twice; letter case does not count");
  }
}

std::vector<std::string> numbered_names(std::string_view stem, std::size_t count) {
  std::vector<std::string> names;
  for (std::size_t number = 0; number < count; ++number) names.push_back(numbered_name(stem, number, count));
  return names;
}

std::string SplitSpec::method_name() const {
  return std::array{
      "random", "in-order", "stratify", "group", "linked", "hash", "time"}[static_cast<std::size_t>(method)];
}

std::vector<std::string> SplitSpec::own_names() const {
  if (!names.empty()) return names;
  if (folds > 0) return numbered_names("fold", folds);
  if (sizes.parts() == 2) return {"train", "test"};
  if (sizes.parts() == 3) return {"train", "valid", "test"};
  return numbered_names("part", sizes.parts());
}

std::string SplitSpec::folder_of(std::uint64_t repeat) const {
  return repeats ? numbered_name("repeat", repeat, *repeats) + "/" : "";
}

std::vector<std::string> SplitSpec::part_names() const {
  std::vector<std::string> own;
  for (const std::string& name : own_names()) {
    if (pairs) own.push_back(name + "/train");
    own.push_back(pairs ? name + "/test" : name);
  }
  if (holdout) own.emplace_back(holdout_name);
  if (tag) own = {std::string(tagged_name)};
  if (const std::uint64_t count = own.size() * repeats.value_or(1); count > most_parts) {
    fail_usage(with_commas(count), " parts are more than the limit of ", with_commas(most_parts));
  }
  std::vector<std::string> all;
  for (std::uint64_t repeat = 0; repeat < repeats.value_or(1); ++repeat) {
    for (const std::string& name : own) all.push_back(folder_of(repeat) + name);
  }
  return all;
}

std::vector<KeyColumn> SplitSpec::key_columns(std::span<const std::string> table) const {
  std::vector<KeyColumn> keys;
  add_key_columns(table, columns, method == SplitMethod::hash, keys);
  add_key_columns(table, stratify, false, keys);
  for (const auto& [column, count] : bins) add_key_columns(table, {&column, 1}, false, keys);
  add_key_columns(table, per, false, keys);
  if (holdout) add_key_columns(table, holdout->on, false, keys);
  return keys;
}

}  // namespace cleave::core
