#pragma once

#include <map>

#include "io/file_system.h"
#include "mrtask/store/frame_info.h"

namespace cleave::core {

inline constexpr std::string_view snapshot_index_name = "_snapshot.json";

/// Where a block lies in a snapshot's files.
struct StoredBlock {
  std::uint64_t file = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;
};

/// What `_snapshot.json` says.
struct SnapshotIndex {
  struct DataFile {
    std::string name;
    Written written{};
  };
  struct StoredFrame {
    /// Only its columns and its layout count.
    FrameInfo info;
    std::vector<StoredBlock> blocks{};
  };

  /// Throws, naming `file`, unless the text is a sound index.
  static SnapshotIndex parse(std::string_view text, const std::string& file);
  std::string text() const;

  std::vector<DataFile> files;
  std::map<std::string, StoredFrame> frames;
};

}  // namespace cleave::core
