#include "mrtask/store/block_store.h"

#include <list>
#include <unordered_map>

#include "base/text.h"

namespace cleave::core {
namespace {

/// Evicted blocks share files of this size, each of which goes with its last block. Punching holes in one file instead
/// would make ext4 write out the pages that it is about to drop.
constexpr std::uint64_t eviction_file_size = std::uint64_t{1} << 30;

/// A block's copy in a spill, which it keeps open.
class OnDisk {
 public:
  OnDisk(std::shared_ptr<Spill> spill, const Block& block) : spill_(std::move(spill)), stored_(spill_->store(block)) {}

  std::size_t sections() const { return stored_.sizes.size(); }
  std::uint64_t bytes() const {
    return sections() == 0 ? 0 : stored_.starts.back() + stored_.sizes.back() - stored_.starts.front();
  }
  void read(std::size_t first, std::size_t count, Block& out) const { spill_->restore(stored_, first, count, out); }

 private:
  std::shared_ptr<Spill> spill_;
  Spill::Stored stored_;
};

/// Where a block is. An evicted block that has come back is in both places, so evicting it again writes nothing.
struct Copies {
  std::size_t sections() const { return in_memory ? in_memory->size() : on_disk->sections(); }

  std::shared_ptr<const Block> in_memory{};
  std::shared_ptr<const OnDisk> on_disk{};
  bool is_evicted = false;
};

}  // namespace

class BlockStore::Blocks final : public Evictor {
 public:
  Blocks(std::string temp_dir, std::shared_ptr<Budget> budget)
      : temp_dir_(std::move(temp_dir)), budget_(std::move(budget)) {
    budget_->set_evictor(this);
  }
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  ~Blocks() { budget_->set_evictor(nullptr); }

  void put(SetId set, std::uint64_t number, Copies copies) {
    const Lock lock(mutex_);
    Entry& entry = sets_[set][number];
    forget_use(entry);
    std::swap(entry.copies, copies);
    entry.sections_used_up = 0;
    note_use(entry);
  }

  std::optional<Copies> find(const Need& need, bool is_use) {
    const Lock lock(mutex_);
    Entry* entry = entry_of(need.set, need.block);
    if (entry == nullptr) return std::nullopt;
    if (is_use && !need.is_last_use && entry->use) by_use_.splice(by_use_.end(), by_use_, *entry->use);
    Copies copies = entry->copies;
    if (!is_use || !need.is_last_use) return copies;
    entry->sections_used_up += need.count;
    if (entry->sections_used_up == copies.sections()) {
      forget_use(*entry);
      sets_[need.set].erase(need.block);
    }
    return copies;
  }

  /// Null unless there is room to spare. Otherwise a scan of a large frame would evict each block before its next use.
  std::shared_ptr<const Block> bring_back(const Need& need, const std::shared_ptr<const OnDisk>& copy) {
    if (budget_->used() + copy->bytes() > budget_->limit() / 4 * 3) return nullptr;
    auto block = std::make_shared<Block>();
    copy->read(0, copy->sections(), *block);
    for (const Buffer& section : *block) section.charge(budget_);
    const Lock lock(mutex_);
    Entry* entry = entry_of(need.set, need.block);
    if (entry != nullptr && entry->copies.on_disk == copy && !entry->copies.in_memory) {
      entry->copies.in_memory = block;
      note_use(*entry);
    }
    return block;
  }

  bool evict(std::uint64_t bytes) override {
    // One thread at a time, so that none gives up while another is about to free something.
    const Lock turn(eviction_mutex_);
    std::uint64_t evicted = 0;
    do {
      const std::optional<std::uint64_t> size = evict_oldest();
      if (!size) return evicted > 0;
      evicted += *size + 1;
    } while (evicted < bytes);
    return true;
  }

  void erase(SetId set) {
    Lock lock(mutex_);
    auto erased = sets_.extract(set);
    if (!erased) return;
    for (auto& [number, entry] : erased.mapped()) forget_use(entry);
    lock.unlock();  // The blocks are freed without the lock.
  }

  std::uint64_t sum(std::uint64_t (*of)(const Copies&)) {
    const Lock lock(mutex_);
    std::uint64_t total = 0;
    for (const auto& [id, set] : sets_) {
      for (const auto& [number, entry] : set) total += of(entry.copies);
    }
    return total;
  }

 private:
  struct Entry {
    Copies copies{};
    std::size_t sections_used_up = 0;
    /// Its place in `by_use_`, while it is in memory and not being evicted.
    std::optional<std::list<Entry*>::iterator> use{};
  };

