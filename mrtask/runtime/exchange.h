#pragma once

#include <bit>
#include <numeric>

#include "mrtask/cluster/protocol.h"
#include "mrtask/store/block_store.h"

namespace cleave::core {

/// Moves data from the items of one task to those of a later one, on any nodes. Sender i stores block i of `set`, which
/// has `width` sections for each receiver. A receiver fetches its sections only when it is about to run, so nothing
/// travels before there is room for it, and waiting blocks can be spilled.
struct Exchange {
  SetId set = 0;
  std::vector<NodeId> senders{};
  std::uint32_t width = 1;
  /// A sender may store a block for each wave of so many receivers, so that those of early waves can be freed early.
  std::uint32_t wave_size = UINT32_MAX;

  std::uint64_t block_of(std::size_t sender, std::size_t receiver) const {
    return sender + receiver / wave_size * senders.size();
  }
  /// The sections from each sender, in their order.
  std::vector<Need> needs(std::size_t receiver) const { return needs(receiver, {0, senders.size()}); }
  std::vector<Need> needs(std::size_t receiver, Range from) const {
    CLEAVE_ASSERT(from.begin <= from.end && from.end <= senders.size());
    std::vector<Need> all;
    all.reserve(from.size());
    for (std::uint64_t sender = from.begin; sender < from.end; ++sender)
      all.push_back({senders[sender], set, block_of(sender, receiver),
                     static_cast<std::uint32_t>(receiver % wave_size * width), width});
    return all;
  }
};

/// A sender's block: item i, which `item_at` gives, goes to section receivers[i]. Items keep their order.
template <class ItemAt>
Block deal(std::span<const std::uint32_t> receivers, std::size_t sections, ItemAt item_at) {
  using Item = decltype(item_at(0));
  Array<std::size_t> next(sections + 1, 0);
  for (const std::uint32_t receiver : receivers) ++next[receiver + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  Array<Item> items(receivers.size());
  for (std::size_t i = 0; i < receivers.size(); ++i) items[next[receivers[i]]++] = item_at(i);
  const Buffer all(std::move(items));
  Block block(sections);
  for (std::size_t section = 0, begin = 0; section < sections; begin = next[section++]) {
    if (next[section] > begin) block[section] = all.slice(begin * sizeof(Item), (next[section] - begin) * sizeof(Item));
  }
  return block;
}

/// A receiver's block of answers: it cuts the values into sections with as many items as those that were asked, whose
/// items have `asked_size` bytes.
template <class T>
Block in_sections(Array<T> values, std::span<const Buffer> asked, std::size_t asked_size) {
  const Buffer all(std::move(values));
  Block sections;
  for (std::size_t i = 0, at = 0; i < asked.size(); at += sections[i++].size())
    sections.push_back(all.slice(at, asked[i].size() / asked_size * sizeof(T)));
  return sections;
}

/// The reverse of deal(): a sender's answers, in the order of its items.
template <class T>
Array<T> in_own_order(std::span<const std::uint32_t> receivers, std::span<const Buffer> answers) {
  std::vector<const T*> next;
  for (const Buffer& section : answers) next.push_back(section.as<T>().data());
  Array<T> values(receivers.size());
  for (std::size_t item = 0; item < values.size(); ++item) values[item] = *next[receivers[item]]++;
  return values;
}

/// A power of two that leaves each receiver about as many items as fit in the cache.
inline std::size_t receivers_for(std::uint64_t items) {
  return std::bit_ceil(std::clamp<std::uint64_t>(items >> 17, 1, 4096));
}

}  // namespace cleave::core
