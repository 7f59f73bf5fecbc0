#include "split/keys/hashed_keys.h"

#include <bit>

namespace cleave::core {

HashedKeyTable::HashedKeyTable(std::size_t expected) {
  // One heavy key may come any number of times.
  constexpr std::size_t most_expected = std::size_t{1} << 20;
  make_room(std::min(expected, most_expected));
}

void HashedKeyTable::make_room(std::size_t keys) {
  firsts_.reserve(keys);
  if (3 * keys < slots_.size()) return;
  slots_ = Array<std::uint32_t>(std::bit_ceil(3 * keys + 1), 0);
  for (std::uint32_t id = 0; id < firsts_.size(); ++id) {
    std::size_t at = firsts_[id].high & (slots_.size() - 1);
    while (slots_[at] != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = id + 1;
  }
}

Array<std::uint32_t> HashedKeyTable::number(std::span<const HashedKey> keys) {
  constexpr std::size_t lookahead = 16;
  make_room(firsts_.size() + keys.size());
  Array<std::uint32_t> ids(keys.size());
  const std::size_t mask = slots_.size() - 1;
  std::uint32_t* slots = slots_.data();
  HashedKey* firsts = firsts_.data();
  auto count = static_cast<std::uint32_t>(firsts_.size());
  for (const HashedKey& key : keys.first(std::min(lookahead, keys.size()))) __builtin_prefetch(&slots[key.high & mask]);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    __builtin_prefetch(&slots[keys[std::min(i + lookahead, keys.size() - 1)].high & mask]);
    const HashedKey key = keys[i];
    std::size_t at = key.high & mask;
    while (slots[at] != 0 && !firsts[slots[at] - 1].has_key_of(key)) at = (at + 1) & mask;
    if (slots[at] == 0) {
      firsts[count] = key;
      slots[at] = ++count;
    }
    ids[i] = slots[at] - 1;
  }
  firsts_.resize(count);
  return ids;
}

}  // namespace cleave::core
