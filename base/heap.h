#pragma once

// The allocator behind every large array. Faulting in fresh small pages costs more than filling them, so it serves
// huge pages and reuses what was freed. Thread-safe.

#include <cstddef>
#include <cstdint>

namespace cleave::core {

#ifdef __SANITIZE_ADDRESS__
inline constexpr std::size_t heap_pooled_from = SIZE_MAX;  // The sanitizer checks only what its own allocator served.
#else
inline constexpr std::size_t heap_pooled_from = 8192;  // For less, threads would queue for the pool's lock.
#endif

/// Aligned to 16 bytes, and to 128 if it is pooled. Throws std::bad_alloc.
void* heap_allocate(std::size_t bytes);
/// Zeroes what heap_allocate() has just returned. A large allocation is zero already, and takes no memory until it is
/// used.
void heap_zero(void* data, std::size_t bytes) noexcept;
void heap_free(void* data, std::size_t bytes) noexcept;
/// Gives free pages back to the system, if enough have gathered to be worth it.
void heap_trim() noexcept;
/// Likewise, but also frees parts of huge pages. Call it when the free extents are too small for what comes next.
void heap_trim_holes() noexcept;

}  // namespace cleave::core
