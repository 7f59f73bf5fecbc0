#include "ops/frames/snapshot.h"

#include "base/hash.h"
#include "base/text.h"
#include "frame/stored_block.h"
#include "io/output/output.h"
#include "mrtask/runtime/task.h"
#include "mrtask/store/catalog.h"
#include "ops/frames/snapshot_index.h"
#include "ops/table/result_table.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

/// Few enough for all threads to get a file, and for a client to hold those of the files that it is writing.
constexpr std::size_t blocks_in_a_file = 16;

/// Item i writes blocks[i], which are on one node, end to end.
struct WriteBlocks {
  static constexpr std::string_view name = "snapshot.write";

  std::vector<Destination> destinations{};
  std::vector<std::vector<Need>> blocks{};

  struct Report {
    Written file;
    std::vector<StoredBlock> blocks;
  };

  void setup(Work& /*work*/) const {
    const std::string staging = fs::path(destinations.front().draft).parent_path();
    if (file_system_of(staging).is_local() && stat_file(staging).kind != FileInfo::folder) {
      fail("not every node sees the folder of ", printable(destinations.front().name),
           "; write to a file system that they share, or add ", flag("download"));
    }
  }
  std::vector<Need> needs(std::size_t item) const { return blocks[item]; }
  Report map(Work& work, std::size_t item, const Block& inputs) const {
    OutputFile file(destinations[item], 1);
    Report report;
    std::span<const Buffer> rest = inputs;
    std::uint64_t offset = 0;
    for (const Need& block : blocks[item]) {
      work.throw_if_cancelled();
      const Array<char> stored = store_block(rest.first(block.count));
      rest = rest.subspan(block.count);
      file.write(view_of(stored));
      report.blocks.push_back({item, offset, stored.size(), hash_bytes(view_of(stored))});
      offset += stored.size();
    }
    report.file = file.finish();
    return report;
  }
};

struct ReadIndex {
  static constexpr std::string_view name = "snapshot.read_index";

  std::string folder;
  std::string shown;

  std::string map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    const std::string path = fs::path(folder) / snapshot_index_name;
    if (stat_file(path).kind == FileInfo::file) return read_file(path);
    fail("there is no snapshot in ", printable(shown), ": ",
         stat_file(folder).kind == FileInfo::folder ? cat("it has no ", snapshot_index_name) : "it is not a folder");
  }
};

struct ReadBlocks {
  static constexpr std::string_view name = "snapshot.read";

  struct Wanted {
    StoredBlock stored;
    std::uint64_t frame = 0;
    std::uint64_t chunk = 0;
  };

  std::string folder;
  std::string shown;
  std::vector<SnapshotIndex::DataFile> files;
  Keep keep = Keep::in_memory;
  std::vector<FrameInfo> frames{};
  std::vector<Wanted> blocks{};

  void setup(Work& /*work*/) const {
    if (file_system_of(folder).is_local() && stat_file(folder).kind != FileInfo::folder)
      fail("not every node sees ", printable(shown), "; copy it to them, or add ", flag("upload"));
  }
  void map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const auto& [stored, frame_number, chunk] = blocks[item];
    const FrameInfo& frame = frames[frame_number];
    const SnapshotIndex::DataFile& listed = files[stored.file];
    const std::string file_name = fs::path(shown) / listed.name;
    const auto file = file_system_of(folder).open(fs::path(folder) / listed.name, file_name);
    if (const std::uint64_t size = file->stamp().size; size != listed.written.bytes) {
      fail(printable(file_name), " is damaged: it has ", count_of(size, "byte"), ", but the snapshot wrote ",
           with_commas(listed.written.bytes));
    }
    Array<char> bytes(stored.bytes);
    bytes.resize(file->read_at(stored.offset, bytes));
    const bool is_whole = hash_bytes(view_of(bytes)) == stored.checksum;
    auto block =
        is_whole ? load_block(Buffer(std::move(bytes)), frame.schema, frame.layout.rows_in(chunk)) : std::nullopt;
    if (!block) {
      fail(printable(file_name), " is damaged: the chunk at byte ", with_commas(stored.offset),
           " is not what the snapshot wrote");
    }
    work.put(frame.set, chunk, std::move(*block), keep);
  }
};

/// Writes the job's frames, which have these names, and gives the index of the new files.
SnapshotIndex write_blocks(Job& job, Output& output, const std::vector<std::string>& names, bool on_client) {
  // The files of an earlier snapshot stay until this one is whole, so these need other names.
  const std::string stem = hex_text(unique_number());
  SnapshotIndex index;
  WriteBlocks task;
  std::vector<NodeId> writers;
  std::map<NodeId, std::size_t> open_files;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const FrameInfo& frame = job.frame(i);
    auto& stored = index.frames.emplace(names[i], SnapshotIndex::StoredFrame{frame}).first->second;
    for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk) {
      const NodeId home = frame.homes[chunk];
      if (!open_files.contains(home) || task.blocks[open_files[home]].size() == blocks_in_a_file) {
        open_files[home] = index.files.size();
        index.files.push_back({cat(stem, "-", index.files.size(), ".chunks")});
        task.destinations.push_back(output.add(index.files.back().name));
        task.blocks.emplace_back();
        writers.push_back(on_client ? job.self() : home);
      }
      task.blocks[open_files[home]].push_back(frame.need(chunk));
      stored.blocks.push_back({.file = open_files[home]});
    }
  }
  job.stage("writing");
  const auto reports = run(job, std::move(task), writers);
  for (std::size_t file = 0; file < reports.size(); ++file) index.files[file].written = reports[file].file;
  std::vector<std::size_t> taken(reports.size());
  for (const std::string& name : names) {
    for (StoredBlock& block : index.frames.at(name).blocks) block = reports[block.file].blocks.at(taken[block.file]++);
  }
  return index;
}

