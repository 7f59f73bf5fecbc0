#include "mrtask/cluster/state_keeper.h"

namespace cleave::core {

StateKeeper::StateKeeper(std::shared_ptr<StateStore> store, Owner owner, Scheduler* scheduler)
    : store_(std::move(store)), owner_(std::move(owner)), stored_{owner_.state()}, executor_(1, scheduler) {
  store_->save(stored_.front());
}

void StateKeeper::note_change() {
  ++changes_;
  start();
}

void StateKeeper::when_saved(std::function<void(bool)> then) {
  if (has_failed_ || saved_changes_ == changes_) return then(!has_failed_);
  waiting_.emplace_back(changes_, std::move(then));
}

void StateKeeper::check() { start(); }

void StateKeeper::start() {
  if (has_failed_ || std::exchange(is_busy_, true)) return;
  executor_.spawn([this] {
    Lock lock(owner_.mutex);
    const std::uint64_t changes = changes_;
    std::optional<ClusterState> state;
    if (changes > saved_changes_) state = owner_.state();
    lock.unlock();
    const Outcome outcome = Outcome::of_calling([&] {
      state ? store_->save(*state) : store_->throw_if_replaced();
      return Message();
    });
    lock.lock();
    finish(std::exchange(state, std::nullopt), changes, outcome.error);
  });
}

void StateKeeper::finish(std::optional<ClusterState> state, std::uint64_t changes, const std::optional<Error>& error) {
  is_busy_ = false;
  if (error) {
    has_failed_ = true;
    owner_.on_failure(error->what());
  } else if (state) {
    saved_changes_ = changes;
    stored_.clear();
  }
  // A save that failed may have reached the disk all the same.
  if (state) stored_.push_back(std::move(*state));
  while (!waiting_.empty() && (has_failed_ || waiting_.front().first <= saved_changes_)) {
    const auto then = std::move(waiting_.front().second);
    waiting_.pop_front();
    then(!has_failed_);
  }
  if (changes_ > saved_changes_) start();
}

}  // namespace cleave::core
