#pragma once

#include <cstdint>

namespace cleave::core {

/// Lets the tasks that run in this process use an object that cannot be serialised, such as a caller's table. A task
/// carries the token. The object must outlive the LocalRef, which must outlive those tasks. Thread-safe.
class LocalRef {
 public:
  explicit LocalRef(const void* object);
  ~LocalRef();
  LocalRef(const LocalRef&) = delete;
  LocalRef& operator=(const LocalRef&) = delete;

  std::uint64_t token() const { return token_; }
  /// Throws if this process has no object with that token.
  static const void* find(std::uint64_t token);

 private:
  std::uint64_t token_;
};

}  // namespace cleave::core
