#include "mrtask/store/frame_info.h"

#include <numeric>

#include "base/serialize.h"

namespace cleave::core {

void FrameInfo::add_chunk(std::uint64_t rows, std::uint64_t block, NodeId home) {
  CLEAVE_ASSERT(blocks.size() == layout.chunks() && homes.size() == layout.chunks());
  layout.add_chunk(rows);
  blocks.push_back(block);
  homes.push_back(home);
}

FrameInfo FrameInfo::beside(SetId new_set, Schema new_schema) const {
  FrameInfo other{.set = new_set, .schema = std::move(new_schema), .layout = layout, .blocks = blocks, .homes = homes};
  std::iota(other.blocks.begin(), other.blocks.end(), 0);
  return other;
}

std::vector<NodeId> FrameInfo::holders_of(std::size_t chunk) const {
  CLEAVE_ASSERT(chunk < homes.size() && (copies.empty() || copies.size() == homes.size()));
  std::vector<NodeId> nodes{homes[chunk]};
  if (!copies.empty()) nodes.insert(nodes.end(), copies[chunk].begin(), copies[chunk].end());
  return nodes;
}

std::set<NodeId> FrameInfo::holders() const {
  std::set<NodeId> nodes(homes.begin(), homes.end());
  for (const auto& others : copies) nodes.insert(others.begin(), others.end());
  return nodes;
}

Need FrameInfo::need(std::size_t chunk) const {
  return {homes[chunk], set, blocks[chunk], 0, static_cast<std::uint32_t>(schema.size())};
}

std::vector<Need> FrameInfo::needs(std::size_t chunk, std::span<const std::uint32_t> columns) const {
  std::vector<Need> runs;
  for (const std::uint32_t column : columns) {
    if (!runs.empty() && runs.back().first + runs.back().count == column) {
      ++runs.back().count;
    } else {
      runs.push_back({homes[chunk], set, blocks[chunk], column, 1});
    }
  }
  return runs;
}

std::vector<NodeId> spread(std::size_t count, std::span<const NodeId> nodes) {
  CLEAVE_ASSERT(count == 0 || !nodes.empty());
  std::vector<NodeId> placement(count);
  for (std::size_t item = 0; item < count; ++item) placement[item] = nodes[item * nodes.size() / count];
  return placement;
}

CLEAVE_SERIALIZE(FrameInfo, set, schema, layout, blocks, homes, copies, format_notes)

}  // namespace cleave::core
