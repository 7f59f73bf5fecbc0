#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cleave::core {

/// The regular expression of `--fields`. It matches in linear time. Thread-safe.
class PathPattern {
 public:
  /// Throws a usage error for one that is malformed, or names no group.
  static std::unique_ptr<PathPattern> compile(const std::string& text);
  virtual ~PathPattern() = default;

  /// Those of the named groups, in their order.
  virtual std::vector<std::string> names() const = 0;
  /// Fills `fields` with the named groups of the first match, if there is one. A group that took no part has no data.
  virtual bool search(std::string_view path, std::span<std::string_view> fields) const = 0;
};

/// What the module with RE2 offers.
struct PatternModule {
  std::unique_ptr<PathPattern> (*compile)(const std::string& text);
};

}  // namespace cleave::core
