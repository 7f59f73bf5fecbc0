#pragma once

// A worker's logic is a default-constructible struct that CLEAVE_WORKER_LOGIC has named. Each worker has a copy of its
// own, which it may change. With `Worker` for cleave::Worker<Server>:
//
//   Server server;
//   void on_record(const Record&, Worker&);
//   void serialize(auto& archive);                         for its fields, `server` among them
//
// Optional. Each of these calls, and on_record(), may be a coroutine that returns a Routine:
//
//   void open(Worker&); void close(Worker&);               once each, also for a worker without records
//   void on_answer(std::int64_t key, const Pulled&, Worker&);
//   void end_batch(Worker&);                               after the records of one round
//   std::vector<Column> outputs() const;                   what Worker::output() fills
//   static constexpr int version; static constexpr bool repeatable;      as for a task
//
// The server's logic:
//
//   using Parameter = ...; using Pushed = ...;
//   Parameter start(std::int64_t key) const;               on its first pull or push
//   void apply(Parameter&, const Pushed&) const;
//   Pulled answer(const Parameter&) const;                 optional: by default the parameter itself
//   std::vector<Column> outputs() const; void write(const Parameter&, NewColumns&) const;      optional: the model
//
// The result is the same, bit for bit, on any threads and nodes. An exception ends the job, and reaches the caller
// once, as an Error with its message and its record or key.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cleave/worker.h"

/// Use it once, at namespace scope, in the namespace of the struct.
#define CLEAVE_WORKER_LOGIC(Struct, name) \
  CLEAVE_CORE_NAME(Struct, LogicOf, name) \
  static_assert(::cleave::core::TakesRecords<Struct>, "a worker's logic needs a member server, and on_record()")

namespace cleave::core {

/// A logic with the typed data of one worker, or of one server.
class ErasedLogic : public UserCode {
 public:
  virtual WorkerState& state() = 0;
  virtual Items& pushed() = 0;
  virtual Items& answers() = 0;
  virtual void open() = 0;
  virtual void on_record(const Record& record) = 0;
  virtual void end_batch() = 0;
  /// Hands out answers(), which belong to the next pulls.
  virtual void deliver(std::span<const std::int64_t> keys) = 0;
  virtual void close() = 0;
  virtual std::vector<Column> outputs() const = 0;

  virtual Items& parameters() = 0;
  virtual void reserve(std::size_t parameters) = 0;
  /// Adds a parameter.
  virtual void start(std::int64_t key) = 0;
  virtual void apply(std::string_view pushes, Places places, std::span<const std::int64_t> keys) = 0;
  virtual std::string answer(Places places) const = 0;
  virtual std::vector<Column> model_columns() const = 0;
  virtual void write(std::uint32_t place, NewColumns& columns) const = 0;
};

template <class Logic>
concept TakesRecords = requires(Logic& logic, const Record& record, cleave::Worker<decltype(Logic::server)>& worker) {
  logic.on_record(record, worker);
};

template <class Logic>
class LogicOf final : public ErasedLogic {
  using Server = decltype(Logic::server);
  using Own = cleave::Worker<Server>;

 public:
  explicit LogicOf(std::string_view fields) : logic_(from_bytes<Logic>(fields)) {}

  WorkerState& state() override { return worker_.state_; }
  Items& pushed() override { return worker_.pushed_; }
  Items& answers() override { return answers_; }

  void open() override {
    if constexpr (CLEAVE_CORE_HAS(Logic, open, worker_))
      keep(Nothing{}, [this](Nothing) { return logic_.open(worker_); });
  }
  void on_record(const Record& record) override {
    keep(record, [this](const Record& own) { return logic_.on_record(own, worker_); });
  }
  void end_batch() override {
    if constexpr (CLEAVE_CORE_HAS(Logic, end_batch, worker_))
      keep(Nothing{}, [this](Nothing) { return logic_.end_batch(worker_); });
  }
  void close() override {
    if constexpr (CLEAVE_CORE_HAS(Logic, close, worker_))
      keep(Nothing{}, [this](Nothing) { return logic_.close(worker_); });
  }

  void deliver(std::span<const std::int64_t> keys) override {
    for (std::size_t i = 0; i < keys.size(); ++i, ++answered_) {
      state().key = keys[i];
      if (auto& futures = worker_.futures_; !futures.empty() && futures.front().first == answered_) {
        const auto future = std::move(futures.front().second);
        futures.pop_front();
        future->value = std::move(answers_.all[i]);
        for (const auto& call : std::exchange(future->waiting, {})) call(*future->value);
      } else if constexpr (CLEAVE_CORE_HAS(Logic, on_answer, keys[i], answers_.all[i], worker_)) {
        keep(answers_.all[i],
             [&](const typename Own::Pulled& value) { return logic_.on_answer(keys[i], value, worker_); });
      }
    }
  }

  std::vector<Column> outputs() const override {
    if constexpr (requires { logic_.outputs(); }) return logic_.outputs();
    return {};
  }

  Items& parameters() override { return parameters_; }
  void reserve(std::size_t count) override {
    if constexpr (requires { parameters_.all.reserve(count); }) parameters_.all.reserve(count);
  }
  void start(std::int64_t key) override { parameters_.all.push_back(server().start(key)); }
  void apply(std::string_view pushes, Places places, std::span<const std::int64_t> keys) override {
    load_items<typename Own::Pushed>(pushes, places.size(), [&](std::size_t i, const auto& change) {
      state().key = keys[i];
      server().apply(parameters_.all[places[i]], change);
    });
  }
  std::string answer(Places places) const override {
    return save_items<typename Own::Pulled>(
        places.size(), [&](std::size_t i) { return pulled_from(server(), parameters_.all[places[i]]); });
  }
  std::vector<Column> model_columns() const override { return columns_for<typename Server::Parameter>(server()); }
  void write(std::uint32_t place, NewColumns& columns) const override {
    write_row(server(), parameters_.all[place], columns);
  }

 private:
  const Server& server() const { return logic_.server; }

  /// A coroutine's argument lives as long as it does.
  template <class Argument, class Call>
  void keep(const Argument& argument, Call call) {
    if constexpr (std::is_same_v<decltype(call(argument)), Routine>) {
      const auto held = std::make_shared<const Argument>(argument);
      Routine routine = call(*held);
      routine.argument_ = held;
      state().started.push_back(std::move(routine));
    } else {
      call(argument);
    }
  }

  Logic logic_;
  Own worker_;
  ItemsOf<typename Own::Pulled> answers_;
  std::uint64_t answered_ = 0;
  ItemsOf<typename Server::Parameter> parameters_;
};

}  // namespace cleave::core
