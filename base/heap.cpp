#include "base/heap.h"

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <map>
#include <new>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "base/assert.h"
#include "base/file.h"
#include "base/mutex.h"
#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t region_size = std::size_t{64} << 20;
constexpr std::size_t own_mapping_from = region_size / 2;
constexpr std::size_t worth_trimming = std::size_t{16} << 20;
constexpr std::size_t granule = 128;

thread_local const HeapLimit* limit_of_thread = nullptr;

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

/// Arrays of nearly one size get the same, so that one can take the place of another. It wastes under 2%.
std::size_t pooled_size(std::size_t bytes) { return round_up(bytes, std::max(granule, std::bit_floor(bytes) / 64)); }

char* next_page(char* address, std::size_t page) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  return address + (round_up(number, page) - number);
}

char* map_huge_pages(std::size_t size) {
  void* mapped = mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  char* start = next_page(static_cast<char*>(mapped), huge_page);
  const std::size_t slack = start - static_cast<char*>(mapped);
  if (slack > 0) munmap(mapped, slack);
  munmap(start + size, huge_page - slack);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

/// Best fit over free extents, which merge with their neighbours.
///
/// If several threads touch one fresh huge page at the same time, the kernel clears a page for each of them. So a small
/// allocation from a large extent takes whole pages, and keeps their remainder for later allocations on the same core.
/// What a core has just freed is still in its cache, so it waits a little for that core's next allocation of its size.
class Pool {
 public:
  char* take(std::size_t size) {
    const Lock lock(mutex_);
    Core& core = cores_[sched_getcpu()];
    char* start = core.take_recent(size);
    if (start == nullptr) {
      const auto fit = by_size_.lower_bound({size, nullptr});
      const bool fills_hole = fit != by_size_.end() && fit->first < huge_page;
      start = fills_hole || size >= huge_page / 2 ? cut(best_fit(size), size) : take_from(core.remainder, size);
    }
    used_ += size;
    peak_ = std::max(peak_, used_);
    return start;
  }

  void give_back(char* start, std::size_t size) {
    const Lock lock(mutex_);
    CLEAVE_ASSERT(size <= used_ && !by_start_.contains(start));
    used_ -= size;
    if (size > recent_bytes) return release({start, size});
    Core& core = cores_[sched_getcpu()];
    core.add_recent({start, size});
    // Recent blocks cannot merge with their neighbours, and that costs memory.
    const bool is_tight = limit_of_thread != nullptr && used_ > limit_of_thread->bytes / 2;
    while (is_tight ? !core.recent.empty() : core.has_too_much()) release(core.take_oldest());
  }

  std::size_t used() {
    const Lock lock(mutex_);
    return used_;
  }

  void trim(std::size_t page, int advice) {
    const Lock lock(mutex_);
    if (peak_ - used_ < worth_trimming) return;
    peak_ = used_;
    for (const auto& [number, core] : std::exchange(cores_, {})) {
      release(core.remainder);
      for (const std::span<char> bytes : core.recent) release(bytes);
    }
    for (const auto& [start, size] : by_start_) {
      char* first = next_page(start, page);
      if (start + size > first) madvise(first, (start + size - first) / page * page, advice);
    }
    malloc_trim(0);
  }

 private:
  static constexpr std::size_t recent_bytes = std::size_t{3} << 20;
  static constexpr std::size_t recent_count = 32;

  struct Core {
    void add_recent(std::span<char> freed) {
      recent.push_back(freed);
      bytes += freed.size();
    }
    bool has_too_much() const { return bytes > recent_bytes || recent.size() > recent_count; }
    std::span<char> take_oldest() { return take_at(0); }
    /// Null if there is none of that size.
    char* take_recent(std::size_t size) {
      for (std::size_t i = recent.size(); i-- > 0;) {
        if (recent[i].size() == size) return take_at(i).data();
      }
      return nullptr;
    }
    std::span<char> take_at(std::size_t index) {
      const std::span<char> taken = recent[index];
      recent.erase(recent.begin() + static_cast<std::ptrdiff_t>(index));
      bytes -= taken.size();
      return taken;
    }

    std::span<char> remainder;
    std::vector<std::span<char>> recent;
    std::size_t bytes = 0;
  };

  char* take_from(std::span<char>& remainder, std::size_t size) REQUIRES(mutex_) {
    if (remainder.size() < size) {
      release(std::exchange(remainder, {}));
      const auto [extent, start] = best_fit(size);
      // With room for several of its size, little is left over.
      const std::size_t pages = std::min<std::size_t>(extent, next_page(start + 8 * size, huge_page) - start);
      remainder = {cut({extent, start}, pages), pages};
    }
    return std::exchange(remainder, remainder.subspan(size)).data();
  }

  std::pair<std::size_t, char*> best_fit(std::size_t size) REQUIRES(mutex_) {
    if (by_size_.empty() || by_size_.rbegin()->first < size) add(map_huge_pages(region_size), region_size);
    return *by_size_.lower_bound({size, nullptr});
  }

  char* cut(std::pair<std::size_t, char*> free, std::size_t size) REQUIRES(mutex_) {
    const auto [extent, start] = free;
    CLEAVE_ASSERT(size <= extent);
    remove(start, extent);
    if (extent > size) add(start + size, extent - size);
    return start;
  }

  void release(std::span<char> bytes) REQUIRES(mutex_) {
    if (bytes.empty()) return;
    char* start = bytes.data();
    std::size_t size = bytes.size();
    if (const auto after = by_start_.find(start + size); after != by_start_.end()) {
      size += after->second;
      remove(after->first, after->second);
    }
    if (auto before = by_start_.lower_bound(start); before != by_start_.begin()) {
      const auto [neighbour, extent] = *--before;
      if (neighbour + extent == start) {
        remove(neighbour, extent);
        start = neighbour;
        size += extent;
      }
    }
    add(start, size);
  }

  void add(char* start, std::size_t size) REQUIRES(mutex_) {
    by_start_.emplace(start, size);
    by_size_.emplace(size, start);
    CLEAVE_ASSERT(by_start_.size() == by_size_.size());
  }
  void remove(char* start, std::size_t size) REQUIRES(mutex_) {
    by_size_.erase({size, start});
    by_start_.erase(start);
  }

  Mutex mutex_;
  std::map<char*, std::size_t> by_start_ GUARDED_BY(mutex_);
  std::set<std::pair<std::size_t, char*>> by_size_ GUARDED_BY(mutex_);
  std::map<int, Core> cores_ GUARDED_BY(mutex_);
  std::size_t used_ GUARDED_BY(mutex_) = 0;
  std::size_t peak_ GUARDED_BY(mutex_) = 0;
};

Pool& pool() {
  static auto* const shared = new Pool;  // Never destroyed: arrays may be freed while the process exits.
  return *shared;
}

char* map_file(const std::string& folder, std::size_t size) {
  const File file = File::temporary(folder);
  // A full disk must be an error now, and not a signal when a page is first written.
  errno = posix_fallocate(file.descriptor(), 0, static_cast<off_t>(size));
  if (errno != 0)
    fail_on_file("write", cat("a temporary file in ", printable(folder), " (see ", option("temp-dir"), ")"));
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(mapped);
}

/// The allocations that are mappings of their own.
class Mappings {
 public:
  char* take(std::size_t size) {
    const std::size_t pooled = pool().used();
    const Lock lock(mutex_);
    if (limit_of_thread != nullptr && pooled + anonymous_ + size > limit_of_thread->bytes)
      return *of_files_.insert(map_file(limit_of_thread->folder, size)).first;
    char* start = map_huge_pages(size);
    anonymous_ += size;
    return start;
  }

  void give_back(char* start, std::size_t size) {
    Lock lock(mutex_);
    if (of_files_.erase(start) == 0) anonymous_ -= size;
    lock.unlock();
    munmap(start, size);
  }

 private:
  Mutex mutex_;
  std::size_t anonymous_ GUARDED_BY(mutex_) = 0;
  std::set<char*> of_files_ GUARDED_BY(mutex_);
};

Mappings& mappings() {
  static auto* const shared = new Mappings;
  return *shared;
}

}  // namespace

HeapScope::HeapScope(const HeapLimit& limit) : outer_(std::exchange(limit_of_thread, &limit)) {}

HeapScope::~HeapScope() { limit_of_thread = outer_; }

void* heap_allocate(std::size_t bytes) {
  if (bytes < heap_pooled_from) return ::operator new(bytes);
  if (bytes >= own_mapping_from) return mappings().take(round_up(bytes, huge_page));
  return pool().take(pooled_size(bytes));
}

void heap_zero(void* data, std::size_t bytes) noexcept {
  if (bytes < std::max(own_mapping_from, heap_pooled_from)) std::memset(data, 0, bytes);
}

void heap_free(void* data, std::size_t bytes) noexcept {
  if (bytes < heap_pooled_from) {
    ::operator delete(data);
  } else if (bytes >= own_mapping_from) {
    mappings().give_back(static_cast<char*>(data), round_up(bytes, huge_page));
  } else {
    pool().give_back(static_cast<char*>(data), pooled_size(bytes));
  }
}

void heap_trim() noexcept { pool().trim(huge_page, MADV_FREE); }

void heap_trim_holes() noexcept { pool().trim(huge_page / 32, MADV_DONTNEED); }

}  // namespace cleave::core
