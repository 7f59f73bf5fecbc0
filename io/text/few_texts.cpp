#include "io/text/few_texts.h"

#include <array>
#include <bit>

#include "base/text.h"
#include "frame/chunk.h"

namespace cleave::core {

bool FewTexts::add(std::span<const std::string_view> cells) {
  constexpr std::size_t most_texts = 250;
  constexpr std::size_t most_bytes = 8192;
  CLEAVE_ASSERT(rows_ + cells.size() <= codes_.size());
  std::array<std::string_view, 256> texts;
  std::array<std::uint8_t, texts.size()> nulls;
  std::array<std::uint32_t, texts.size()> ids;
  for (std::size_t first = 0; first < cells.size(); first += texts.size()) {
    const std::size_t count = std::min(texts.size(), cells.size() - first);
    // Without a branch for each cell, since nulls come at random.
    const auto empty = reinterpret_cast<std::uintptr_t>(empty_text().data());
    std::uint8_t any_null = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view cell = cells[first + i];
      any_null |= nulls[i] = cell.data() == nullptr ? 1 : 0;
      const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(cell.data()) | (empty & -std::uintptr_t{nulls[i]});
      texts[i] = {std::bit_cast<const char*>(start), cell.size()};
    }
    texts_.intern({texts.data(), count}, ids.data());
    if (texts_.size() > most_texts || texts_.bytes().size() > most_bytes) return false;
    std::copy_n(ids.begin(), count, &codes_[rows_]);
    if (any_null != 0) {
      nulls_.resize(codes_.size(), 0);
      std::copy_n(nulls.begin(), count, &nulls_[rows_]);
    }
    rows_ += count;
  }
  return true;
}

Values FewTexts::spelled_out() const {
  Values values{Storage::bytes};
  values.nulls.append(nulls_);
  values.resize(codes_.size());
  for (std::size_t row = 0; row < rows_; ++row) values.texts[row] = texts_.key(codes_[row]);
  return values;
}

bool FewTexts::are_utf8() const {
  for (std::size_t id = 0; id < texts_.size(); ++id) {
    if (!is_utf8(texts_.key(id))) return false;
  }
  return true;
}

Buffer FewTexts::encoded() const {
  CLEAVE_ASSERT(rows_ == codes_.size());
  Values codes{Storage::integers};
  codes.nulls.append(nulls_);
  codes.resize(rows_);
  std::ranges::copy(codes_, codes.integers.begin());
  return encode_dictionary(texts_, codes);
}

}  // namespace cleave::core
