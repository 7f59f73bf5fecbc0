#include "split/text/shingler.h"

#include <bit>

#include "base/hash.h"
#include "base/random.h"
#include "split/text/text_kernels.h"

namespace cleave::core {
namespace {

/// Normalised text has no zero bytes, so a short shingle's length shows in its padding.
std::uint64_t hash_shingle(const char* bytes, std::size_t size) {
  if (size > short_shingle_bytes) return hash_bytes({bytes, size});
  return hash_short_shingle(load_unaligned<std::uint64_t>(bytes) & UINT64_MAX >> (64 - 8 * size));
}

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

}  // namespace

std::size_t Shingler::find_words(std::string_view text) {
  starts_.resize(text.size() / 2 + 2);
  starts_[0] = 0;
  starts_.resize(1 + find_word_starts(text, &starts_[1]));
  if (!text.empty()) starts_.push_back(static_cast<std::uint32_t>(text.size() + 1));
  return full_shingles();
}

std::span<const std::uint64_t> Shingler::runs(std::string_view text) {
  const std::size_t length = shingling_.length;
  if (shingling_.of_words) {
    find_words(text);
    hash_between_starts(text);
  } else if (length <= short_shingle_bytes && length <= text.size() && ascii_prefix(text) == text.size()) {
    hashes_.resize(text.size() - length + 1);
    hash_short_shingles(text.data(), length, hashes_.size(), hashes_.data());
  } else {
    runs_plainly(text);
  }
  return hashes_;
}

std::span<const std::uint64_t> Shingler::runs_plainly(std::string_view text) {
  starts_.resize(text.size() + 1);
  std::size_t count = 0;
  for (std::uint32_t at = 0; at < text.size(); ++at) {
    starts_[count] = at;
    count += (shingling_.of_words ? at == 0 || text[at - 1] == ' ' : starts_character(text[at])) ? 1 : 0;
  }
  starts_[count] = static_cast<std::uint32_t>(text.size() + (shingling_.of_words ? 1 : 0));
  starts_.resize(count + 1);
  hash_between_starts(text);
  return hashes_;
}

void Shingler::hash_between_starts(std::string_view text) {
  const std::size_t length = shingling_.length;
  const std::size_t space = shingling_.of_words ? 1 : 0;
  hashes_.resize(full_shingles());
  for (std::size_t i = 0; i < hashes_.size(); ++i)
    hashes_[i] = hash_shingle(text.data() + starts_[i], starts_[i + length] - space - starts_[i]);
}

std::span<const std::uint64_t> Shingler::all(std::string_view text) {
  if (runs(text).empty() && !text.empty()) hashes_.push_back(hash_shingle(text.data(), text.size()));
  return hashes_;
}

std::span<const std::uint64_t> Shingler::set(std::string_view text) {
  all(text);
  drop_repeats();
  return distinct_;
}

// A hash table without probing, clearing or branches. Every hash claims a slot, and the last claim wins. A loser that
// equals the winner is a repeat, and the few others try again with other slots.
void Shingler::drop_repeats() {
  distinct_.resize(hashes_.size());
  std::uint64_t* __restrict hashes = hashes_.data();
  std::uint64_t* __restrict distinct = distinct_.data();
  std::size_t found = 0;
  for (std::size_t left = hashes_.size(), round = 0; left > 0; ++round) {
    slots_.resize(std::bit_ceil(2 * left));
    losers_.resize(left);
    std::uint32_t* __restrict slots = slots_.data();
    std::uint64_t* __restrict losers = losers_.data();
    const std::uint64_t multiplier = draw(0, round) | 1;
    const int shift = std::countl_zero(slots_.size()) + 1;
    for (std::uint32_t i = 0; i < left; ++i) slots[hashes[i] * multiplier >> shift] = i;
    std::size_t lost = 0;
    for (std::uint32_t i = 0; i < left; ++i) {
      const std::uint64_t hash = hashes[i];
      const std::uint32_t winner = slots[hash * multiplier >> shift];
      distinct[found] = losers[lost] = hash;
      found += winner == i ? 1 : 0;
      lost += hashes[winner] != hash ? 1 : 0;
    }
    std::copy_n(losers, lost, hashes);
    left = lost;
  }
  distinct_.resize(found);
}

void ShingleSet::hold(std::string_view text) {
  const std::span<const std::uint64_t> shingles = shingler_.all(text);
  hashes_.resize(std::bit_ceil(3 * shingles.size() + 1));
  last_seen_.clear();
  last_seen_.resize(hashes_.size(), 0);
  texts_ = 1;
  for (const std::uint64_t hash : shingles) {
    const std::size_t slot = slot_of(hash);
    hashes_[slot] = hash;
    last_seen_[slot] = 1;
  }
}

std::uint32_t ShingleSet::shared_with(std::string_view text) {
  const std::uint32_t number = ++texts_;
  std::uint32_t shared = 0;
  for (const std::uint64_t hash : shingler_.all(text)) {
    std::uint32_t& last_seen = last_seen_[slot_of(hash)];
    const bool is_new = last_seen != 0 && last_seen != number;
    shared += is_new ? 1 : 0;
    last_seen = is_new ? number : last_seen;
  }
  return shared;
}

inline std::size_t ShingleSet::slot_of(std::uint64_t hash) const {
  const std::size_t mask = hashes_.size() - 1;
  std::size_t slot = hash & mask;
  while (last_seen_[slot] != 0 && hashes_[slot] != hash) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace cleave::core
