#include <cstddef>

#include "base/heap.h"
#include "cleave/items.h"

namespace cleave::core {

void* allocate_items(std::size_t bytes) { return heap_allocate(bytes); }

void free_items(void* data, std::size_t bytes) noexcept { heap_free(data, bytes); }

}  // namespace cleave::core
