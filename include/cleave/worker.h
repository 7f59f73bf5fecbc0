#pragma once

// What the logic of a parameter server's worker works with. docs/parameter-server.md is the guide.
//
// All of these belong to one worker, whose calls never run at the same time. None of them waits.

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "cleave/error.h"
#include "cleave/frame.h"
#include "cleave/items.h"

namespace cleave {

namespace core {
template <class Logic>
class LogicOf;
}  // namespace core

/// One row of the frame. A copy stays valid. A column that does not exist or has
/// another type throws an Error, as in Rows.
class Record {
 public:
  Record(std::shared_ptr<const Rows> rows, std::size_t index) : rows_(std::move(rows)), index_(index) {}

  /// Its number in the whole frame, from 0.
  std::uint64_t row() const { return rows_->first_row() + index_; }
  double number(std::string_view column) const { return rows_->floats(column)[index_]; }
  std::int64_t integer(std::string_view column) const { return rows_->integers(column)[index_]; }
  std::string_view text(std::string_view column) const { return rows_->texts(column)[index_]; }
  bool is_null(std::string_view column) const { return rows_->nulls(column)[index_] != 0; }

 private:
  std::shared_ptr<const Rows> rows_;
  std::size_t index_;
};

/// What a call of the logic returns if it is a coroutine. It starts at once, and the worker keeps it until it ends.
/// One that is not returned to the worker is cancelled with this object.
class [[nodiscard]] Routine {
 public:
  struct promise_type {
    Routine get_return_object() { return Routine(std::coroutine_handle<promise_type>::from_promise(*this)); }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    static void return_void() {}
    void unhandled_exception() { failure = std::current_exception(); }

    std::exception_ptr failure;
    /// Tells an answer whether the coroutine still exists.
    std::shared_ptr<void> life = std::make_shared<char>();
  };

  Routine(Routine&& other) noexcept
      : handle_(std::exchange(other.handle_, nullptr)), argument_(std::move(other.argument_)) {}
  Routine& operator=(Routine&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(argument_, other.argument_);
    return *this;
  }
  ~Routine() {
    if (handle_) handle_.destroy();
  }

 private:
  friend struct core::IterateAccess;
  template <class Logic>
  friend class core::LogicOf;

  explicit Routine(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
  std::shared_ptr<const void> argument_;
};

namespace core {

template <class T>
struct AnswerState {
  std::optional<T> value;
  std::vector<std::function<void(const T&)>> waiting;
};

template <class Server>
auto pulled_from(const Server& server, const typename Server::Parameter& parameter) {
  if constexpr (CLEAVE_CORE_HAS(Server, answer, parameter)) {
    return server.answer(parameter);
  } else {
    return parameter;
  }
}

/// The part of a worker that has no user's types.
struct WorkerState {
  std::size_t number = 0;
  std::size_t workers = 1;
  std::uint64_t epoch = 0;
  /// The keys of the pulls that have not gone out yet, and of the pushes.
  Vector<std::int64_t> pulls{};
  Vector<std::int64_t> pushes{};
  std::uint64_t pulls_made = 0;
  NewColumns* output = nullptr;
  std::size_t output_rows = 0;
  /// The coroutines that the last call of the logic has started.
  std::vector<Routine> started{};
  /// The current key, to be named in the message of an exception.
  std::optional<std::int64_t> key{};
};

}  // namespace core

/// The answer to a pull, which comes in a later call of the worker. It can be awaited in a Routine.
template <class T>
class Answer {
 public:
  explicit Answer(std::shared_ptr<core::AnswerState<T>> state) : state_(std::move(state)) {}

  bool ready() const { return state_->value.has_value(); }
  /// Throws unless it is ready, since waiting here would stop the worker that is to receive it.
  const T& get() const {
    if (!ready()) throw Error(Failure::usage, "the pull has no answer yet; use then() or co_await");
    return *state_->value;
  }
  void then(std::function<void(const T&)> call) const {
    ready() ? call(get()) : state_->waiting.push_back(std::move(call));
  }

  bool await_ready() const { return ready(); }
  void await_suspend(std::coroutine_handle<Routine::promise_type> routine) const {
    then([routine, life = std::weak_ptr(routine.promise().life)](const T& /*value*/) {
      if (!life.expired()) routine.resume();
    });
  }
  T await_resume() const { return get(); }

 private:
  std::shared_ptr<core::AnswerState<T>> state_;
};

template <class Server>
class Worker {
 public:
  using Pushed = typename Server::Pushed;
  using Pulled = decltype(core::pulled_from(std::declval<Server>(), std::declval<typename Server::Parameter>()));

  /// This one's number, below workers(), and the pass over its records that it is in. Both count from 0.
  std::size_t number() const { return state_.number; }
  std::size_t workers() const { return state_.workers; }
  std::uint64_t epoch() const { return state_.epoch; }

  /// The logic's on_answer() gets the value. Pulls are answered in the order in which they were made.
  void pull(std::int64_t key) {
    state_.pulls.push_back(key);
    ++state_.pulls_made;
  }
  Answer<Pulled> pull_future(std::int64_t key) {
    futures_.emplace_back(state_.pulls_made, std::make_shared<core::AnswerState<Pulled>>());
    pull(key);
    return Answer<Pulled>(futures_.back().second);
  }

  void push(std::int64_t key, Pushed change) {
    state_.pushes.push_back(key);
    pushed_.all.push_back(std::move(change));
  }

  /// One row of the logic's outputs(): numbers, texts, or optional ones.
  void output(const auto&... cells) {
    std::size_t column = 0;
    (core::add_cell(*state_.output, column++, cells), ...);
    ++state_.output_rows;
  }

 private:
  template <class Logic>
  friend class core::LogicOf;

  core::WorkerState state_;
  core::ItemsOf<Pushed> pushed_;
  /// The futures that have no answer yet, each with the number of its pull.
  std::deque<std::pair<std::uint64_t, std::shared_ptr<core::AnswerState<Pulled>>>> futures_;
};

}  // namespace cleave
