#include "io/output/output.h"

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "io/output/output_folder.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

using FolderSlot = std::optional<OutputFolder>;

struct OpenFolder {
  static constexpr std::string_view name = "io.open_output";
  SetId state = 0;
  OutputTarget target;

  /// The staging folder, or nothing for a device or a pipe.
  std::string map(Work& work, std::size_t /*item*/, const Block& /*inputs*/) const {
    const std::string& file = target.file;
    std::error_code ignored;
    if (!file.empty() && fs::is_other(fs::path(target.folder) / file, ignored)) return {};
    OutputFolder& folder = work.state<FolderSlot>(state)->emplace(target);
    if (!file.empty()) folder.check({&file, 1});
    return folder.staging();
  }
  void serialize(auto& archive) { archive(state, target); }
};

struct FinishFolder {
  static constexpr std::string_view name = "io.finish_output";
  SetId state = 0;
  std::vector<std::string> files;
  /// Without one, the files are only checked.
  std::optional<std::string> manifest;

  void map(Work& work, std::size_t /*item*/, const Block& /*inputs*/) const {
    FolderSlot& folder = *work.state<FolderSlot>(state);
    if (!folder) throw Error(Failure::node_lost, "a node gave up the job before its files were published");
    manifest ? folder->publish(files, *manifest) : folder->check(files);
  }
  void serialize(auto& archive) { archive(state, files, manifest); }
};

struct WriteBytes {
  static constexpr std::string_view name = "io.write_bytes";
  Destination destination;
  Block bytes;

  Written map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    OutputFile file(destination, 1);
    for (const Buffer& piece : bytes) file.write(piece.view());
    return file.finish();
  }
  void serialize(auto& archive) { archive(destination, bytes); }
};

fs::path whole_path(const fs::path& path) {
  const fs::path whole = fs::current_path() / path;
  return whole.has_filename() ? whole : whole.parent_path();
}

}  // namespace

Output Output::folder(Job& job, NodeId node, const std::string& path, const std::string& manifest, bool force,
                      std::vector<std::string> inputs) {
  Output output(job, node);
  output.name_ = path;
  const fs::path folder = whole_path(path);
  const OutputTarget target{folder, path, manifest.empty() ? folder / manifest_name : whole_path(manifest), force,
                            std::move(inputs)};
  output.staging_ = run_on(job, node, OpenFolder{output.state_, target});
  return output;
}

Output Output::file(Job& job, NodeId node, const std::string& path, bool force, std::vector<std::string> inputs) {
  Output output(job, node);
  if (path == "-") {
    job.forbid_restart();
    output.direct_ = {"-", "standard output"};
    return output;
  }
  if (!fs::path(path).has_filename()) fail_usage(printable(path), " names a folder, but a file is to be written");
  output.name_ = fs::path(path).parent_path();
  const OutputTarget target{whole_path(output.name_), output.name_, {}, force, std::move(inputs),
                            fs::path(path).filename()};
  output.staging_ = run_on(job, node, OpenFolder{output.state_, target});
  if (output.staging_.empty()) {
    job.forbid_restart();
    output.direct_ = {whole_path(path), path};
  }
  return output;
}

void Output::check(const std::vector<std::string>& files) const {
  if (!direct_) run_on(job_, node_, FinishFolder{state_, files, std::nullopt});
}

Destination Output::add(const std::string& file) {
  if (direct_) return *direct_;
  files_.push_back(file);
  return {cat(staging_, "/", files_.size() - 1), fs::path(name_) / file};
}

Written Output::add(const std::string& file, const Block& bytes) {
  return direct_ ? Written{} : run_on(job_, node_, WriteBytes{add(file), bytes});
}

void Output::publish(const std::string& manifest) const {
  if (!direct_) job_.conclude([&] { run_on(job_, node_, FinishFolder{state_, files_, manifest}); });
}

}  // namespace cleave::core
