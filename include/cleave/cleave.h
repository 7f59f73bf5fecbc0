#pragma once

// All of cleave's C++ API. docs/cpp.md is its guide. Nothing in cleave::core is for users.
//
// These calls are thread-safe and wait for their job, so a task must not make them. They throw cleave::Error, and
// then leave no new frame and no new file.

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "cleave/cluster.h"
#include "cleave/error.h"
#include "cleave/frame.h"
#include "cleave/iterate.h"
#include "cleave/key_ranges.h"
#include "cleave/options.h"
#include "cleave/rows.h"
#include "cleave/task.h"

struct ArrowArrayStream;

namespace cleave {

/// Reads files into a frame. It takes the reading options.
Frame load(const Cluster& cluster, const std::vector<std::string>& paths, const std::vector<Option>& options);
Frame load(const Cluster& cluster, const std::string& path, const Setting auto&... settings) {
  return load(cluster, std::vector{path}, core::options_of(settings...));
}

/// Cuts a frame into parts, and returns them in the order of their sizes. With the option "output" it writes them
/// as files instead, and returns none.
std::vector<Frame> split(const Frame& frame, const std::vector<Option>& options);
std::vector<Frame> split(const Frame& frame, const Setting auto&... settings) {
  return split(frame, core::options_of(settings...));
}

/// Likewise, by count, hash, value or range.
std::vector<Frame> partition(const Frame& frame, const std::vector<Option>& options);
std::vector<Frame> partition(const Frame& frame, const Setting auto&... settings) {
  return partition(frame, core::options_of(settings...));
}

/// Likewise, into the rows that are kept and the duplicates that are removed.
std::vector<Frame> dedupe(const Frame& frame, const std::vector<Option>& options);
std::vector<Frame> dedupe(const Frame& frame, const Setting auto&... settings) {
  return dedupe(frame, core::options_of(settings...));
}

/// Draws rows. `size` is a count or a share, such as "1000" or "10%".
Frame sample(const Frame& frame, const std::string& size, const std::vector<Option>& options);
Frame sample(const Frame& frame, const std::string& size, const Setting auto&... settings) {
  return sample(frame, size, core::options_of(settings...));
}

struct Audit {
  std::size_t findings = 0;
  /// What `cleave audit --json` prints.
  std::string json;
};

/// Checks parts for shared rows, and for what the options ask.
Audit audit(const std::vector<Frame>& parts, const std::vector<Option>& options);
Audit audit(const std::vector<Frame>& parts, const Setting auto&... settings) {
  return audit(parts, core::options_of(settings...));
}

/// Checks that the parts in `folder` are these files, divided as their manifest says. The report has the audit's form.
Audit verify(const Cluster& cluster, const std::string& folder, const std::vector<std::string>& inputs,
             const std::vector<Option>& options = {});

/// Reads a stream of the Arrow C interface to its end, and releases it.
Frame from_arrow(const Cluster& cluster, ArrowArrayStream* stream);
/// Fills in a stream, which the caller is to release. It keeps the frame alive until then.
void to_arrow(const Frame& frame, ArrowArrayStream* stream);

/// Writes a frame as one file, in the format that its extension names.
void save(const Frame& frame, const std::string& path, const std::vector<Option>& options);
void save(const Frame& frame, const std::string& path, const Setting auto&... settings) {
  save(frame, path, core::options_of(settings...));
}

/// Writes these frames to a folder, under these names, and returns once they are on the disk. It takes the option
/// "force".
void snapshot(const std::map<std::string, Frame>& frames, const std::string& folder,
              const std::vector<Option>& options = {});
/// Gives a cluster of any size all frames of a snapshot, or none. With "force", they replace frames of the same names.
std::map<std::string, Frame> restore(const Cluster& cluster, const std::string& folder,
                                     const std::vector<Option>& options = {});

}  // namespace cleave
