#pragma once

#include <bit>

#include "base/array.h"

namespace cleave::core {

/// Remembers a number for texts of up to 8 bytes, as ids mostly are. A new text drives out the one in its slot. Texts
/// lie in padded memory. Belongs to one thread.
class ShortKeyCache {
 public:
  explicit ShortKeyCache(std::size_t keys)
      : slots_(std::bit_ceil(std::clamp<std::size_t>(keys, 2, most_slots)), {}),
        shift_(64 - std::countr_zero(slots_.size())) {}

  /// Writes the number of each text that it has, and returns the places of the others.
  Array<std::uint32_t> find(std::span<const std::string_view> texts, std::uint64_t* numbers) const {
    constexpr std::size_t lookahead = 32;
    Array<std::uint64_t> words(texts.size() + lookahead);
    std::fill(std::ranges::transform(texts, words.begin(), word_of).out, words.end(), 0);
    Array<std::uint32_t> missing(texts.size());
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < texts.size(); ++i) {
      __builtin_prefetch(&slots_[place_of(words[i + lookahead])]);
      const Slot slot = slots_[place_of(words[i])];
      numbers[i] = slot.number;
      missing[count] = i;
      count += static_cast<std::size_t>((slot.word != words[i]) | (words[i] == 0));
    }
    missing.resize(count);
    return missing;
  }

  void add(std::string_view text, std::uint64_t number) { slots_[place_of(word_of(text))] = {word_of(text), number}; }

 private:
  static constexpr std::size_t most_slots = std::size_t{1} << 19;
  struct Slot {
    std::uint64_t word = 0;
    std::uint64_t number = 0;
  };

  /// The text's bytes with zeros after them, or 0 if that would not tell the text.
  static std::uint64_t word_of(std::string_view text) {
    if (text.size() - 1 >= 8 || text.back() == 0) return 0;
    return load_unaligned<std::uint64_t>(text.data()) & UINT64_MAX >> (64 - 8 * text.size());
  }
  std::size_t place_of(std::uint64_t word) const { return (word ^ word >> 29) * 0x9E3779B97F4A7C15 >> shift_; }

  Array<Slot> slots_;
  int shift_;
};

}  // namespace cleave::core
