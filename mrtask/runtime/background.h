#pragma once

// Threads that wait for servers, so that the workers need not, and the way in which such a wait is broken off.

#include <exception>
#include <functional>
#include <thread>

#include "mrtask/runtime/observer.h"
#include "mrtask/runtime/work.h"

namespace cleave::core {

/// While it lasts, this thread acts for a job. That tells code which is handed no Work, such as a file system, when to
/// stop waiting.
class WorkScope {
 public:
  explicit WorkScope(const Work& work);
  ~WorkScope();
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;

  /// Null outside of tasks.
  static const Work* current();

 private:
  const Work* outer_;
};

/// The same for the thread that drives a command, which reads manifests and models itself.
class DriverScope {
 public:
  explicit DriverScope(Observer& observer);
  ~DriverScope();
  DriverScope(const DriverScope&) = delete;
  DriverScope& operator=(const DriverScope&) = delete;

 private:
  Observer* outer_;
};

/// Throws if nobody wants what this thread waits for: its command was interrupted, its job cancelled, or its Background
/// abandoned.
void throw_if_abandoned();
/// How often a wait calls that.
inline constexpr std::chrono::milliseconds abandon_interval{25};

/// A call on a thread of its own, which acts for the caller's job and so must end before that job's Work does.
/// Destruction abandons the call, and waits for it to end. Thread-safe.
class Background {
 public:
  /// `body`, and all that it captured, is destroyed as soon as it returns.
  explicit Background(std::function<void()> body);
  ~Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  void abandon() { is_abandoned_ = true; }
  bool has_ended() const;
  /// Throws what the call threw, or what throw_if_abandoned() does.
  void wait() const;

 private:
  mutable Mutex mutex_;
  mutable ConditionVariable ended_;
  bool has_ended_ GUARDED_BY(mutex_) = false;
  std::exception_ptr failure_ GUARDED_BY(mutex_);
  std::atomic<bool> is_abandoned_ = false;
  std::thread thread_;
};

/// Calls `body` with each number below `count`, on up to `threads` threads. After a failure no further call starts,
/// and that of the lowest number is thrown.
void for_each_in_background(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& body);

}  // namespace cleave::core
