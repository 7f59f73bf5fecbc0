#pragma once

#include "base/options.h"

namespace cleave::core {

/// What splits and partitions are both told about their parts.
struct PartOptions {
  void declare_parts(OptionSet& options, std::vector<GivenOption>& record);
  /// Throws a usage error unless the names, if there are any, can be those of `count` files in one folder.
  void check_names(std::size_t count) const;

  std::uint64_t seed = 0;
  std::vector<std::string> names{};
  bool shuffle = false;
};

/// Such as part-07, with all of `count` numbers at one width.
std::string numbered_name(std::string_view stem, std::size_t number, std::size_t count);
std::vector<std::string> numbered_names(std::string_view stem, std::size_t count);

}  // namespace cleave::core
