#pragma once

#include "io/file_system.h"
#include "mrtask/runtime/job.h"
#include "net/call.h"

namespace cleave::core {

/// The size and the checksum of each file or tree, or nothing where there is none. Paths are absolute. A tree is not
/// read if its stamps give the checksum that is `expected` of it.
std::vector<std::optional<Written>> measure_files(Job& job, const std::vector<std::string>& paths,
                                                  std::span<const NodeId> readers,
                                                  const std::vector<std::string>& expected = {});

/// The text of a folder's manifest, if it has one.
std::optional<std::string> read_manifest(Job& job, NodeId reader, const std::string& path);

}  // namespace cleave::core
