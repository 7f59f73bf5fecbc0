#include "base/scheduler.h"

namespace cleave::core {

TimePoint Clock::now() const { return scheduler_ != nullptr ? scheduler_->now() : std::chrono::steady_clock::now(); }

bool Clock::wait_until(Mutex& mutex, ConditionVariable& changed, std::chrono::milliseconds timeout,
                       const std::function<bool()>& is_ready) const {
  const TimePoint deadline = now() + timeout;
  while (!is_ready()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now());
    if (left.count() <= 0) return false;
    if (scheduler_ == nullptr) {
      changed.wait_for(mutex, left);
      continue;
    }
    mutex.unlock();
    scheduler_->wait_until(left, [&] {
      const Lock lock(mutex);
      return is_ready();
    });
    mutex.lock();
  }
  return true;
}

}  // namespace cleave::core
