#pragma once

#include "io/file_system.h"
#include "mrtask/runtime/job.h"
#include "net/call.h"

namespace cleave::core {

/// The size and the checksum of each file, or nothing where there is none. Paths are absolute.
std::vector<std::optional<Written>> measure_files(Job& job, const std::vector<std::string>& paths,
                                                  std::span<const NodeId> readers);

/// The text of a folder's manifest, if it has one.
std::optional<std::string> read_manifest(Job& job, NodeId reader, const std::string& path);

}  // namespace cleave::core
