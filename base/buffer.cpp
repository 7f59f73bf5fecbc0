#include "base/buffer.h"

namespace cleave::core {

struct Buffer::Owner {
  Allocation memory;
  Reservation reservation;
  std::atomic<bool> charged = false;
};

void Buffer::adopt(Allocation memory) {
  if (memory.data() == nullptr) return;
  owner_ = std::make_shared<Owner>();
  owner_->memory = std::move(memory);
  data_ = owner_->memory.data();
}

Buffer Buffer::slice(std::size_t offset, std::size_t size) const {
  CLEAVE_ASSERT(offset <= size_ && size <= size_ - offset);
  Buffer part = *this;
  part.data_ += offset;
  part.size_ = size;
  return part;
}

void Buffer::charge(const std::shared_ptr<Budget>& budget) const {
  if (!owner_ || owner_->charged.exchange(true)) return;
  try {
    owner_->reservation = Reservation(budget, owner_->memory.capacity());
  } catch (...) {
    owner_->charged = false;
    throw;
  }
}

std::uint64_t bytes_of(std::span<const Buffer> buffers) {
  std::uint64_t bytes = 0;
  for (const Buffer& buffer : buffers) bytes += buffer.size();
  return bytes;
}

}  // namespace cleave::core
