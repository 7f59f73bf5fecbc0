#pragma once

#include "cleave/key_ranges.h"
#include "cleave/user_code.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

struct WorkersOptions {
  /// The workers, and the servers where there are no ranges. The result depends on it, and not on the nodes.
  std::uint64_t shards = 8;
  std::uint64_t epochs = 1;
  /// The records that a worker takes in one round.
  std::uint64_t batch = 1024;
  /// The most pulls that a worker has on their way. Further ones wait.
  std::uint64_t pull_limit = UINT64_MAX;
  /// A worker at that limit takes no more records.
  bool suspends = false;
  std::optional<KeyRanges> ranges{};
};

/// The sections of what a worker sends a server in one round. The answer is one section: the values that were pulled.
enum RequestSection : std::uint8_t { push_keys, push_values, pull_keys, request_sections };

struct WorkersResult {
  FrameInfo model;
  FrameInfo output;
  std::uint64_t rounds = 0;
};

/// Runs a worker's logic over the records, until all workers have closed, every pull is answered and every push
/// applied.
WorkersResult run_workers(Job& job, const UserTaskCall& call, const FrameInfo& records, const WorkersOptions& options);

}  // namespace cleave::core
