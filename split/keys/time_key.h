#pragma once

#include "base/random.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// A time or a number as the user wrote it, or a length of either.
struct Instant {
  /// Both throw usage errors.
  static Instant of_cut(const std::string& text, const std::string& date_format);
  static Instant of_gap(const std::string& text);

  std::string text{};
  bool is_time = false;
  /// Nanoseconds, or billionths of a number.
  SignedWide billionths = 0;
  double number = 0;
};

/// A length of time in a column's ordinals.
struct Gap {
  bool among_floats = false;
  std::uint64_t ticks = 0;
  double length = 0;

  /// The first ordinal that lies in the gap before a time.
  std::uint64_t start_before(std::uint64_t ordinal) const;
};

/// The first and the last ordinal of some rows.
struct TimeRange {
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;
  std::uint64_t rows = 0;

  void add(const TimeRange& other) {
    *this = {std::min(first, other.first), std::max(last, other.last), rows + other.rows};
  }
};

/// A column of times or numbers: the one column itself, the times that its texts spell, or the dates that several
/// columns spell. Throws if there is none of these.
KeyFrame time_key(Job& job, const KeyFrame& columns, const std::string& date_format);
/// Both throw if a time is given for numbers, or a number for times.
Gap gap_in(const Field& column, const Instant& gap);
/// The first ordinal from `cut` on, or from `gap` before it.
std::uint64_t ordinal_from(const Field& column, const Instant& cut, const std::optional<Instant>& gap);

}  // namespace cleave::core
