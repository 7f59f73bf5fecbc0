#pragma once

// The allocator behind every large array. Faulting in fresh small pages costs more than filling them, so it serves
// huge pages and reuses what was freed. Thread-safe.

#include <cstddef>

namespace cleave::core {

/// Aligned to 16 bytes. Throws std::bad_alloc.
void* heap_allocate(std::size_t bytes);
void heap_free(void* data, std::size_t bytes) noexcept;
/// Gives free pages back to the system, if enough have gathered to be worth it.
void heap_trim() noexcept;

}  // namespace cleave::core
