#include "base/budget.h"

#include "base/assert.h"
#include "base/text.h"

namespace cleave::core {

Reservation::Reservation(std::shared_ptr<Budget> budget, std::uint64_t bytes) : budget_(std::move(budget)) {
  grow_to(bytes);
}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Reservation::~Reservation() {
  if (budget_) budget_->used_ -= bytes_;
}

bool Reservation::try_grow_to(std::uint64_t bytes) {
  if (bytes <= bytes_) return true;
  CLEAVE_ASSERT(budget_ != nullptr);
  const std::uint64_t more = bytes - bytes_;
  for (std::uint64_t used = budget_->used_; more <= budget_->limit_ - used;) {
    if (!budget_->used_.compare_exchange_weak(used, used + more)) continue;
    bytes_ = bytes;
    return true;
  }
  return false;
}

void Reservation::grow_to(std::uint64_t bytes) {
  for (bool may_find_room = true; !try_grow_to(bytes);) {
    if (!may_find_room || bytes > budget_->limit_) {
      fail("the data that must be held would pass ", option("memory"), " (", size_text(budget_->limit_),
           "); raise it, drop frames, or read fewer ", option("columns"));
    }
    const std::uint64_t wanted = budget_->used_ + bytes - bytes_;
    Evictor* evictor = budget_->evictor_;
    may_find_room = evictor != nullptr && evictor->evict(wanted - std::min(wanted, budget_->limit_));
  }
}

}  // namespace cleave::core
