#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/frame.h"
#include "cleave/options.h"

namespace cleave {

/// The ranges of `partition --range`: contiguous, covering every key, and as even in weight as they can be. A plain
/// value, which a task can carry. Thread-safe.
class KeyRanges {
 public:
  std::size_t size() const { return rows_.size(); }
  std::uint64_t rows(std::size_t range) const { return rows_.at(range); }
  std::uint64_t distinct(std::size_t range) const { return distinct_.at(range); }

  /// Each throws an Error of Failure::usage if the keys are of another kind. A date counts days since 1970, and a
  /// timestamp its own unit.
  std::size_t range_of(std::integral auto key) const {
    return range_of_integer(static_cast<std::int64_t>(key), key < 0);
  }
  std::size_t range_of(double key) const;
  std::size_t range_of(std::string_view key) const;

  void serialize(auto& archive) { archive(type_, is_unsigned_, bounds_, text_bounds_, rows_, distinct_); }

 private:
  friend struct core::RangesAccess;

  std::size_t range_of_integer(std::int64_t bits, bool negative) const;

  Type type_ = Type::integer;
  bool is_unsigned_ = false;
  /// The first key of each range but the first.
  std::vector<std::uint64_t> bounds_;
  std::vector<std::string> text_bounds_;
  std::vector<std::uint64_t> rows_;
  std::vector<std::uint64_t> distinct_;
};

/// Takes the options "weight" and "max-width". It waits for its job, and throws Error.
KeyRanges key_ranges(const Frame& frame, const std::string& column, std::uint64_t count,
                     const std::vector<Option>& options);
KeyRanges key_ranges(const Frame& frame, const std::string& column, std::uint64_t count,
                     const Setting auto&... settings) {
  return key_ranges(frame, column, count, core::options_of(settings...));
}

}  // namespace cleave
