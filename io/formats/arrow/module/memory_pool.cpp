#include <arrow/memory_pool.h>

#include <algorithm>
#include <cstring>

#include "base/heap.h"
#include "io/formats/arrow/module/bridge.h"

namespace cleave::core {

namespace {

class HeapPool final : public arrow::MemoryPool {
 public:
  arrow::Status Allocate(std::int64_t size, std::int64_t /*alignment*/, std::uint8_t** out) override try {
    *out = static_cast<std::uint8_t*>(is_large(size) ? heap_allocate(size) : ::operator new(size, alignment));
    return {};
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("there is no memory for ", size, " bytes");
  }

  arrow::Status Reallocate(std::int64_t size, std::int64_t new_size, std::int64_t aligned,
                           std::uint8_t** data) override {
    std::uint8_t* moved = nullptr;
    ARROW_RETURN_NOT_OK(Allocate(new_size, aligned, &moved));
    std::memcpy(moved, *data, std::min(size, new_size));
    Free(std::exchange(*data, moved), size, aligned);
    return {};
  }

  void Free(std::uint8_t* data, std::int64_t size, std::int64_t /*alignment*/) override {
    is_large(size) ? heap_free(data, size) : ::operator delete(data, alignment);
  }

  // Nothing reads Arrow's statistics.
  std::int64_t bytes_allocated() const override { return 0; }
  std::int64_t total_bytes_allocated() const override { return 0; }
  std::int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "cleave"; }

 private:
  static constexpr std::align_val_t alignment{64};

  static bool is_large(std::int64_t size) { return static_cast<std::size_t>(size) >= heap_pooled_from; }
};

}  // namespace

arrow::MemoryPool* heap_pool() {
  static auto* const pool = new HeapPool;
  return pool;
}

}  // namespace cleave::core
