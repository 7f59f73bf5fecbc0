#pragma once

// Starts iterative jobs: docs/supersteps.md and docs/parameter-server.md are the guides.
//
// These calls are thread-safe and return at once, but a task must not make them. They throw an Error for wrong
// options. A job's get() waits, can be called once, and throws the job's Error.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cleave/cluster.h"
#include "cleave/key_ranges.h"
#include "cleave/options.h"
#include "cleave/vertex_program.h"
#include "cleave/worker_logic.h"

namespace cleave {

/// The first two columns of `edges` are source and target, and the first of `vertices` is the id. An edge's ends are
/// vertices whether they are listed or not.
struct Graph {
  Frame edges;
  std::optional<Frame> vertices{};
};

/// The rows that the workers read, and how the parameters are spread: by these ranges, or else by hash.
struct Records {
  Frame frame;
  std::optional<KeyRanges> ranges{};
};

namespace core {

std::shared_ptr<Submission> submit_program(const UserTaskCall& call, const Graph& graph,
                                           const std::vector<Option>& options);
std::shared_ptr<Submission> submit_logic(const UserTaskCall& call, const cleave::Records& records,
                                         const std::vector<Option>& options);

/// What result_of() points to for both.
struct Iterated {
  std::uint64_t rounds = 0;
  std::string fields;
};

}  // namespace core

template <class Program>
class GraphJob : public Running {
 public:
  struct Result {
    /// The column "vertex" and then the program's outputs, in the order of the ids.
    Frame vertices;
    /// As its master() left it.
    Program program;
    std::uint64_t supersteps;
  };

  using Running::Running;

  Result get() {
    const auto end = std::static_pointer_cast<core::Iterated>(core::result_of(submission()));
    return {core::frame_of(submission(), 0), core::from_bytes<Program>(end->fields), end->rounds};
  }
};

class WorkersJob : public Running {
 public:
  struct Result {
    /// The column "key" and then the server's outputs, in the order of the keys.
    Frame model;
    /// What the workers gave to output(), worker by worker.
    Frame output;
    std::uint64_t rounds;
  };

  using Running::Running;

  Result get() {
    const auto end = std::static_pointer_cast<core::Iterated>(core::result_of(submission()));
    return {core::frame_of(submission(), 0), core::frame_of(submission(), 1), end->rounds};
  }
};

/// Takes the options "undirected", "shards", "checkpoint" and "checkpoint-every".
template <core::Computes Program>
GraphJob<Program> start_supersteps(const Program& program, const Graph& graph, const Setting auto&... settings) {
  return GraphJob<Program>(core::submit_program(core::call_of(program), graph, core::options_of(settings...)));
}

/// Takes the options "shards", "epochs", "batch", "pull-limit" and "at-limit".
template <core::TakesRecords Logic>
WorkersJob start_workers(const Logic& logic, const Records& records, const Setting auto&... settings) {
  return WorkersJob(core::submit_logic(core::call_of(logic), records, core::options_of(settings...)));
}

}  // namespace cleave