  Entry* entry_of(SetId set, std::uint64_t number) REQUIRES(mutex_) {
    const auto blocks = sets_.find(set);
    if (blocks == sets_.end()) return nullptr;
    const auto found = blocks->second.find(number);
    return found == blocks->second.end() ? nullptr : &found->second;
  }

  void note_use(Entry& entry) REQUIRES(mutex_) {
    if (entry.copies.in_memory) entry.use = by_use_.insert(by_use_.end(), &entry);
  }
  void forget_use(Entry& entry) REQUIRES(mutex_) {
    if (entry.use) by_use_.erase(*std::exchange(entry.use, std::nullopt));
    if (leaving_ == &entry) leaving_ = nullptr;
  }

  /// Returns the block's size. The disk is written without the lock, while the block can still be read or erased.
  std::optional<std::uint64_t> evict_oldest() REQUIRES(eviction_mutex_) {
    Copies copies;
    {
      const Lock lock(mutex_);
      if (by_use_.empty()) return std::nullopt;
      leaving_ = by_use_.front();
      copies = leaving_->copies;
    }
    if (!copies.on_disk) copies.on_disk = write_out(*copies.in_memory);
    const Lock lock(mutex_);
    if (Entry* entry = leaving_) {
      forget_use(*entry);
      entry->copies = {nullptr, copies.on_disk, true};
    }
    return bytes_of(*copies.in_memory);
  }

  std::shared_ptr<const OnDisk> write_out(const Block& block) REQUIRES(eviction_mutex_) {
    std::shared_ptr<Spill> file = last_file_.lock();
    if (!file || last_file_size_ >= eviction_file_size) {
      last_file_ = file = std::make_shared<Spill>(temp_dir_);
      last_file_size_ = 0;
    }
    last_file_size_ += bytes_of(block);
    return std::make_shared<const OnDisk>(std::move(file), block);
  }

  const std::string temp_dir_;
  const std::shared_ptr<Budget> budget_;
  Mutex eviction_mutex_;
  std::weak_ptr<Spill> last_file_ GUARDED_BY(eviction_mutex_);
  std::uint64_t last_file_size_ GUARDED_BY(eviction_mutex_) = 0;
  Mutex mutex_;
  std::unordered_map<SetId, std::unordered_map<std::uint64_t, Entry>> sets_ GUARDED_BY(mutex_);
  /// The blocks in memory, from the one that has been unused for longest.
  std::list<Entry*> by_use_ GUARDED_BY(mutex_);
  /// The block that is being written out, unless it has been replaced or erased since.
  Entry* leaving_ GUARDED_BY(mutex_) = nullptr;
};

BlockStore::BlockStore(std::string temp_dir, std::shared_ptr<Budget> budget)
    : blocks_(std::make_unique<Blocks>(std::move(temp_dir), std::move(budget))) {}

BlockStore::~BlockStore() = default;

void BlockStore::put(SetId set, std::uint64_t number, Block block, const std::shared_ptr<Spill>& spill) {
  Copies copies;
  if (spill) {
    copies.on_disk = std::make_shared<const OnDisk>(spill, block);
  } else {
    copies.in_memory = std::make_shared<const Block>(std::move(block));
  }
  blocks_->put(set, number, std::move(copies));
}

bool BlockStore::is_spilled(const Need& need) const {
  const std::optional<Copies> copies = blocks_->find(need, false);
  return copies && !copies->in_memory;
}

bool BlockStore::read(const Need& need, Block& out) const {
  const std::optional<Copies> copies = blocks_->find(need, true);
  if (!copies) return false;
  std::shared_ptr<const Block> block = copies->in_memory;
  if (std::size_t{need.first} + need.count > copies->sections())
    fail("a task asked for a column that a chunk does not have");
  if (!block && copies->is_evicted && !need.is_last_use) block = blocks_->bring_back(need, copies->on_disk);
  if (block) {
    out.insert(out.end(), block->begin() + need.first, block->begin() + need.first + need.count);
  } else {
    copies->on_disk->read(need.first, need.count, out);
  }
  return true;
}

void BlockStore::erase(SetId set) { blocks_->erase(set); }

std::uint64_t BlockStore::blocks() const {
  return blocks_->sum([](const Copies& /*copies*/) { return std::uint64_t{1}; });
}

std::uint64_t BlockStore::spilled_bytes() const {
  return blocks_->sum([](const Copies& copies) { return copies.in_memory ? 0 : copies.on_disk->bytes(); });
}

}  // namespace cleave::core
