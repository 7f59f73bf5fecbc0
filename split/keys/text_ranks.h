#pragma once

#include "split/keys/keys.h"

namespace cleave::core {

/// The order of a column whose values are stored as bytes, and so have no ordinals. The nodes sort the distinct values
/// and keep them. Belongs to the driver's thread, and to one job.
class TextRanks {
 public:
  TextRanks(Job& job, const KeyFrame& column);

  /// The distinct values, without null.
  std::uint64_t size() const { return sorted_.layout.rows(); }
  /// For each row, how many distinct values come before its own. That is 0 for null.
  const KeyFrame& ranks() const { return ranks_; }
  /// The values of ascending ranks.
  std::vector<std::string> values_of(std::span<const std::uint64_t> ranks) const;

 private:
  Job* job_;
  KeyFrame ranks_;
  FrameInfo sorted_;
};

}  // namespace cleave::core
