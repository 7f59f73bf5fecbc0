#include "mrtask/runtime/background.h"

#include <deque>

#include "cleave/error.h"

namespace cleave::core {
namespace {

thread_local const Work* current_work = nullptr;
thread_local Observer* current_observer = nullptr;
thread_local const std::atomic<bool>* is_thread_abandoned = nullptr;

}  // namespace

WorkScope::WorkScope(const Work& work) : outer_(std::exchange(current_work, &work)) {}

WorkScope::~WorkScope() { current_work = outer_; }

const Work* WorkScope::current() { return current_work; }

DriverScope::DriverScope(Observer& observer) : outer_(std::exchange(current_observer, &observer)) {}

DriverScope::~DriverScope() { current_observer = outer_; }

void throw_if_abandoned() {
  if (current_observer != nullptr && current_observer->interrupted()) throw Error(Failure::cancelled, "interrupted");
  if (current_work != nullptr) current_work->throw_if_cancelled();
  if (is_thread_abandoned != nullptr && *is_thread_abandoned) throw Error(Failure::cancelled, "the job was cancelled");
}

Background::Background(std::function<void()> body)
    : thread_([this, work = current_work, body = std::move(body)]() mutable {
        current_work = work;
        is_thread_abandoned = &is_abandoned_;
        std::exception_ptr failure;
        try {
          body();
        } catch (...) {
          failure = std::current_exception();
        }
        body = nullptr;
        const Lock lock(mutex_);
        has_ended_ = true;
        failure_ = std::move(failure);
        ended_.notify_all();
      }) {}

Background::~Background() {
  abandon();
  thread_.join();
}

bool Background::has_ended() const {
  const Lock lock(mutex_);
  return has_ended_;
}

void Background::wait() const {
  const Lock lock(mutex_);
  while (!has_ended_) {
    if (!ended_.wait_for(mutex_, abandon_interval)) throw_if_abandoned();
  }
  if (failure_) std::rethrow_exception(failure_);
}

void for_each_in_background(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto take_numbers = [&] {
    for (std::size_t number = next++; number < count; number = next++) {
      try {
        if (number >= threads) throw_if_abandoned();
        body(number);
      } catch (...) {
        failures[number] = std::current_exception();
        next = count;
      }
    }
  };
  std::deque<Background> helpers;
  while (helpers.size() + 1 < std::min(count, threads)) helpers.emplace_back(take_numbers);
  take_numbers();
  for (const Background& helper : helpers) helper.wait();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace cleave::core
