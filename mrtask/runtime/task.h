#pragma once

// Runs a plain struct as a task over numbered items. It brings in cereal: include it from source files only.
//
//   static constexpr std::string_view name;
//   Result map(Work&, std::size_t item, Block inputs) const;     on many threads at once; Result may be void
//
// Optional:
//
//   std::vector<Need> needs(std::size_t item) const;             fetched from any node, and passed as `inputs`
//   void reduce(Result& left, Result right) const;               in item order; without it, run() gives a vector
//   void serialize(auto& archive);                               needed only if some members are not to travel
//   void setup(Work&); void teardown();                          once on each node that has items
//
// An ordered map, for run_ordered(), delivers its results in item order to each of its consumers, called lanes:
//
//   std::size_t lanes() const;                                   each lane sees every result, on one thread at a time
//   static std::uint64_t weigh(const Result&);                   its bytes, which bound how many may wait
//   void deliver(std::size_t lane, Result&); void close(std::size_t lane);
//   Report report();                                             after all lanes have closed

#include <iterator>

#include "base/serialize.h"
#include "mrtask/runtime/erased_task.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

template <class T>
concept TaskStruct = requires(const T& task, Work& work) {
  std::string_view(T::name);
  task.map(work, std::size_t{}, Block{});
};

template <TaskStruct T>
class TaskOf final : public ErasedTask {
 public:
  using Mapped = decltype(std::declval<const T&>().map(std::declval<Work&>(), 0, {}));
  static constexpr bool silent = std::is_void_v<Mapped>;
  static constexpr bool ordered = requires { &T::lanes; };
  static constexpr bool collects = !silent && !ordered && !requires { &T::reduce; };
  using Result = std::conditional_t<collects, std::vector<std::conditional_t<silent, int, Mapped>>, Mapped>;

  explicit TaskOf(T task) : task_(std::move(task)) {}

  // A smart pointer of each task's and result's own type would cost the compiler a hundred functions.
  static std::unique_ptr<ErasedTask> make(const Message& fields) {
    return std::unique_ptr<ErasedTask>(static_cast<ErasedTask*>(new TaskOf(unpack<T>(fields))));
  }
  static inline const bool registered = register_task(T::name, &make);

  void setup(Work& work) override {
    if constexpr (requires { &T::setup; }) task_.setup(work);
  }
  void teardown() override {
    if constexpr (requires { &T::teardown; }) task_.teardown();
  }
  std::vector<Need> needs(std::size_t item) const override {
    if constexpr (requires { &T::needs; }) return task_.needs(item);
    return {};
  }
  Partial map(Work& work, std::size_t item, Block inputs) const override {
    if constexpr (silent) {
      task_.map(work, item, std::move(inputs));
      return nullptr;
    } else if constexpr (collects) {
      Partial one = own(new Result());
      value(one).push_back(task_.map(work, item, std::move(inputs)));
      return one;
    } else {
      return own(new Result(task_.map(work, item, std::move(inputs))));
    }
  }

  void reduce(Partial& left, Partial right) const override {
    if constexpr (collects) {
      std::move(value(right).begin(), value(right).end(), std::back_inserter(value(left)));
    } else if constexpr (!silent && !ordered) {
      task_.reduce(value(left), std::move(value(right)));
    }
  }
  Message save(const Partial& partial) const override {
    if constexpr (!silent && !ordered) return pack(value(partial));
    return {};
  }
  Partial load(const Message& message) const override {
    if constexpr (!silent && !ordered) return own(new Result(unpack<Result>(message)));
    return nullptr;
  }

  std::size_t lanes() const override {
    if constexpr (ordered) return task_.lanes();
    return 0;
  }
  std::uint64_t weigh(const Partial& partial) const override {
    if constexpr (ordered) return T::weigh(value(partial));
    return 0;
  }
  void deliver(std::size_t lane, const Partial& partial) override {
    if constexpr (ordered) task_.deliver(lane, value(partial));
  }
  void close(std::size_t lane) override {
    if constexpr (ordered) task_.close(lane);
  }
  Message report() override {
    if constexpr (ordered) return pack(task_.report());
    return {};
  }

  static auto& value(const Partial& partial) { return *static_cast<Result*>(partial.get()); }

 private:
  template <class Owned>
  static Partial own(Owned* result) {
    return make_partial(result, [](void* owned) { delete static_cast<Owned*>(owned); });
  }

  T task_;
};

/// Maps item i on placement[i], and returns the results reduced, or in a vector. With no items, that is Result{}.
template <TaskStruct T>
[[gnu::noinline]] typename TaskOf<T>::Result run(Job& job, T task, std::span<const NodeId> placement) {
  static_cast<void>(TaskOf<T>::registered);
  const Message fields = pack(task);
  const Partial result = job.map_reduce(T::name, fields, TaskOf<T>(std::move(task)), placement);
  if constexpr (!TaskOf<T>::silent) {
    return result ? std::move(TaskOf<T>::value(result)) : typename TaskOf<T>::Result{};
  }
}

/// Maps item 0 on one node, and returns its result.
template <TaskStruct T>
auto run_on(Job& job, NodeId node, T task) {
  if constexpr (TaskOf<T>::collects) {
    return std::move(run(job, std::move(task), {&node, 1}).front());
  } else {
    return run(job, std::move(task), {&node, 1});
  }
}

/// Runs each task over all `items` on its node, and returns their reports.
template <TaskStruct T>
auto run_ordered(Job& job, const std::vector<std::pair<NodeId, T>>& tasks, std::size_t items) {
  static_cast<void>(TaskOf<T>::registered);
  std::vector<std::pair<NodeId, Message>> packed;
  for (const auto& [node, task] : tasks) packed.emplace_back(node, pack(task));
  using Reported = decltype(std::declval<T&>().report());
  std::vector<Reported> reports;
  for (const Message& report : job.ordered_map(T::name, packed, items)) reports.push_back(unpack<Reported>(report));
  return reports;
}

}  // namespace cleave::core
