#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "split/keys.h"
#include "split/sizes.h"

namespace cleave::core {

/// A split as it was asked for. Columns are arguments as the user gave them.
struct SplitSpec {
  Sizes sizes{};
  bool folds = false;
  std::vector<std::string> names{};
  std::uint64_t seed = 0;
  bool shuffle = false;
  bool allow_empty = false;

  bool in_order = false;
  std::vector<std::string> stratify{};

  /// Such as "stratify".
  std::string method() const;
  /// The names of the parts, given or by default.
  std::vector<std::string> part_names() const;
  std::vector<KeyColumn> key_columns(std::span<const std::string> columns) const;
  /// Throws a usage error for all that is wrong whatever the data holds.
  void check() const;
};

/// Such as part-07, with all of `count` numbers at one width.
std::string numbered_name(std::string_view stem, std::size_t number, std::size_t count);
/// Throws a usage error unless the names can be those of `count` files in one folder.
void check_names(const std::vector<std::string>& names, std::size_t count);

}  // namespace cleave::core
