#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace cleave::core {

inline constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;

/// Holds memory that it can give back. Thread-safe.
class Evictor {
 public:
  /// Lets go of about so many bytes, which are freed once no one else uses them. False if it has nothing left.
  virtual bool evict(std::uint64_t bytes) = 0;

 protected:
  ~Evictor() = default;
};

/// The bytes of data that a node may hold (`--memory`). Buffers of work in flight are not counted. Thread-safe.
class Budget {
 public:
  explicit Budget(std::uint64_t limit) : limit_(limit) {}

  std::uint64_t limit() const { return limit_; }
  std::uint64_t used() const { return used_; }
  /// It is asked to make room before a reservation fails. Null for none.
  void set_evictor(Evictor* evictor) { evictor_ = evictor; }

 private:
  friend class Reservation;
  const std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
  std::atomic<Evictor*> evictor_ = nullptr;
};

/// A share of a budget, given back on destruction.
class Reservation {
 public:
  Reservation() = default;
  /// Throws an error that names `--memory` if the budget would be passed, and nothing can be evicted.
  Reservation(std::shared_ptr<Budget> budget, std::uint64_t bytes);
  Reservation(Reservation&& other) noexcept = default;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  /// Throws like the constructor.
  void grow_to(std::uint64_t bytes);
  /// Evicts nothing, and returns false where that would be needed.
  bool try_grow_to(std::uint64_t bytes);
  bool empty() const { return budget_ == nullptr; }

 private:
  std::shared_ptr<Budget> budget_;
  std::uint64_t bytes_ = 0;
};

}  // namespace cleave::core
