#pragma once

// All of cleave's C++ API. docs/cpp.md is its guide. Nothing in cleave::core is for users.
//
// These calls are thread-safe and wait for their job, so a task must not make them. They throw cleave::Error, and
// then leave no new frame and no new file.

#include <string>
#include <vector>

#include "cleave/cluster.h"
#include "cleave/error.h"
#include "cleave/frame.h"
#include "cleave/options.h"
#include "cleave/rows.h"
#include "cleave/task.h"

namespace cleave {

/// Reads files into a frame. It takes the reading options.
Frame load(const Cluster& cluster, const std::vector<std::string>& paths, const std::vector<Option>& options);
Frame load(const Cluster& cluster, const std::string& path, const Setting auto&... settings) {
  return load(cluster, std::vector{path}, core::options_of(settings...));
}

/// Cuts a frame into parts, and returns them in the order of their sizes.
std::vector<Frame> split(const Frame& frame, const std::vector<Option>& options);
std::vector<Frame> split(const Frame& frame, const Setting auto&... settings) {
  return split(frame, core::options_of(settings...));
}

/// Writes a frame as one file, in the format that its extension names.
void save(const Frame& frame, const std::string& path, const std::vector<Option>& options);
void save(const Frame& frame, const std::string& path, const Setting auto&... settings) {
  save(frame, path, core::options_of(settings...));
}

}  // namespace cleave
