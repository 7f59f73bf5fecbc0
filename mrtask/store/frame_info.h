#pragma once

#include <set>

#include "base/message.h"
#include "frame/layout.h"
#include "frame/schema.h"
#include "mrtask/store/block_store.h"

namespace cleave::core {

/// Where a frame's chunks are. Each chunk is a block of `set`, with one section for each column.
struct FrameInfo {
  SetId set = 0;
  Schema schema{};
  Layout layout{};
  /// For each chunk: its block's number, the node that works on it, and the nodes that keep copies.
  std::vector<std::uint64_t> blocks{};
  std::vector<NodeId> homes{};
  std::vector<std::vector<NodeId>> copies{};
  /// Metadata of the format that it was loaded from, to be written back when it is saved.
  std::string format_notes{};

  void add_chunk(std::uint64_t rows, std::uint64_t block, NodeId home);
  /// Describes new columns for the same rows: same layout and nodes, with chunk i as block i of `new_set`.
  FrameInfo beside(SetId new_set, Schema new_schema) const;

  /// The home comes first.
  std::vector<NodeId> holders_of(std::size_t chunk) const;
  std::set<NodeId> holders() const;

  /// All columns of a chunk.
  Need need(std::size_t chunk) const;
  std::vector<Need> needs(std::size_t chunk, std::span<const std::uint32_t> columns) const;

  CLEAVE_SERIALIZABLE;
};

/// Gives each node an equal, contiguous run of `count` items.
std::vector<NodeId> spread(std::size_t count, std::span<const NodeId> nodes);

}  // namespace cleave::core
