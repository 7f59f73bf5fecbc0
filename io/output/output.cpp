#include "io/output/output.h"

#include "base/text.h"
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
    if (!file.empty() && stat_file(fs::path(target.folder) / file).kind == FileInfo::stream) return {};
    OutputFolder& folder = work.state<FolderSlot>(state)->emplace(target);
    if (!file.empty()) folder.check({&file, 1});
    return folder.staging();
  }
};

struct FinishFolder {
  static constexpr std::string_view name = "io.finish_output";
  SetId state = 0;
  std::vector<std::string> files;
  /// Without one, the files are only checked.
  std::optional<std::string> manifest;
  OldResult old_result = OldResult::goes_first;

  std::vector<std::string> map(Work& work, std::size_t /*item*/, const Block& /*inputs*/) const {
    FolderSlot& folder = *work.state<FolderSlot>(state);
    if (!folder) throw Error(Failure::node_lost, "a node gave up the job before its files were published");
    if (manifest) return folder->publish(files, *manifest, old_result);
    folder->check(files);
    return {};
  }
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
};

fs::path whole_path(const fs::path& path) {
  if (is_web_address(path.native()))
    fail_usage("cannot write ", printable(without_secrets(path.native())), ": http:// and https:// are only read");
  const fs::path whole = absolute_path(path);
  return whole.has_filename() ? whole : whole.parent_path();
}

}  // namespace

Output Output::folder(Job& job, NodeId node, const std::string& path, const std::string& manifest, bool force,
                      std::vector<std::string> inputs, bool sync) {
  Output output(job, node);
  const fs::path folder = whole_path(path);
  output.target_ = {folder, path, manifest.empty() ? folder / manifest_name : whole_path(manifest), force,
                    std::move(inputs)};
  output.target_.sync = sync;
  output.staging_ = run_on(job, node, OpenFolder{output.state_, output.target_});
  return output;
}

Output Output::file(Job& job, NodeId node, const std::string& path, bool force, std::vector<std::string> inputs,
                    bool sync) {
  Output output(job, node);
  if (path == "-") {
    job.forbid_restart();
    output.direct_ = {"-", "standard output"};
    return output;
  }
  if (!fs::path(path).has_filename()) fail_usage(printable(path), " names a folder, but a file is to be written");
  const fs::path whole = whole_path(path);
  output.target_ = {whole.parent_path(), fs::path(path).parent_path(), {}, force,
                    std::move(inputs),   fs::path(path).filename()};
  output.target_.sync = sync;
  output.staging_ = run_on(job, node, OpenFolder{output.state_, output.target_});
  if (output.staging_.empty()) {
    job.forbid_restart();
    output.direct_ = {whole, path};
  }
  return output;
}

Output Output::tree(Job& job, NodeId node, const std::string& path, std::vector<std::string> inputs, bool sync) {
  Output output(job, node);
  const fs::path own = fs::path(path).parent_path();
  if (own.filename().empty() || own.filename() == "." || own.filename() == "..")
    fail_usage(option("output"), " must name a new folder, not ", printable(path));
  output.target_ = {
      whole_path(own).parent_path(), own.parent_path(), {}, false, std::move(inputs), own.filename() / ""};
  output.target_.sync = sync;
  output.staging_ = run_on(job, node, OpenFolder{output.state_, output.target_});
  return output;
}

void Output::check(const std::vector<std::string>& files) const {
  if (!direct_) run_on(job_, node_, FinishFolder{state_, files, std::nullopt});
}

Destination Output::add(const std::string& file) {
  if (direct_) return *direct_;
  CLEAVE_ASSERT(!staging_.empty());
  files_.push_back(file);
  return target_.destination(file, staging_, files_.size() - 1);
}

Written Output::add(const std::string& file, const Block& bytes) {
  return direct_ ? Written{} : run_on(job_, node_, WriteBytes{add(file), bytes});
}

void Output::publish(const std::string& manifest, OldResult old_result) const {
  if (direct_) return;
  std::vector<std::string> kept;
  job_.conclude([&] { kept = run_on(job_, node_, FinishFolder{state_, files_, manifest, old_result}); });
  if (kept.empty()) return;
  job_.observer().warn(cat("kept ", kept.front(),
                           kept.size() > 1 ? cat(" and ", count_of(kept.size() - 1, "more file")) : "",
                           ", which the old result lists, since no checksum shows that cleave wrote it"));
}

}  // namespace cleave::core
