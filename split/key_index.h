#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/key_table.h"
#include "mrtask/job.h"
#include "split/keys.h"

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

/// The distinct keys of some columns, numbered in the order of their first rows, which no type or format changes.
/// The driver holds the keys. The nodes hold, for each row, the number that its key has within its run.
struct KeyIndex {
  static KeyIndex build(Job& job, const KeyFrame& keys);

  std::size_t size() const { return sizes.size(); }
  /// The text of each column of a key; nothing for null.
  std::vector<std::optional<std::string>> texts_of(std::uint32_t id) const;
  /// Such as "Adelie, (null)".
  std::string label_of(std::uint32_t id) const;
  /// A frame in which each row has the number that `by_key` gives its key.
  FrameInfo translate(Job& job, std::span<const std::uint32_t> by_key) const;

  struct RunKeys {
    /// For each of the run's own numbers: the key's number among all, and its rows in the run.
    Array<std::uint32_t> ids;
    Buffer counts;
  };

  Schema schema;
  Keep keep = Keep::while_room;
  KeyTable table;
  /// The rows of each key.
  Array<std::uint64_t> sizes;
  FrameInfo run_ids;
  std::vector<Run> runs;
  std::vector<RunKeys> run_keys;
};

}  // namespace cleave::core
