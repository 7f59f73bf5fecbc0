#include "mrtask/executor.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>

#include "base/text.h"

namespace cleave::core {
namespace {

thread_local bool running_work = false;

/// oneTBB would stop at one worker fewer than there are cores. The arenas set the real bounds.
void lift_worker_limit() {
  constexpr std::size_t most_workers = 1024;
  static const auto* const limit = new tbb::global_control(tbb::global_control::max_allowed_parallelism, most_workers);
  static_cast<void>(limit);
}

}  // namespace

struct Executor::State {
  tbb::task_arena arena;
  std::atomic<std::uint32_t> unfinished = 0;
};

Executor::Executor(unsigned threads) : threads_(threads), state_(std::make_shared<State>()) {
  lift_worker_limit();
  state_->arena.initialize(static_cast<int>(threads), 0);
}

Executor::~Executor() {
  drain();
  state_->arena.terminate();
}

void Executor::spawn(std::function<void()> work) {
  ++state_->unfinished;
  state_->arena.enqueue([state = state_, held = std::make_shared<std::function<void()>>(std::move(work))] {
    running_work = true;
    (*held)();
    *held = nullptr;  // What the work captured is gone before drain() returns.
    running_work = false;
    if (--state->unfinished == 0) state->unfinished.notify_all();
  });
}

void Executor::parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, body); });
}

void Executor::drain() {
  while (const std::uint32_t unfinished = state_->unfinished) state_->unfinished.wait(unfinished);
}

void Executor::refuse_to_wait_on_worker() {
  if (running_work) fail("a task must not start or wait for another job; do that from the caller");
}

}  // namespace cleave::core
