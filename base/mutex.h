#pragma once

// Locks that clang's thread-safety analysis understands. Mark each member that threads share GUARDED_BY its mutex, and
// each function or lambda that expects the mutex to be held REQUIRES. The lint then fails on an unguarded access.

#include <chrono>
#include <condition_variable>
#include <mutex>

#ifdef __clang__
#define CLEAVE_LOCK_ATTRIBUTE(attribute) __attribute__((attribute))
#else
#define CLEAVE_LOCK_ATTRIBUTE(attribute)
#endif
#define GUARDED_BY(mutex) CLEAVE_LOCK_ATTRIBUTE(guarded_by(mutex))
#define REQUIRES(mutex) CLEAVE_LOCK_ATTRIBUTE(requires_capability(mutex))
#define ACQUIRES(...) CLEAVE_LOCK_ATTRIBUTE(acquire_capability(__VA_ARGS__))
#define RELEASES(...) CLEAVE_LOCK_ATTRIBUTE(release_capability(__VA_ARGS__))

namespace cleave::core {

template <class Native>
class CLEAVE_LOCK_ATTRIBUTE(capability("mutex")) BasicMutex {
 public:
  void lock() ACQUIRES() { native_.lock(); }
  void unlock() RELEASES() { native_.unlock(); }

 private:
  friend class ConditionVariable;
  Native native_;
};
using Mutex = BasicMutex<std::mutex>;
using RecursiveMutex = BasicMutex<std::recursive_mutex>;

/// Holds a mutex until the end of its scope, or until unlock().
template <class Native>
class CLEAVE_LOCK_ATTRIBUTE(scoped_lockable) Lock {
 public:
  explicit Lock(BasicMutex<Native>& mutex) ACQUIRES(mutex) : lock_(mutex) {}
  ~Lock() RELEASES() = default;

  void lock() ACQUIRES() { lock_.lock(); }
  void unlock() RELEASES() { lock_.unlock(); }

 private:
  std::unique_lock<BasicMutex<Native>> lock_;
};

class ConditionVariable {
 public:
  /// Releases the mutex while it waits. Returns false on a timeout. It may return true without a notification.
  bool wait_for(Mutex& mutex, std::chrono::microseconds timeout) REQUIRES(mutex) {
    std::unique_lock adopted(mutex.native_, std::adopt_lock);
    const std::cv_status status = native_.wait_for(adopted, timeout);
    static_cast<void>(adopted.release());
    return status == std::cv_status::no_timeout;
  }
  void notify_all() { native_.notify_all(); }

 private:
  std::condition_variable native_;
};

}  // namespace cleave::core
