#include "mrtask/runtime/executor.h"

#define TBB_PREVIEW_PARALLEL_PHASE 1

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "base/text.h"

namespace cleave::core {
namespace {

thread_local bool running_work = false;

/// oneTBB's threads serve the whole process, and a child of fork() has none of them. So they are ended before a fork,
/// where no executor needs them, and a child in which that could not be done refuses to start one.
class Threads {
 public:
  static Threads& get() {
    static auto* const threads = new Threads;
    return *threads;
  }

  void refuse_orphan() const {
    if (orphaned_) fail("this process was forked while cleave was at work in its parent; start it by spawn or exec");
  }

  void enter() {
    refuse_orphan();
    const std::lock_guard lock(mutex_);
    ++users_;
    if (limit_) return;
    handle_ = tbb::task_scheduler_handle(tbb::attach{});
    // oneTBB would stop at one worker fewer than there are cores. The arenas set the real bounds.
    limit_.emplace(tbb::global_control::max_allowed_parallelism, 1024);
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    --users_;
  }

 private:
  Threads() {
    pthread_atfork([] { get().before_fork(); }, [] { get().mutex_.unlock(); },
                   [] {
                     get().orphaned_ = get().running_;
                     get().mutex_.unlock();
                   });
  }

  void before_fork() {
    mutex_.lock();
    running_ = users_ > 0;
    if (running_ || !limit_) return;
    limit_.reset();
    running_ = !tbb::finalize(handle_, std::nothrow);
  }

  std::mutex mutex_;
  std::size_t users_ = 0;
  bool running_ = false;
  bool orphaned_ = false;
  tbb::task_scheduler_handle handle_;
  std::optional<tbb::global_control> limit_;
};

}  // namespace

struct Executor::State {
  tbb::task_arena arena;
  std::atomic<std::uint32_t> unfinished = 0;
};

Executor::Executor(unsigned threads) : threads_(threads), state_(std::make_shared<State>()) {
  Threads::get().enter();

#ifdef __TBB_PREVIEW_PARALLEL_PHASE
  // By default an idle worker spins for a millisecond, on a core that the network's threads need.
  state_->arena.initialize(static_cast<int>(threads), 0, tbb::task_arena::priority::normal,
                           tbb::task_arena::leave_policy::fast);
#else
  state_->arena.initialize(static_cast<int>(threads), 0);
#endif
}

Executor::~Executor() {
  drain();
  state_->arena.terminate();
  Threads::get().leave();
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
  state_->arena.execute(
      [&] { tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, body); }); });
}

void Executor::drain() {
  while (const std::uint32_t unfinished = state_->unfinished) state_->unfinished.wait(unfinished);
}

void Executor::refuse_to_wait_on_worker() {
  Threads::get().refuse_orphan();
  if (running_work) fail("a task must not start or wait for another job; do that from the caller");
}

}  // namespace cleave::core
