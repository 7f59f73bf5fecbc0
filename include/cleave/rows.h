#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace cleave {

/// One chunk of each column, as a task's map() sees it. A column is decoded when it is first asked for. It belongs
/// to that call, and so do the spans. A column that does not exist or has another type throws an Error.
class Rows {
 public:
  virtual std::size_t size() const = 0;
  /// The number, in the whole frame, of the first of these rows.
  virtual std::uint64_t first_row() const = 0;

  /// Any column of numbers, with NaN for null.
  virtual std::span<const double> floats(std::string_view column) const = 0;
  /// An int or bool column, a date as days since 1970, or a timestamp in its Column's unit. Null is 0.
  virtual std::span<const std::int64_t> integers(std::string_view column) const = 0;
  /// A text, binary or uuid column. Null is empty.
  virtual std::span<const std::string_view> texts(std::string_view column) const = 0;
  /// 1 for each null, and 0 for each value.
  virtual std::span<const std::uint8_t> nulls(std::string_view column) const = 0;

 protected:
  ~Rows() = default;
};

/// The output columns of one call of map(), by their place in the task's outputs(). Each needs one value for every
/// row. A value of another type, or too many or too few, fails the job.
class NewColumns {
 public:
  /// NaN is null.
  virtual void add_float(std::size_t column, double value) = 0;
  /// Also for bool, for dates (days since 1970) and for timestamps (in their Column's unit).
  virtual void add_integer(std::size_t column, std::int64_t value) = 0;
  virtual void add_text(std::size_t column, std::string_view value) = 0;
  virtual void add_null(std::size_t column) = 0;

 protected:
  ~NewColumns() = default;
};

}  // namespace cleave
