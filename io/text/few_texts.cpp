#include "io/text/few_texts.h"

#include <array>
#include <bit>

#include "base/text.h"
#include "frame/chunk.h"

namespace cleave::core {
namespace {

bool are_few(const KeyTable& texts) {
  constexpr std::size_t most_texts = 250;
  constexpr std::size_t most_bytes = 8192;
  return texts.size() <= most_texts && texts.bytes().size() <= most_bytes;
}

}  // namespace

bool FewTexts::add(std::span<const std::string_view> cells) {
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
    if (!are_few(texts_)) return false;
    std::copy_n(ids.begin(), count, &codes_[rows_]);
    if (any_null != 0) {
      nulls_.resize(codes_.size(), 0);
      std::copy_n(nulls.begin(), count, &nulls_[rows_]);
    }
    rows_ += count;
  }
  return true;
}

bool FewTexts::add_spellings(std::span<const std::string_view> spellings,
                             const std::function<std::string_view(std::size_t)>& cell_at) {
  CLEAVE_ASSERT(rows_ + spellings.size() <= codes_.size());
  std::array<std::uint32_t, 256> ids;
  std::array<std::uint16_t, ids.size()> meanings;
  for (std::size_t first = 0; first < spellings.size(); first += ids.size()) {
    const std::size_t count = std::min(ids.size(), spellings.size() - first);
    const std::size_t known = spellings_.size();
    spellings_.intern(spellings.subspan(first, count), ids.data());
    if (!are_few(spellings_)) return false;
    for (std::size_t id = known; id < spellings_.size(); ++id) {
      const std::string_view cell = cell_at(first + (std::ranges::find(ids, id) - ids.begin()));
      meanings_[id] = texts_.intern(cell) | (cell.data() == nullptr ? 256 : 0);
      if (!are_few(texts_)) return false;
      if (cell.data() == nullptr) nulls_.resize(codes_.size(), 0);
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) meanings[i] = meanings_[ids[i]];
    std::copy_n(meanings.begin(), count, &codes_[rows_ + first]);
    if (!nulls_.empty())
      std::transform(meanings.begin(), meanings.begin() + count, &nulls_[rows_ + first],
                     [](int own) { return own >> 8; });
  }
  rows_ += spellings.size();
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
