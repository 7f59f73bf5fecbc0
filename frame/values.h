#pragma once

#include "base/array.h"
#include "frame/schema.h"

namespace cleave::core {

/// The empty text, in padded memory.
std::string_view empty_text();

/// A column's rows, decoded: the one view over all encodings. Only the array that `storage` names is used.
/// A null's slot holds 0, NaN or empty_text(). Texts point into padded memory, which the Values do not own.
struct Values {
  Storage storage = Storage::integers;
  Array<std::int64_t> integers{};
  Array<double> floats{};
  Array<std::string_view> texts{};
  /// 1 for each null. It may be empty where there is none.
  Array<std::uint8_t> nulls{};

  std::size_t size() const;
  bool is_null(std::size_t row) const { return !nulls.empty() && nulls[row] != 0; }

  /// Leaves the added rows uninitialised, and not null.
  void resize(std::size_t rows);
  void set_null(std::size_t row);
  Values gather(std::span<const std::uint32_t> rows) const;
};

}  // namespace cleave::core
