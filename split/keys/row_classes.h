#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mrtask/runtime/job.h"
#include "mrtask/store/frame_info.h"
#include "split/assignment.h"

namespace cleave::core {

/// Chunks that follow each other on one node. One thread works through them, with a table of their keys alone.
struct Run {
  Range chunks;
  NodeId node = 0;

  void serialize(auto& archive) { archive(chunks, node); }
};

/// About one run for each thread. No result depends on how they fall.
std::vector<Run> runs_of(const Job& job, const FrameInfo& frame);
std::vector<NodeId> nodes_of(std::span<const Run> runs);

/// Rows in classes, such as strata or groups, which are numbered in the order of their first rows: no type or format
/// changes that. The driver holds their sizes. The nodes hold, for each row, its class's number within its run.
struct RowClasses {
  std::size_t size() const { return sizes.size(); }
  /// What turns `run_ids` into the number that `by_class` gives each row's class.
  Renumbering renumbering(const Job& job, std::span<const std::uint32_t> by_class) const;
  /// A frame of those numbers.
  FrameInfo translate(Job& job, std::span<const std::uint32_t> by_class) const;
  /// A frame in which each row has its class's number.
  FrameInfo numbers(Job& job) const;
  /// For each of a run's own numbers: its number among all, and its rows as a 64-bit count.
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
