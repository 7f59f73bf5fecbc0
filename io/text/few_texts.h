#pragma once

#include <functional>

#include "base/buffer.h"
#include "base/key_table.h"
#include "frame/values.h"

namespace cleave::core {

/// Numbers the cells of a column of labels as they come, while their text is still in the cache.
class FewTexts {
 public:
  /// With fewer rows, a dictionary might not be the smallest encoding.
  static constexpr std::size_t fewest_rows = 4096;

  explicit FewTexts(std::size_t rows) : codes_(rows) {}

  /// Takes the next rows. A cell without data is null. Returns false once the texts are too many or too long.
  bool add(std::span<const std::string_view> cells);
  /// The same from the cells as they stand in the text, quotes and all. Calls `cell_at(i)` only if spelling i is new.
  /// If it returns false, it has taken no row, and only add() may follow.
  bool add_spellings(std::span<const std::string_view> spellings,
                     const std::function<std::string_view(std::size_t)>& cell_at);

  /// The rows so far, and room for the others. The texts point into this.
  Values spelled_out() const;
  bool are_utf8() const;
  /// Once all rows have come.
  Buffer encoded() const;

 private:
  KeyTable texts_;
  KeyTable spellings_;
  /// For each spelling, its text's number, plus 256 for a null.
  std::array<std::uint16_t, 256> meanings_{};
  Array<std::uint8_t> codes_;
  /// As in Values.
  Array<std::uint8_t> nulls_;
  std::size_t rows_ = 0;
};

}  // namespace cleave::core
