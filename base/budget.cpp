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

void Reservation::grow_to(std::uint64_t bytes) {
  if (bytes <= bytes_) return;
  CLEAVE_ASSERT(budget_ != nullptr);
  const std::uint64_t more = bytes - bytes_;
  if (budget_->used_.fetch_add(more) + more > budget_->limit_) {
    budget_->used_ -= more;
    fail("the data that must be held would pass ", option("memory"), " (", size_text(budget_->limit_),
         "); raise it, drop frames, or read fewer ", option("columns"));
  }
  bytes_ = bytes;
}

}  // namespace cleave::core
