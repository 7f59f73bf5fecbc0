#pragma once

#include "io/output/output_file.h"
#include "io/output/output_folder.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

/// A job's new files, as its driver sees them. One node stages and publishes them, and removes them if the job
/// ends first. Paths are as the user wrote them. With `sync`, what was published outlasts a power cut.
class Output {
 public:
  /// Parts in a folder, with a manifest. An empty `manifest` means the folder's own.
  static Output folder(Job& job, NodeId node, const std::string& path, const std::string& manifest, bool force,
                       std::vector<std::string> inputs, bool sync = false);
  /// The single file `path`. It may also be "-", a device or a pipe, which are written as they are.
  static Output file(Job& job, NodeId node, const std::string& path, bool force, std::vector<std::string> inputs,
                     bool sync = false);

  /// The single tree `path`, which ends in a slash.
  static Output tree(Job& job, NodeId node, const std::string& path, std::vector<std::string> inputs, bool sync);

  /// Throws unless files of these names, relative to the folder, may be written.
  void check(const std::vector<std::string>& files) const;
  /// Where to write a file that is to get this name.
  Destination add(const std::string& file);
  /// Adds a file and writes it at once.
  Written add(const std::string& file, const Block& bytes);
  void publish(const std::string& manifest = {}, OldResult old_result = OldResult::goes_first) const;

 private:
  Output(Job& job, NodeId node) : job_(job), node_(node), state_(job.new_set()) {}

  Job& job_;
  NodeId node_;
  SetId state_;
  OutputTarget target_;
  std::string staging_;
  std::optional<Destination> direct_;
  std::vector<std::string> files_;
};

}  // namespace cleave::core
