#pragma once

#include <cstdint>

namespace cleave::core {

/// Lends an object of this process to the tasks that run in it, such as a caller's table, which cannot travel. A task
/// carries the token. The object must outlive the loan, and the loan those tasks. Thread-safe.
class Loan {
 public:
  explicit Loan(const void* object);
  ~Loan();
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  std::uint64_t token() const { return token_; }
  /// Throws if this process has no such loan.
  static const void* find(std::uint64_t token);

 private:
  std::uint64_t token_;
};

}  // namespace cleave::core
