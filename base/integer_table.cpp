#include "base/integer_table.h"

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace cleave::core {

namespace {

constexpr std::size_t lookahead = 16;

}  // namespace

void IntegerTable::intern(std::span<const std::int64_t> keys, std::uint32_t* ids) {
  if (size() + keys.size() >= absent) fail("there are more than ", with_commas(absent - 1), " distinct keys");
  std::size_t count = size();
  if (std::ranges::all_of(keys, [this](std::int64_t key) { return is_direct(key); })) {
    keys_.resize(count + keys.size());
    std::int64_t* __restrict known = keys_.data();
    std::uint32_t* __restrict direct = direct_.data();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      std::uint32_t& place = direct[known[count] = keys[i]];
      const std::uint32_t is_new = place == 0 ? 1 : 0;
      count += is_new;
      place |= static_cast<std::uint32_t>(count) & -is_new;
      ids[i] = place - 1;
    }
    return keys_.resize(count);
  }
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (3 * size() >= slots_.size()) reserve(size() + 16);
    if (i + 2 * lookahead < keys.size()) {
      __builtin_prefetch(&slots_[home_of(keys[i + 2 * lookahead])]);
      __builtin_prefetch(keys_.data() + slots_[home_of(keys[i + lookahead])]);
    }
    std::uint32_t& place = is_direct(keys[i]) ? direct_[keys[i]] : slots_[locate(keys[i])];
    if (place == 0) {
      keys_.push_back(keys[i]);
      place = static_cast<std::uint32_t>(size());
    }
    ids[i] = place - 1;
  }
}

void IntegerTable::reserve(std::size_t keys) {
  if (3 * keys <= slots_.size()) return;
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
  for (const std::int64_t key : keys_) {
    if (is_direct(key)) direct_[key] = 0;
  }
  std::ranges::fill(slots_, 0);
  keys_.clear();
}

void IntegerTable::shrink() {
  direct_ = {};
  slots_ = {};
  keys_ = Array<std::int64_t>(keys());
}

}  // namespace cleave::core
