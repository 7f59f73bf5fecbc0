#pragma once

#include "mrtask/cluster/protocol.h"
#include "mrtask/runtime/completer.h"
#include "mrtask/runtime/erased_task.h"
#include "mrtask/runtime/executor.h"
#include "net/messenger.h"

namespace cleave::core {

/// One task on one node.
struct TaskRun {
  Executor& executor;
  Messenger& messenger;
  const BlockStore& store;
  std::shared_ptr<Work> work;
  std::unique_ptr<ErasedTask> task;
};

/// Called on a worker. Fetches what the item needs without holding the thread, maps it, and calls `done` on a worker.
/// If the tree of `completer` has failed, or fails on this item, `done` is called all the same, with no result.
void map_item(const std::shared_ptr<TaskRun>& run, const Completer::Ptr& completer, std::size_t item,
              std::function<void(Partial)> done);

/// How a run ends: with its results, or with its first failure.
using RunDone = std::function<void(std::vector<Message> results, std::exception_ptr failure)>;

/// Maps the items of each range and reduces them by halves, to one result for each range.
void start_map_reduce(const std::shared_ptr<TaskRun>& run, const std::vector<Range>& ranges, RunDone done);

/// Maps items in order, within a window of bytes, and delivers them to the task's lanes. The result is its report.
void start_ordered_map(const std::shared_ptr<TaskRun>& run, std::size_t items, RunDone done);

}  // namespace cleave::core
