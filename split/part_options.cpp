#include "split/part_options.h"

#include <set>

#include "base/assert.h"
#include "base/text.h"

namespace cleave::core {

void PartOptions::declare_parts(OptionSet& options, std::vector<GivenOption>& record) {
  options.section("Parts", &record);
  // The manifest has a field of its own for the seed.
  options.count("seed", seed, "N", "0 by default").record = nullptr;
  options.add(Takes::text, "names", "LIST", "the parts' names", [this](const std::string& list) {
    for (const std::string& name : split_at(list, ',')) names.emplace_back(trim(name));
  });
  options.flag("shuffle", shuffle, "reorder the rows of each part");
}

void PartOptions::check_names(std::size_t count) const {
  if (!names.empty() && names.size() != count)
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

std::string numbered_name(std::string_view stem, std::size_t number, std::size_t count) {
  CLEAVE_ASSERT(number < count);
  const std::string digits = std::to_string(number);
  return cat(stem, "-", std::string(std::to_string(count - 1).size() - digits.size(), '0'), digits);
}

std::vector<std::string> numbered_names(std::string_view stem, std::size_t count) {
  std::vector<std::string> names;
  for (std::size_t number = 0; number < count; ++number) names.push_back(numbered_name(stem, number, count));
  return names;
}

}  // namespace cleave::core
