#pragma once

// A task is a default-constructible struct that CLEAVE_TASK has named. Its fields travel to every node.
//
//   Result map(const Rows&) const;                 once for each chunk, on many threads at once
//   static void reduce(Result& left, Result right);   always in row order, so it need not commute
//   void serialize(auto& archive);                 for its fields, and likewise in a Result that is a struct
//
// Optional:
//
//   void setup(); void teardown();                 once on each node that has chunks, around all its maps
//   Final finish(Result) const;                    once, in get(), which lets its exceptions through
//   std::vector<Column> outputs() const;           map() then takes (const Rows&, NewColumns&), and may return void
//   static constexpr int version;                  nodes must have the same; 1 by default
//   static constexpr bool repeatable;              true lets the job start again after a node is lost
//
// On one layout the result is the same, bit for bit, on any threads and nodes. A frame without rows gives Result{}.
// An exception from any other step cancels the rest, and reaches the caller once, as an Error with its message.

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cleave/frame.h"
#include "cleave/rows.h"
#include "cleave/user_code.h"

/// Names a task for all nodes. Use it once, at namespace scope, in the namespace of the struct.
#define CLEAVE_TASK(Struct, name)            \
  CLEAVE_CORE_NAME(Struct, UserTaskOf, name) \
  static_assert(::cleave::core::Maps<Struct>, "a task needs map(const cleave::Rows&) const")

namespace cleave::core {

/// A user's task with its type erased.
class UserTask : public UserCode {
 public:
  using Partial = std::shared_ptr<void>;

  virtual void setup() = 0;
  virtual void teardown() = 0;
  virtual std::vector<Column> outputs() const = 0;
  virtual Partial map(const Rows& rows, NewColumns& columns) const = 0;
  virtual void reduce(const Partial& left, const Partial& right) const = 0;
  virtual std::string save(const Partial& partial) const = 0;
  virtual Partial load(std::string_view bytes) const = 0;
};

template <class T>
concept MapsRows = requires(const T& task, const Rows& rows) { task.map(rows); };
template <class T>
concept MapsToColumns = requires(const T& task, const Rows& rows, NewColumns& columns) {
  task.map(rows, columns);
  task.outputs();
};
template <class T>
concept Maps = MapsRows<T> || MapsToColumns<T>;

template <class T>
class UserTaskOf final : public UserTask {
  static auto apply(const T& task, const Rows& rows, NewColumns& columns) {
    if constexpr (MapsToColumns<T>) {
      return task.map(rows, columns);
    } else {
      return task.map(rows);
    }
  }

 public:
  using Result = decltype(apply(std::declval<T>(), std::declval<Rows&>(), std::declval<NewColumns&>()));
  static constexpr bool has_result = !std::is_void_v<Result>;

  explicit UserTaskOf(std::string_view fields) : task_(from_bytes<T>(fields)) {}

  static auto finish(const T& task, const Partial& partial) {
    if constexpr (has_result) {
      Result result = partial ? std::move(value(partial)) : Result{};
      if constexpr (CLEAVE_CORE_HAS(T, finish, std::move(result))) {
        return task.finish(std::move(result));
      } else {
        return result;
      }
    }
  }

  void setup() override {
    if constexpr (requires { task_.setup(); }) task_.setup();
  }
  void teardown() override {
    if constexpr (requires { task_.teardown(); }) task_.teardown();
  }
  std::vector<Column> outputs() const override {
    if constexpr (MapsToColumns<T>) return task_.outputs();
    return {};
  }
  Partial map(const Rows& rows, NewColumns& columns) const override {
    if constexpr (has_result) {
      return std::make_shared<Result>(apply(task_, rows, columns));
    } else {
      apply(task_, rows, columns);
      return nullptr;
    }
  }
  void reduce(const Partial& left, const Partial& right) const override {
    if constexpr (has_result) task_.reduce(value(left), std::move(value(right)));
  }
  std::string save(const Partial& partial) const override {
    if constexpr (has_result) return to_bytes(value(partial));
    return {};
  }
  Partial load(std::string_view bytes) const override {
    if constexpr (has_result) return std::make_shared<Result>(from_bytes<Result>(bytes));
    return nullptr;
  }

 private:
  static auto& value(const Partial& partial) { return *static_cast<Result*>(partial.get()); }

  T task_;
};

}  // namespace cleave::core
