#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::core {

/// What a verb is given, whether by the command line, the shell or a library call. Options are named without their
/// dashes, and a flag has one empty value. A value of the wrong form throws a usage error that names its option.
struct Arguments {
  std::vector<std::string> operands{};
  std::map<std::string, std::vector<std::string>, std::less<>> options{};

  bool has(std::string_view option) const { return options.contains(option); }
  std::vector<std::string> all(std::string_view option) const;
  std::optional<std::string> text(std::string_view option) const;
  std::optional<std::uint64_t> count(std::string_view option, std::uint64_t least = 0,
                                     std::uint64_t most = UINT64_MAX) const;
  std::optional<double> number(std::string_view option, double least, double most) const;
  std::optional<std::uint64_t> size(std::string_view option, std::uint64_t most = UINT64_MAX) const;

  /// Throws if more than one of them is given.
  void exclusive(std::initializer_list<std::string_view> names, std::string_view reason) const;
  /// Throws if `option` is given without `other`.
  void depends(std::string_view option, std::string_view other) const;
};

}  // namespace cleave::core
