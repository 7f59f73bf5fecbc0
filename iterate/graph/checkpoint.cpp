#include "iterate/graph/checkpoint.h"

#include "base/hash.h"
#include "frame/chunk.h"
#include "io/file_system.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {

namespace {

constexpr std::string_view magic = "cleave checkpoint\n";
constexpr std::uint32_t checkpoint_version = 1;
constexpr std::string_view head_name = "checkpoint";
constexpr std::string_view shard_prefix = "checkpoint-";
constexpr std::string_view draft_prefix = "checkpoint-new-";

std::string shard_name(std::uint64_t superstep, std::size_t shard) { return cat(shard_prefix, superstep, "-", shard); }

/// A user's own file may have a name like a checkpoint's.
bool is_checkpoint_file(const std::string& path) {
  std::string start(magic.size(), 0);
  return stat_file(path).kind == FileInfo::file && file_system_of(path).open(path, path)->read_at(0, start) > 0 &&
         start == magic;
}

void save_file(const Checkpoints& own, std::string_view name, const std::function<void(Writer&)>& fill) {
  std::string bytes(magic);
  Writer out(bytes);
  out(checkpoint_version, own.fingerprint, std::string(name));
  fill(out);
  out(hash_bytes(bytes));
  const std::string path = cat(own.folder, "/", name);
  if (stat_file(path).is_taken() && !is_checkpoint_file(path))
    fail(printable(path), " is in the way: it is no checkpoint");
  // Older files are removed next, so this one must last.
  write_file({path, path, cat(own.folder, "/", draft_prefix, hex_text(unique_number())), true}, bytes);
}

void load_file(const Checkpoints& own, std::string_view name, const std::function<void(Reader&)>& take) {
  const std::string path = cat(own.folder, "/", name);
  const std::string bytes = read_file(path);
  const auto require = [&](bool whole) {
    if (!whole) fail(printable(path), " is damaged, or is no checkpoint; remove the folder to start afresh");
  };
  require(bytes.starts_with(magic) && bytes.size() >= magic.size() + 20);
  const std::string_view content(bytes.data(), bytes.size() - 8);
  Reader in(content.substr(magic.size()));
  std::uint32_t version = 0;
  std::uint64_t fingerprint = 0;
  in(version, fingerprint);
  if (version != checkpoint_version)
    fail(printable(path), " has format version ", version, ", but this cleave knows only up to ", checkpoint_version,
         "; upgrade it");
  require(hash_bytes(content) == load_unaligned<std::uint64_t>(content.end()));
  if (fingerprint != own.fingerprint)
    fail(printable(own.folder),
         " holds the checkpoint of another graph, program or options; remove it, or name another ",
         option("checkpoint"));
  std::string own_name;
  in(own_name);
  require(own_name == name);
  take(in);
}

struct SaveShards {
  static constexpr std::string_view name = "graph.save_shards";

  Checkpoints own;
  Shards shards;
  SetId batches = 0;
  std::uint64_t superstep = 0;

  std::vector<Need> needs(std::size_t shard) const { return shards.batches(batches, shard); }
  void map(Work& work, std::size_t shard, const Block& inputs) const {
    save_file(own, shard_name(superstep, shard), [&](Writer& out) {
      shards.at(work, shard).save(out);
      for (const Buffer& section : inputs) out(std::string(section.view()));
    });
  }
};

struct SaveHead {
  static constexpr std::string_view name = "graph.save_head";

  Checkpoints own;
  Progress progress;

  void map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    save_file(own, head_name, [this](Writer& out) { out(progress); });
    const std::string current = cat(shard_prefix, progress.step.number, "-");
    FileSystem& files = file_system_of(own.folder);
    for (const auto& [file, info] : files.list(own.folder, own.folder)) {
      const std::string path = cat(own.folder, "/", file);
      const auto has_name = [&](std::string_view prefix, std::string_view letters) {
        return file.starts_with(prefix) && file.find_first_not_of(letters, prefix.size()) == std::string::npos;
      };
      if (has_name(draft_prefix, "0123456789abcdef") && file.size() == draft_prefix.size() + 16) files.discard(path);
      if (has_name(shard_prefix, "0123456789-") && !file.starts_with(current) && is_checkpoint_file(path))
        files.remove(path);
    }
  }
};

struct ReadHead {
  static constexpr std::string_view name = "graph.read_head";

  Checkpoints own;

  std::optional<Progress> map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    std::vector<std::string> made;
    file_system_of(own.folder).make_folders(own.folder, own.folder, made);
    if (stat_file(own.folder).kind == FileInfo::file)
      fail("cannot make the folder ", printable(own.folder), ": it is a file");
    std::optional<Progress> progress;
    if (stat_file(cat(own.folder, "/", head_name)).kind != FileInfo::missing)
      load_file(own, head_name, [&](Reader& in) { in(progress.emplace()); });
    return progress;
  }
};

struct RestoreShards {
  static constexpr std::string_view name = "graph.restore_shards";

  Checkpoints own;
  Shards shards;
  SetId inboxes = 0;
  std::uint64_t superstep = 0;

  void map(Work& work, std::size_t shard, const Block& /*inputs*/) const {
    load_file(own, shard_name(superstep, shard), [&](Reader& in) {
      shards.make(work, shard, 0).restore(in);
      Block batches(shards.homes.size() * Shard::sections);
      for (Buffer& section : batches) {
        std::string bytes;
        in(bytes);
        if (!bytes.empty()) section = Buffer::copy_of(bytes);
      }
      work.put(inboxes, shard, std::move(batches), Keep::while_room);
    });
  }
};

}  // namespace

void Checkpoints::save(Job& job, const Shards& shards, SetId batches, const Progress& progress) const {
  run(job, SaveShards{*this, shards, batches, progress.step.number}, shards.homes);
  run_on(job, job.nodes().front(), SaveHead{*this, progress});
}

std::optional<Progress> Checkpoints::restore(Job& job, const Shards& shards, SetId inboxes) const {
  auto progress = run_on(job, job.nodes().front(), ReadHead{*this});
  if (progress) run(job, RestoreShards{*this, shards, inboxes, progress->step.number}, shards.homes);
  return progress;
}

}  // namespace cleave::core
