#include "mrtask/store/block_store.h"

#include "base/text.h"

namespace cleave::core {

void BlockStore::put(SetId set, std::uint64_t number, Block block, const std::shared_ptr<Spill>& spill) {
  auto entry =
      std::make_shared<const Entry>(spill ? Entry{{}, spill, spill->store(block)} : Entry{std::move(block), {}, {}});
  const Lock lock(mutex_);
  sets_[set][number].swap(entry);
}

std::shared_ptr<const BlockStore::Entry> BlockStore::find(const Need& need) const {
  const Lock lock(mutex_);
  const auto set = sets_.find(need.set);
  if (set == sets_.end()) return nullptr;
  const auto found = set->second.find(need.block);
  return found == set->second.end() ? nullptr : found->second;
}

bool BlockStore::is_spilled(const Need& need) const {
  const auto entry = find(need);
  return entry && entry->spill;
}

bool BlockStore::read(const Need& need, Block& out) const {
  const auto entry = find(need);
  if (!entry) return false;
  const std::size_t sections = entry->spill ? entry->stored.sizes.size() : entry->block.size();
  if (std::size_t{need.first} + need.count > sections) fail("a task asked for a column that a chunk does not have");
  if (entry->spill) {
    entry->spill->restore(entry->stored, need.first, need.count, out);
  } else {
    out.insert(out.end(), entry->block.begin() + need.first, entry->block.begin() + need.first + need.count);
  }
  return true;
}

void BlockStore::erase(SetId set) {
  Lock lock(mutex_);
  const auto erased = sets_.extract(set);
  lock.unlock();  // The blocks are freed without the lock.
}

std::uint64_t BlockStore::blocks() const {
  const Lock lock(mutex_);
  std::uint64_t count = 0;
  for (const auto& [id, set] : sets_) count += set.size();
  return count;
}

}  // namespace cleave::core