/// Those that are asked for, or else all.
std::set<std::string> chosen_frames(const SnapshotIndex& index, const std::vector<std::string>& asked,
                                    const std::string& folder) {
  std::vector<std::string> all;
  for (const auto& [name, frame] : index.frames) all.push_back(name);
  for (const std::string& name : asked) {
    if (!index.frames.contains(name)) fail(printable(folder), " has no frame ", quote(name), choices_for(name, all));
  }
  const std::vector<std::string>& chosen = asked.empty() ? all : asked;
  std::ranges::for_each(chosen, check_frame_name);
  return {chosen.begin(), chosen.end()};
}

Json frames_json(std::span<const FrameHandle> frames) {
  Json listed = Json::array();
  for (const FrameHandle& frame : frames) listed.push_back(frame_json(frame.entry()));
  return listed;
}

void declare_place(OptionSet& options, std::string& folder, std::vector<std::string>& names) {
  options.operand("DIR", folder);
  options.operands("[FRAME...]", names);
  options.finally([&folder] {
    if (folder.empty() || folder == "-") fail_usage("a snapshot is a folder, and ", quote(folder), " names none");
  });
}

}  // namespace

void SnapshotRequest::declare(OptionSet& options) {
  declare_place(options, folder_, names_);
  options.section("Writing");
  options.flag("force", force_, "replace an earlier snapshot");
  options.section("Files that the nodes do not see");
  options.flag("download", on_client_, "this process writes the files");
}

Json SnapshotRequest::run(const Context& context) {
  if (names_.empty()) {
    for (const FrameEntry& frame : list_frames(*context.node())) names_.push_back(frame.name);
  }
  std::map<std::string, FrameHandle> frames;
  for (const std::string& name : names_) frames.emplace(name, FrameHandle::open(context.node(), name));
  return write(context, frames);
}

Json SnapshotRequest::write(const Context& context, const std::map<std::string, FrameHandle>& frames) const {
  if (frames.empty()) fail("there are no frames for a snapshot; make one with: load NAME FILE");
  std::vector<std::string> names;
  std::vector<FrameHandle> handles;
  for (const auto& [name, handle] : frames) {
    check_frame_name(name);
    names.push_back(name);
    handles.push_back(handle);
  }
  std::uint64_t bytes = 0;
  run_job(context.node(), context.observer, "snapshot " + folder_, handles, [&](Job& job) {
    Output output = Output::folder(job, on_client_ ? job.self() : job.nodes().front(), folder_,
                                   fs::path(folder_) / snapshot_index_name, force_, {}, true);
    const SnapshotIndex index = write_blocks(job, output, names, on_client_);
    output.publish(index.text(), OldResult::goes_last);
    for (const SnapshotIndex::DataFile& file : index.files) bytes += file.written.bytes;
  });
  return {{"snapshot", folder_}, {"bytes", bytes}, {"frames", frames_json(handles)}};
}

void RestoreRequest::declare(OptionSet& options) {
  declare_place(options, folder_, names_);
  options.section("Writing");
  options.flag("force", force_, "replace frames of the same names");
  options.section("Files that the nodes do not see");
  options.flag("upload", on_client_, "this process reads the files");
}

Json RestoreRequest::run(const Context& context) { return {{"frames", frames_json(restore(context))}}; }

std::vector<FrameHandle> RestoreRequest::restore(const Context& context) const {
  const std::string folder = absolute_path(folder_);
  std::vector<FrameHandle> restored;
  run_job(context.node(), context.observer, "restore " + folder_, {}, [&](Job& job) {
    std::vector<NodeId> readers = on_client_ ? std::vector{job.self()} : job.nodes();
    const std::string text = run_on(job, readers.front(), ReadIndex{folder, folder_});
    const SnapshotIndex index = SnapshotIndex::parse(text, fs::path(folder_) / snapshot_index_name);
    const std::set<std::string> names = chosen_frames(index, names_, folder_);
    for (const FrameEntry& frame : list_frames(*context.node())) {
      if (!force_ && names.contains(frame.name)) fail_taken(frame.name);
    }

    // What a client reads only passes through it, on disk if need be.
    const bool stays = std::ranges::count(job.nodes(), readers.front()) > 0 && readers.size() == job.nodes().size();
    ReadBlocks task{folder, folder_, index.files, stays ? Keep::in_memory : Keep::while_room};
    std::vector<NewFrame> frames;
    std::vector<NodeId> placement;
    for (const std::string& name : names) {
      const auto& [stored, blocks] = index.frames.at(name);
      FrameInfo frame = stored;
      frame.set = job.new_set();
      frame.homes = spread(blocks.size(), readers);
      for (std::size_t chunk = 0; chunk < blocks.size(); ++chunk) {
        frame.blocks.push_back(chunk);
        task.blocks.push_back({blocks[chunk], frames.size(), chunk});
        placement.push_back(frame.homes[chunk]);
      }
      task.frames.push_back(frame);
      frames.push_back({name, std::move(frame)});
      // Otherwise all frames of one chunk would go to the first node.
      std::ranges::rotate(readers, readers.begin() + 1);
    }
    job.stage("reading");
    core::run(job, std::move(task), placement);
    restored = job.commit(std::move(frames), force_);
  });
  return restored;
}

std::unique_ptr<Request> snapshot_request() { return std::make_unique<SnapshotRequest>(); }
std::unique_ptr<Request> restore_request() { return std::make_unique<RestoreRequest>(); }

}  // namespace cleave::core
