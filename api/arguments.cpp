#include "api/arguments.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

#include "base/text.h"

namespace cleave::core {

std::vector<std::string> Arguments::all(std::string_view option) const {
  const auto found = options.find(option);
  return found == options.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(std::string_view option) const {
  const std::vector<std::string> values = all(option);
  if (values.size() > 1) fail_usage("--", option, " is given more than once");
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::optional<std::uint64_t> Arguments::count(std::string_view option, std::uint64_t least, std::uint64_t most) const {
  const auto given = text(option);
  if (!given) return std::nullopt;
  const auto number = parse_count(*given);
  if (!number || *number < least || *number > most) {
    fail_usage("--", option, " takes a whole number from ", with_commas(least),
               most == UINT64_MAX ? " up" : " to " + with_commas(most), ", not ", quote(*given));
  }
  return number;
}

std::optional<double> Arguments::number(std::string_view option, double least, double most) const {
  const auto given = text(option);
  if (!given) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(given->data(), given->data() + given->size(), number);
  if (error != std::errc() || end != given->data() + given->size() || !(number >= least && number <= most))
    fail_usage("--", option, " takes a number from ", std::llround(least),
               most < 1e6 ? cat(" to ", std::llround(most)) : " up", ", not ", quote(*given));
  return number;
}

std::optional<std::uint64_t> Arguments::size(std::string_view option, std::uint64_t most) const {
  const auto given = text(option);
  if (!given) return std::nullopt;
  const auto bytes = parse_size(*given);
  if (!bytes || *bytes == 0) fail_usage("--", option, " takes a size such as 4096, 64KiB or 2GiB, not ", quote(*given));
  if (*bytes > most) fail_usage("--", option, " can be at most ", size_text(most));
  return bytes;
}

void Arguments::exclusive(std::initializer_list<std::string_view> names, std::string_view reason) const {
  std::vector<std::string_view> given;
  std::ranges::copy_if(names, std::back_inserter(given), [this](std::string_view name) { return has(name); });
  if (given.size() > 1) fail_usage("--", given[0], " and --", given[1], " do not combine: ", reason);
}

void Arguments::depends(std::string_view option, std::string_view other) const {
  if (has(option) && !has(other)) fail_usage("--", option, " needs --", other);
}

}  // namespace cleave::core
