#pragma once

// Stands in for oneTBB's arena under ThreadSanitizer, which cannot see how that library orders its threads.

#include <deque>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "base/mutex.h"

namespace cleave::core {

class PlainArena {
 public:
  void initialize(unsigned threads) {
    for (unsigned i = 0; i < threads; ++i) threads_.emplace_back([this] { serve(); });
  }

  void enqueue(std::function<void()> work) {
    const Lock lock(mutex_);
    queue_.push_back(std::move(work));
    changed_.notify_all();
  }

  static void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
    const auto every_other = [&](std::size_t first) {
      for (std::size_t index = first; index < count; index += 2) body(index);
    };
    std::future<void> odd = std::async(count > 1 ? std::launch::async : std::launch::deferred, every_other, 1);
    every_other(0);
    odd.get();
  }

  void terminate() {
    // An empty piece of work ends one thread.
    for (std::size_t i = 0; i < threads_.size(); ++i) enqueue(nullptr);
    threads_.clear();
  }

 private:
  void serve() {
    while (const std::function<void()> work = next()) work();
  }

  std::function<void()> next() {
    const Lock lock(mutex_);
    while (queue_.empty()) changed_.wait_for(mutex_, std::chrono::hours(1));
    std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    return work;
  }

  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<std::function<void()>> queue_ GUARDED_BY(mutex_);
  std::vector<std::jthread> threads_;
};

}  // namespace cleave::core
