#include "base/integer_table.h"

#include <bit>

#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::size_t lookahead = 16;
constexpr std::size_t most_cached_slots = 65536;

}  // namespace

IntegerTable::IntegerTable(std::size_t dense) : direct_(dense) { heap_zero(direct_.data(), direct_.capacity_bytes()); }

IntegerTable IntegerTable::of_range(std::int64_t least, std::size_t count) {
  IntegerTable table(count);
  table.stores_keys_ = false;
  table.least_ = least;
  return table;
}

/// Whether a key is new cannot be predicted, so this loop has no branch.
template <bool StoresKeys>
void IntegerTable::intern_directly(std::span<const std::int64_t> keys, std::uint32_t* ids) {
  if (StoresKeys) keys_.resize(size_ + keys.size());
  std::int64_t* __restrict stored = keys_.data();
  std::uint32_t* __restrict direct = direct_.data();
  const auto least = static_cast<std::uint64_t>(least_);
  auto count = static_cast<std::uint32_t>(size_);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    __builtin_prefetch(&direct[keys[std::min(i + 4 * lookahead, keys.size() - 1)] - least], 0, 2);
    if (StoresKeys) stored[count] = keys[i];
    std::uint32_t& place = direct[keys[i] - least];
    const std::uint32_t is_new = place == 0 ? 1 : 0;
    count += is_new;
    place |= count & -is_new;
    ids[i] = place - 1;
  }
  size_ = count;
  if (StoresKeys) keys_.resize(size_);
}

void IntegerTable::intern(std::span<const std::int64_t> keys, std::uint32_t* ids) {
  if (size() + keys.size() >= absent) fail("there are more than ", with_commas(absent - 1), " distinct keys");
  if (!stores_keys_) return intern_directly<false>(keys, ids);
  CLEAVE_ASSERT(keys_.size() == size_);
  if (std::ranges::all_of(keys, [this](std::int64_t key) { return is_direct(key); }))
    return intern_directly<true>(keys, ids);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (3 * size() >= slots_.size()) reserve(size() + 16);
    if (slots_.size() > most_cached_slots && i + 2 * lookahead < keys.size()) {
      __builtin_prefetch(&slots_[home_of(keys[i + 2 * lookahead])]);
      __builtin_prefetch(keys_.data() + slots_[home_of(keys[i + lookahead])]);
    }
    std::uint32_t& place = is_direct(keys[i]) ? direct_[keys[i]] : slots_[locate(keys[i])];
    if (place == 0) {
      keys_.push_back(keys[i]);
      place = static_cast<std::uint32_t>(++size_);
    }
    ids[i] = place - 1;
  }
}

std::uint64_t IntegerTable::memory() const {
  if (!stores_keys_) return size_ * sizeof(std::uint32_t);
  return keys_.capacity_bytes() + direct_.capacity_bytes() + slots_.capacity_bytes();
}

void IntegerTable::reserve(std::size_t keys) {
  if (!stores_keys_ || 3 * keys <= slots_.size()) return;
  keys_.reserve(keys);
  slots_ = Array<std::uint32_t>(std::bit_ceil(3 * keys), 0);
  for (std::uint32_t id = 0; id < size(); ++id) {
    if (id + lookahead < size()) __builtin_prefetch(&slots_[home_of(keys_[id + lookahead])]);
    if (is_direct(keys_[id])) continue;
    std::size_t at = home_of(keys_[id]);
    while (slots_[at] != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = id + 1;
  }
}

void IntegerTable::clear() {
  CLEAVE_ASSERT(stores_keys_);
  for (const std::int64_t key : keys_) {
    if (is_direct(key)) direct_[key] = 0;
  }
  std::ranges::fill(slots_, 0);
  keys_.clear();
  size_ = 0;
}

void IntegerTable::shrink() {
  CLEAVE_ASSERT(stores_keys_);
  direct_ = {};
  slots_ = {};
  keys_ = Array<std::int64_t>(keys());
}

}  // namespace cleave::core
