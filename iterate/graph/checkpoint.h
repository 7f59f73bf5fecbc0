#pragma once

// A checkpoint is a file for each shard and then one, `checkpoint`, that names their superstep. docs/graphs.md
// describes them. Nodes read and write the folder themselves.

#include "iterate/graph/shards.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

/// What the driver knows between two supersteps.
struct Progress {
  StepState step{};
  /// The program's serialised fields, as master() left them.
  std::string fields{};

  void serialize(auto& archive) { archive(step, fields); }
};

struct Checkpoints {
  /// Absolute.
  std::string folder;
  /// Of the program, its options and the graph.
  std::uint64_t fingerprint = 0;

  /// Replaces the last one, once the new one is whole.
  void save(Job& job, const Shards& shards, SetId batches, const Progress& progress) const;
  /// If there is one: replaces the shards, and leaves what each is to receive as its block of `inboxes`. Throws if it
  /// is damaged, or is another job's.
  std::optional<Progress> restore(Job& job, const Shards& shards, SetId inboxes) const;

  void serialize(auto& archive) { archive(folder, fingerprint); }
};

}  // namespace cleave::core
