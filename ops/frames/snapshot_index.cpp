#include "ops/frames/snapshot_index.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "mrtask/store/stored_frame.h"

namespace cleave::core {
namespace {

constexpr StoredFormat index_format{"snapshot", 1};

std::uint64_t checksum_in(const Json& entry) {
  const auto text = entry.at("checksum").get<std::string>();
  return stored_hex(text.substr(text.find(':') + 1));
}

SnapshotIndex::StoredFrame parse_frame(const Json& stored, const std::vector<SnapshotIndex::DataFile>& files) {
  SnapshotIndex::StoredFrame frame{frame_of_columns(stored)};
  for (const Json& chunk : stored.at("chunks")) {
    StoredBlock& block = frame.blocks.emplace_back();
    chunk.at("part").get_to(block.file);
    chunk.at("offset").get_to(block.offset);
    chunk.at("bytes").get_to(block.bytes);
    block.checksum = checksum_in(chunk);
    require_stored(block.file < files.size());
    const std::uint64_t size = files[block.file].written.bytes;
    require_stored(block.offset <= size && block.bytes <= size - block.offset);
    frame.info.layout.add_chunk(chunk.at("rows").get<std::uint64_t>());
  }
  return frame;
}

}  // namespace

SnapshotIndex SnapshotIndex::parse(std::string_view text, const std::string& file) {
  SnapshotIndex index;
  index_format.read(text, file, [&](const Json& content) {
    for (const Json& part : content.at("parts")) {
      DataFile& data = index.files.emplace_back();
      part.at("file").get_to(data.name);
      part.at("bytes").get_to(data.written.bytes);
      data.written.checksum = checksum_in(part);
      require_stored(data.name.find('/') == std::string::npos);
    }
    for (const Json& frame : content.at("frames"))
      require_stored(index.frames.emplace(frame.at("name").get<std::string>(), parse_frame(frame, index.files)).second);
  });
  return index;
}

std::string SnapshotIndex::text() const {
  Json listed = Json::array();
  for (const auto& [name, frame] : frames) {
    Json chunks = Json::array();
    for (const StoredBlock& block : frame.blocks) {
      chunks.push_back({{"rows", frame.info.layout.rows_in(chunks.size())},
                        {"part", block.file},
                        {"offset", block.offset},
                        {"bytes", block.bytes},
                        {"checksum", checksum_text(block.checksum)}});
    }
    Json entry{{"name", name}};
    entry.update(columns_json(frame.info));
    entry["chunks"] = std::move(chunks);
    listed.push_back(std::move(entry));
  }
  // Files are listed as a manifest lists its parts, so that a later snapshot removes them by the same rules.
  Json parts = Json::array();
  for (const auto& [name, written] : files)
    parts.push_back({{"file", name}, {"bytes", written.bytes}, {"checksum", checksum_text(written.checksum)}});
  return index_format.write({{"frames", std::move(listed)}, {"parts", std::move(parts)}});
}

}  // namespace cleave::core
