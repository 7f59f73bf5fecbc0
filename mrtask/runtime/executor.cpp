#include "mrtask/runtime/executor.h"

#define TBB_PREVIEW_PARALLEL_PHASE 1

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <utility>

#include "base/assert.h"
#include "base/scheduler.h"
#include "base/text.h"
#include "mrtask/runtime/plain_arena.h"

namespace cleave::core {
namespace {

thread_local bool running_work = false;

/// oneTBB's threads serve the whole process, and a child of fork() inherits none of them. So they are shut down before
/// a fork. If an executor is using them then, the child refuses to start an executor of its own.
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
    const Lock lock(mutex_);
    ++users_;
    if (limit_) return;
    handle_ = tbb::task_scheduler_handle(tbb::attach{});
    // oneTBB would stop at one worker fewer than there are cores. The arenas set the real bounds.
    limit_.emplace(tbb::global_control::max_allowed_parallelism, 1024);
  }

  void leave() {
    const Lock lock(mutex_);
    CLEAVE_ASSERT(users_ > 0);
    --users_;
  }

 private:
  Threads() { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

  static void before_fork() ACQUIRES(get().mutex_) { get().lock_and_shut_down(); }
  static void after_fork_in_parent() RELEASES(get().mutex_) { get().mutex_.unlock(); }
  static void after_fork_in_child() RELEASES(get().mutex_) {
    get().orphaned_ = get().running_;
    get().mutex_.unlock();
  }

  void lock_and_shut_down() ACQUIRES(mutex_) {
    mutex_.lock();
    running_ = users_ > 0;
    if (running_ || !limit_) return;
    limit_.reset();
    running_ = !tbb::finalize(handle_, std::nothrow);
  }

  Mutex mutex_;
  std::size_t users_ GUARDED_BY(mutex_) = 0;
  bool running_ GUARDED_BY(mutex_) = false;
  tbb::task_scheduler_handle handle_ GUARDED_BY(mutex_);
  std::optional<tbb::global_control> limit_ GUARDED_BY(mutex_);
  /// Written only while a forked child has its one thread.
  bool orphaned_ = false;
};

}  // namespace

struct Executor::State {
  Scheduler* scheduler = nullptr;
  HeapLimit heap_limit;
#ifdef __SANITIZE_THREAD__
  PlainArena arena;
#else
  tbb::task_arena arena;
#endif
  std::atomic<std::uint32_t> unfinished = 0;
};

Executor::Executor(unsigned threads, Scheduler* scheduler, HeapLimit heap_limit)
    : threads_(threads), state_(std::make_shared<State>()) {
  CLEAVE_ASSERT(threads > 0);
  state_->scheduler = scheduler;
  state_->heap_limit = std::move(heap_limit);
  if (scheduler != nullptr) return;
  Threads::get().enter();
#ifdef __SANITIZE_THREAD__
  state_->arena.initialize(threads);
#elif defined(__TBB_PREVIEW_PARALLEL_PHASE)
  // By default an idle worker spins for a millisecond, on a core that the network's threads need.
  state_->arena.initialize(static_cast<int>(threads), 0, tbb::task_arena::priority::normal,
                           tbb::task_arena::leave_policy::fast);
#else
  state_->arena.initialize(static_cast<int>(threads), 0);
#endif
}

Executor::~Executor() {
  drain();
  if (state_->scheduler != nullptr) return;
  state_->arena.terminate();
  Threads::get().leave();
}

const HeapLimit& Executor::heap_limit() const { return state_->heap_limit; }

void Executor::spawn(std::function<void()> work) {
  CLEAVE_ASSERT(work != nullptr);
  ++state_->unfinished;
  const auto run = [state = state_, held = std::make_shared<std::function<void()>>(std::move(work))] {
    const HeapScope scope(state->heap_limit);
    running_work = true;
    (*held)();
    *held = nullptr;  // What the work captured is gone before drain() returns.
    running_work = false;
    if (--state->unfinished == 0) state->unfinished.notify_all();
  };
  if (state_->scheduler != nullptr) return state_->scheduler->spawn(run);
  state_->arena.enqueue(run);
}

void Executor::parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  if (state_->scheduler != nullptr) {
    for (std::size_t index = 0; index < count; ++index) body(index);
    return;
  }
  const auto limited = [&](std::size_t index) {
    const HeapScope scope(state_->heap_limit);
    body(index);
  };
#ifdef __SANITIZE_THREAD__
  PlainArena::parallel_for(count, limited);
#else
  state_->arena.execute(
      [&] { tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, limited); }); });
#endif
}

void Executor::drain() {
  while (state_->scheduler != nullptr && state_->unfinished > 0)
    state_->scheduler->wait_until(std::chrono::seconds(1), [this] { return state_->unfinished == 0; });
  while (const std::uint32_t unfinished = state_->unfinished) state_->unfinished.wait(unfinished);
}

void Executor::refuse_to_wait_on_worker() {
  Threads::get().refuse_orphan();
  if (running_work) fail("a task must not start or wait for another job; do that from the caller");
}

}  // namespace cleave::core
