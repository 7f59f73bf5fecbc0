#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "base/heap.h"

namespace cleave::core {

class Scheduler;

/// A node's worker threads, on oneTBB. Thread-safe.
class Executor {
 public:
  /// With a `scheduler`, it has no threads of its own, and hands all work to that. The limit holds for all its work.
  explicit Executor(unsigned threads, Scheduler* scheduler = nullptr, HeapLimit heap_limit = {});
  ~Executor();

  const HeapLimit& heap_limit() const;
  unsigned threads() const { return threads_; }
  /// Runs `work` soon, roughly first come, first served. It must not throw, nor wait for the network.
  void spawn(std::function<void()> work);
  /// Calls `body` for each index, with the help of idle workers, and returns when all are done. Rethrows the first
  /// failure.
  void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);
  /// Waits until all that was spawned has ended.
  void drain();
  /// Throws on a worker thread, where waiting for a job could starve that job.
  static void refuse_to_wait_on_worker();

 private:
  struct State;
  unsigned threads_;
  std::shared_ptr<State> state_;
};

}  // namespace cleave::core
