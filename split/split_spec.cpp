#include "split/split_spec.h"

#include <set>

#include "base/text.h"

namespace cleave::core {

std::string numbered_name(std::string_view stem, std::size_t number, std::size_t count) {
  const std::string digits = std::to_string(number);
  return cat(stem, "-", std::string(std::to_string(count - 1).size() - digits.size(), '0'), digits);
}

void check_names(const std::vector<std::string>& names, std::size_t count) {
  if (names.size() != count)
    fail_usage("--names gives ", count_of(names.size(), "name"), " for ", count_of(count, "part"));
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > 200 || name[0] == '.' || name[0] == '_' ||
        name.find_first_of("/\\") != std::string::npos || printable(name) != name) {
      fail_usage(
          quote(name),
          " cannot name a part: a name is 1 to 200 printable bytes, has no slash, and starts with neither . nor _");
    }
    if (!seen.insert(lower(name)).second)
      fail_usage("--names gives ", quote(name), " twice; letter case does not count");
  }
}

std::string SplitSpec::method() const {
  if (in_order) return "in-order";
  return stratify.empty() ? "random" : "stratify";
}

std::vector<std::string> SplitSpec::part_names() const {
  if (!names.empty()) return names;
  const std::size_t count = sizes.parts();
  if (!folds && count == 2) return {"train", "test"};
  if (!folds && count == 3) return {"train", "valid", "test"};
  std::vector<std::string> numbered;
  numbered.reserve(count);
  for (std::size_t part = 0; part < count; ++part)
    numbered.push_back(numbered_name(folds ? "fold" : "part", part, count));
  return numbered;
}

std::vector<KeyColumn> SplitSpec::key_columns(std::span<const std::string> columns) const {
  std::vector<KeyColumn> keys;
  add_key_columns(columns, stratify, false, keys);
  return keys;
}

void SplitSpec::check() const {
  if (!names.empty()) check_names(names, sizes.parts());
  if (in_order && !stratify.empty())
    fail_usage("--in-order and --stratify do not combine: one takes rows as they come, the other draws them");
}

}  // namespace cleave::core
