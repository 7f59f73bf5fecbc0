#pragma once

#include "base/message.h"
#include "mrtask/runtime/work.h"

namespace cleave::core {

/// A task's result for some items, of a type that only the task knows.
using Partial = std::shared_ptr<void>;
Partial make_partial(void* result, void (*destroy)(void*));

/// A task as the runtime sees it. mrtask/runtime/task.h makes one from a plain struct, and describes each step.
class ErasedTask {
 public:
  virtual ~ErasedTask() = default;

  virtual void setup(Work& work) = 0;
  virtual void teardown() {}
  virtual std::vector<Need> needs(std::size_t item) const = 0;
  virtual Partial map(Work& work, std::size_t item, Block inputs) const = 0;

  virtual void reduce(Partial& left, Partial right) const = 0;
  virtual Message save(const Partial& partial) const = 0;
  virtual Partial load(const Message& message) const = 0;

  /// Only an ordered map has lanes.
  virtual std::size_t lanes() const { return 0; }
  virtual std::uint64_t weigh(const Partial& /*partial*/) const { return 0; }
  virtual void deliver(std::size_t /*lane*/, const Partial& /*partial*/) {}
  virtual void close(std::size_t /*lane*/) {}
  virtual Message report() { return {}; }
};

using TaskMaker = std::unique_ptr<ErasedTask> (*)(const Message& fields);

/// For static initialisers. Returns true.
bool register_task(std::string_view name, TaskMaker maker) noexcept;
std::unique_ptr<ErasedTask> make_task(const std::string& name, const Message& fields);

}  // namespace cleave::core
