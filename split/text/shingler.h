#pragma once

// Shingles stand for themselves as 64-bit hashes. Those of up to 8 bytes, which include the default ones of ASCII text,
// never collide with each other. Among m longer ones, the chance of any collision is below m² / 2^65.

#include <cstdint>
#include <span>
#include <string_view>

#include "base/array.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// Cuts normalised text, in padded memory, into shingles. Results are valid until the next call. Belongs to one thread.
class Shingler {
 public:
  explicit Shingler(const Shingling& shingling) : shingling_(shingling) {}

  /// The hash of each shingle of full length, in order and with repeats.
  std::span<const std::uint64_t> runs(std::string_view text);
  /// The same without the vector path for ASCII. This defines the result.
  std::span<const std::uint64_t> runs_plainly(std::string_view text);
  /// Each distinct shingle, in no order. A text that is shorter than a shingle is one, unless it is empty.
  std::span<const std::uint64_t> set(std::string_view text);
  /// The same with repeats.
  std::span<const std::uint64_t> all(std::string_view text);

  /// For shingles of words: how many there are of full length. It hashes none.
  std::size_t find_words(std::string_view text);
  /// After that or runs(): the text of `count` of its shingles, from `first` on.
  std::string_view words_of(std::string_view text, std::size_t first, std::size_t count = 1) const {
    return text.substr(starts_[first], starts_[first + count - 1 + shingling_.length] - 1 - starts_[first]);
  }

 private:
  std::size_t full_shingles() const {
    return starts_.size() - std::min<std::size_t>(starts_.size(), shingling_.length);
  }
  void hash_between_starts(std::string_view text);
  void drop_repeats();

  Shingling shingling_;
  /// Where each character or word starts, and then where another would.
  Array<std::uint32_t> starts_;
  Array<std::uint64_t> hashes_;
  Array<std::uint64_t> distinct_;
  Array<std::uint32_t> slots_;
  Array<std::uint64_t> losers_;
};

/// Holds the shingles of one text, to be compared with others. Belongs to one thread.
class ShingleSet {
 public:
  explicit ShingleSet(const Shingling& shingling) : shingler_(shingling) {}

  void hold(std::string_view text);
  /// How many distinct shingles this text shares with the one that is held.
  std::uint32_t shared_with(std::string_view text);

 private:
  std::size_t slot_of(std::uint64_t hash) const;

  Shingler shingler_;
  Array<std::uint64_t> hashes_;
  /// 0 for an empty slot, or else the number of the last text that had its shingle.
  Array<std::uint32_t> last_seen_;
  std::uint32_t texts_ = 0;
};

}  // namespace cleave::core
