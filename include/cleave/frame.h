#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cleave/type.h"

namespace cleave {
namespace core {
class FrameHandle;
struct Access;
struct IterateAccess;
struct RangesAccess;
}  // namespace core

struct Column {
  std::string name;
  Type type = Type::text;
  /// A timestamp's unit, as digits after the second's point: 0, 3, 6 or 9.
  int time_digits = 6;
};

/// An immutable table that is held by a cluster. Copies are cheap and share it. It keeps its cluster's connection
/// open, and its rows alive even if its name is dropped. Thread-safe; none of these calls fails or waits.
class Frame {
 public:
  std::uint64_t rows() const;
  std::vector<Column> columns() const;
  /// Empty unless it was found by name, or split from a frame that was.
  const std::string& name() const;
  /// Such as "train" or "country=DE", if split() or partition() returned it.
  const std::string& part() const { return part_; }

 private:
  friend struct core::Access;
  Frame() = default;

  std::shared_ptr<const core::FrameHandle> handle_;
  std::string part_;
};

}  // namespace cleave
