#pragma once

// The seam between a node and the system's threads, clock and entropy. A simulation takes their place, so that a seed
// decides all that happens.

#include <cstdint>
#include <functional>

#include "base/mutex.h"

namespace cleave::core {

using TimePoint = std::chrono::steady_clock::time_point;

/// Runs one thing at a time, in an order and at a time of its own choice.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual TimePoint now() = 0;
  virtual std::uint64_t unique_number() = 0;
  /// In place of a worker thread.
  virtual void spawn(std::function<void()> work) = 0;
  /// Runs other things until the condition holds, or the time is up.
  virtual void wait_until(std::chrono::milliseconds timeout, const std::function<bool()>& is_ready) = 0;
};

/// A scheduler's time and waiting or, without one, the system's. Thread-safe.
class Clock {
 public:
  explicit Clock(Scheduler* scheduler = nullptr) : scheduler_(scheduler) {}

  TimePoint now() const;
  /// Releases the mutex while it waits, and holds it for `is_ready`. Whoever makes that true must notify `changed`.
  /// Returns false on a timeout.
  bool wait_until(Mutex& mutex, ConditionVariable& changed, std::chrono::milliseconds timeout,
                  const std::function<bool()>& is_ready) const REQUIRES(mutex);

 private:
  Scheduler* scheduler_;
};

}  // namespace cleave::core
