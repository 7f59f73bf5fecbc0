#pragma once

#include "mrtask/runtime/job.h"
#include "mrtask/store/frame_info.h"
#include "split/assignment.h"

namespace cleave::core {

/// Consecutive chunks on one node. One thread numbers their keys, in a table that is local to the run.
struct Run {
  Range chunks;
  NodeId node = 0;
};

/// About one run for each thread. No result depends on where the runs are cut. By default a node has only a few, since
/// their tables of keys must be merged.
std::vector<Run> runs_of(const Job& job, const FrameInfo& frame, std::size_t most_runs_on_a_node = 8);
std::vector<NodeId> nodes_of(std::span<const Run> runs);

/// Rows in classes, such as strata or groups. Classes are numbered in the order of their first rows, which no type or
/// format changes. The nodes hold each row's class as a number that is local to its run (`run_ids`). The driver holds
/// the classes' sizes, and each run's map from local to global numbers (`run_classes`).
struct RowClasses {
  std::size_t size() const { return sizes.size(); }
  /// Tables that turn each row's entry of `run_ids` into by_class[the row's class].
  Renumbering renumbering(const Job& job, std::span<const std::uint32_t> by_class) const;
  /// A frame of those numbers.
  FrameInfo translate(Job& job, std::span<const std::uint32_t> by_class) const;
  /// A frame in which each row has its class's number.
  FrameInfo numbers(Job& job) const;
  /// For each local number of a run: its global number, and its rows in the run as a 64-bit count.
  struct RunClasses {
    Array<std::uint32_t> ids;
    Buffer counts;
  };

  Keep keep = Keep::while_room;
  FrameInfo run_ids{};
  std::vector<Run> runs{};
  std::vector<RunClasses> run_classes{};
  /// The rows of each class.
  Array<std::uint64_t> sizes{};
};

}  // namespace cleave::core
