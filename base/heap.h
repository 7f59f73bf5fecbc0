#pragma once

// The allocator behind every large array. Faulting in fresh small pages costs more than filling them, so it serves
// huge pages and reuses what was freed. Thread-safe.

#include <cstddef>
#include <cstdint>
#include <string>

namespace cleave::core {

#ifdef __SANITIZE_ADDRESS__
inline constexpr std::size_t heap_pooled_from = SIZE_MAX;  // The sanitizer checks only what its own allocator served.
#else
inline constexpr std::size_t heap_pooled_from = 8192;  // For less, threads would queue for the pool's lock.
#endif

/// A very large allocation that takes the process past `bytes` is mapped from a file in `folder`, so that the system
/// can page it out. This is for the tables of searches, which cannot be cut into blocks that spill.
struct HeapLimit {
  std::string folder{};
  std::uint64_t bytes = UINT64_MAX;
};

/// While it lasts, this thread allocates under the limit, which must outlive it. A process may hold several nodes.
class HeapScope {
 public:
  explicit HeapScope(const HeapLimit& limit);
  ~HeapScope();
  HeapScope(const HeapScope&) = delete;
  HeapScope& operator=(const HeapScope&) = delete;

 private:
  const HeapLimit* outer_;
};

/// Aligned to 16 bytes, and to 128 if it is pooled. Throws std::bad_alloc, or an Error if that folder fails.
void* heap_allocate(std::size_t bytes);
/// Zeroes what heap_allocate() has just returned. A large allocation is zero already, and takes no memory until it is
/// used.
void heap_zero(void* data, std::size_t bytes) noexcept;
void heap_free(void* data, std::size_t bytes) noexcept;
/// Offers free pages to the system, if enough have gathered to be worth it. It takes them once it is short of memory,
/// and until then the next job need not fault them in again.
void heap_trim() noexcept;
/// Gives them back at once, and parts of huge pages too. Call it when the free extents are too small for what comes
/// next.
void heap_trim_holes() noexcept;

}  // namespace cleave::core
