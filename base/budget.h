#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace cleave::core {

/// The bytes of data that a node may hold (`--memory`). Buffers of work in flight are not counted. Thread-safe.
class Budget {
 public:
  explicit Budget(std::uint64_t limit) : limit_(limit) {}

  std::uint64_t limit() const { return limit_; }
  std::uint64_t used() const { return used_; }

 private:
  friend class Reservation;
  const std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
};

/// A share of a budget, given back on destruction.
class Reservation {
 public:
  Reservation() = default;
  /// Throws an error that names `--memory` if the budget would be passed.
  Reservation(std::shared_ptr<Budget> budget, std::uint64_t bytes);
  Reservation(Reservation&& other) noexcept = default;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  /// Throws like the constructor.
  void grow_to(std::uint64_t bytes);
  bool empty() const { return budget_ == nullptr; }

 private:
  std::shared_ptr<Budget> budget_;
  std::uint64_t bytes_ = 0;
};

}  // namespace cleave::core
