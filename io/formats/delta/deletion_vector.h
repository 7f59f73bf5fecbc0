#pragma once

#include <string>

#include "base/array.h"

namespace cleave::core {

/// The rows of a data file that are deleted though the file still holds them, as the log describes them.
struct DeletionVector {
  /// "i" if `place` is the bitmap itself, "u" if it is a folder and a UUID, and "p" if it is a path.
  std::string storage{};
  std::string place{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t cardinality = 0;

  bool operator==(const DeletionVector&) const = default;

  /// Which of `count` rows from `first` on are left, counted from `first`. `table` is the table's folder. Throws if
  /// the vector is missing or damaged.
  Array<std::uint32_t> kept_rows(const std::string& table, std::uint64_t first, std::uint32_t count) const;
};

}  // namespace cleave::core
