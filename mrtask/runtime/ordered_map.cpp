#include <thread>

#include "base/mutex.h"
#include "mrtask/runtime/background.h"
#include "mrtask/runtime/task_run.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t window_bytes = std::uint64_t{32} << 20;
/// Small results may wait in greater numbers, so that the other threads go on while a lane is held up.
constexpr std::uint64_t small_results_bytes = std::uint64_t{8} << 20;
constexpr std::size_t most_small_results = 256;
/// About twice what it takes to write a piece of a file to the page cache.
constexpr std::chrono::microseconds longest_wait_for_lane{1000};

/// No thread is set aside for a lane: whichever finds its next result ready delivers it.
class OrderedMap : public std::enable_shared_from_this<OrderedMap> {
 public:
  OrderedMap(std::shared_ptr<TaskRun> run, std::size_t items)
      : run_(std::move(run)),
        items_(items),
        lane_count_(run_->task->lanes()),
        usual_items_(2 * run_->executor.threads() + 2),
        lanes_(lane_count_),
        window_(usual_items_ + most_small_results) {}

  void start(RunDone done) {
    const auto self = shared_from_this();
    const auto root = Completer::root(1, [self, done = std::move(done)](const std::exception_ptr& failure) {
      done({std::move(self->report_)}, failure);
    });
    completer_ = Completer::child(root, lane_count_, [self] { self->report_ = self->run_->task->report(); });
    Lock lock(mutex_);
    fill_window();
    lock.unlock();
    for (std::size_t lane = 0; lane < lane_count_ && items_ == 0; ++lane) close(lane);
  }

 private:
  struct Slot {
    bool ready = false;
    Partial result;
    std::uint64_t bytes = 0;
    std::size_t lanes_left = 0;
  };
  struct Lane {
    std::size_t next = 0;
    /// Changes only under the lock.
    std::atomic<bool> busy = false;
    /// An item that its own thread waits to deliver.
    std::optional<std::size_t> claimed;
  };

  Slot& slot_of(std::size_t item) REQUIRES(mutex_) { return window_[item % window_.size()]; }

  bool has_room() const REQUIRES(mutex_) {
    const std::size_t open = started_ - retired_;
    if (open < usual_items_) return waiting_bytes_ < window_bytes;
    const std::size_t waiting = open - running_;
    return open < window_.size() && running_ < usual_items_ &&
           waiting_bytes_ * (open + 1) < small_results_bytes * waiting;
  }

  void fill_window() REQUIRES(mutex_) {
    while (started_ < items_ && has_room()) {
      ++started_;
      ++running_;
      run_->executor.spawn([self = shared_from_this()] {
        // The executor keeps no order, so the work gets its item only now.
        const std::size_t item = self->taken_++;
        map_item(self->run_, self->completer_, item,
                 [self, item](Partial result) { self->accept(item, std::move(result)); });
      });
    }
  }

  void accept(std::size_t item, Partial result) {
    const std::uint64_t bytes = result ? run_->task->weigh(result) : 0;
    const Lock lock(mutex_);
    CLEAVE_ASSERT(retired_ <= item && item < started_ && !slot_of(item).ready);
    slot_of(item) = {true, std::move(result), bytes, lane_count_};
    waiting_bytes_ += bytes;
    --running_;
    fill_window();
    for (std::size_t lane = 0; lane < lane_count_; ++lane) drain(lane);
    for (std::size_t lane = 0; lane < lane_count_; ++lane) take_over(lane, item);
  }

  /// A result is delivered faster by the core that has it in its cache. So the thread whose item is next in a busy lane
  /// waits for it, and does not sleep, as waking would hold up the lane.
  void take_over(std::size_t index, std::size_t item) REQUIRES(mutex_) {
    Lane& lane = lanes_[index];
    if (!lane.busy || lane.next + 1 != item || lane.claimed) return;
    lane.claimed = item;
    mutex_.unlock();
    const auto deadline = std::chrono::steady_clock::now() + longest_wait_for_lane;
    while (lane.busy && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    mutex_.lock();
    lane.claimed.reset();
    drain(index);
  }

  /// Delivers the results that are ready for a lane. The lock is released during each delivery.
  void drain(std::size_t index) REQUIRES(mutex_) {
    Lane& lane = lanes_[index];
    if (lane.busy) return;
    lane.busy = true;
    while (lane.next < started_ && slot_of(lane.next).ready && lane.next != lane.claimed) {
      Slot& slot = slot_of(lane.next);
      mutex_.unlock();
      completer_->attempt([&] {
        const WorkScope scope(*run_->work);
        run_->task->deliver(index, slot.result);
      });
      mutex_.lock();
      if (++lane.next == items_) close(index);
      if (--slot.lanes_left > 0) continue;
      CLEAVE_ASSERT(&slot == &slot_of(retired_) && slot.bytes <= waiting_bytes_);
      waiting_bytes_ -= slot.bytes;
      slot = {};
      ++retired_;
      fill_window();
    }
    lane.busy = false;
  }

  void close(std::size_t lane) {
    run_->executor.spawn([self = shared_from_this(), lane] {
      self->completer_->attempt([&] {
        const WorkScope scope(*self->run_->work);
        self->run_->task->close(lane);
      });
      self->completer_->arrive();
    });
  }

  const std::shared_ptr<TaskRun> run_;
  const std::size_t items_;
  const std::size_t lane_count_;
  const std::size_t usual_items_;
  /// Set before the first item starts, and after the last lane has closed.
  Completer::Ptr completer_;
  Message report_;
  std::atomic<std::size_t> taken_ = 0;
  Mutex mutex_;
  std::vector<Lane> lanes_ GUARDED_BY(mutex_);
  /// A ring of the items in [retired_, started_).
  std::vector<Slot> window_ GUARDED_BY(mutex_);
  std::size_t started_ GUARDED_BY(mutex_) = 0;
  std::size_t running_ GUARDED_BY(mutex_) = 0;
  std::size_t retired_ GUARDED_BY(mutex_) = 0;
  std::uint64_t waiting_bytes_ GUARDED_BY(mutex_) = 0;
};

}  // namespace

void start_ordered_map(const std::shared_ptr<TaskRun>& run, std::size_t items, RunDone done) {
  std::make_shared<OrderedMap>(run, items)->start(std::move(done));
}

}  // namespace cleave::core
