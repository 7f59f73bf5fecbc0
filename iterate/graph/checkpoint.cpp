#include "iterate/graph/checkpoint.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "cleave checkpoint\n";
constexpr std::uint32_t checkpoint_version = 1;
constexpr std::string_view head_name = "checkpoint";
constexpr std::string_view shard_prefix = "checkpoint-";

std::string shard_name(std::uint64_t superstep, std::size_t shard) { return cat(shard_prefix, superstep, "-", shard); }

void write_file(const Checkpoints& own, std::string_view name, const std::function<void(Writer&)>& fill) {
  std::string bytes(magic);
  Writer out(bytes);
  out(checkpoint_version, own.fingerprint, std::string(name));
  fill(out);
  out(hash_bytes(bytes));
  const std::string path = cat(own.folder, "/", name);
  const std::string draft = cat(own.folder, "/", shard_prefix, "new-", hex_text(unique_number()));
  File file(draft, O_WRONLY | O_CREAT | O_EXCL, path);
  file.write(bytes);
  if (fdatasync(file.descriptor()) != 0 || rename(draft.c_str(), path.c_str()) != 0) fail_on_file("write", path);
  file.close();
  // Older files are removed next, so the new name must last. Not every file system can say.
  fsync(File(own.folder, O_RDONLY | O_DIRECTORY, own.folder).descriptor());
}

void read_file(const Checkpoints& own, std::string_view name, const std::function<void(Reader&)>& take) {
  const std::string path = cat(own.folder, "/", name);
  const std::string bytes = File(path, O_RDONLY, path).read_all();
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
  SetId parcels = 0;
  std::uint64_t superstep = 0;

  std::vector<Need> needs(std::size_t shard) const { return shards.parcels(parcels, shard); }
  void map(Work& work, std::size_t shard, const Block& inputs) const {
    write_file(own, shard_name(superstep, shard), [&](Writer& out) {
      shards.at(work, shard).save(out);
      for (const Buffer& section : inputs) out(std::string(section.view()));
    });
  }
  void serialize(auto& archive) { archive(own, shards, parcels, superstep); }
};

struct SaveHead {
  static constexpr std::string_view name = "graph.save_head";

  Checkpoints own;
  Progress progress;

  void map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    write_file(own, head_name, [this](Writer& out) { out(progress); });
    const std::string current = cat(shard_prefix, progress.step.number, "-");
    for (const fs::directory_entry& entry : fs::directory_iterator(own.folder)) {
      const std::string file = entry.path().filename();
      const std::string rest = file.substr(std::min(file.size(), shard_prefix.size()));
      const bool is_ours = file.starts_with(shard_prefix) &&
                           (rest.starts_with("new-") || (rest.find_first_not_of("0123456789-") == std::string::npos &&
                                                         std::ranges::count(rest, '-') == 1));
      if (is_ours && !file.starts_with(current)) fs::remove(entry.path());
    }
  }
  void serialize(auto& archive) { archive(own, progress); }
};

struct ReadHead {
  static constexpr std::string_view name = "graph.read_head";

  Checkpoints own;

  std::optional<Progress> map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    if (std::error_code error; !fs::create_directories(own.folder, error) && error)
      fail("cannot make the folder ", printable(own.folder), ": ", error.message());
    std::optional<Progress> progress;
    if (fs::exists(fs::path(own.folder) / head_name))
      read_file(own, head_name, [&](Reader& in) { in(progress.emplace()); });
    return progress;
  }
  void serialize(auto& archive) { archive(own); }
};

struct RestoreShards {
  static constexpr std::string_view name = "graph.restore_shards";

  Checkpoints own;
  Shards shards;
  SetId inboxes = 0;
  std::uint64_t superstep = 0;

  void map(Work& work, std::size_t shard, const Block& /*inputs*/) const {
    read_file(own, shard_name(superstep, shard), [&](Reader& in) {
      shards.make(work, shard, 0).restore(in);
      Block parcels(shards.homes.size() * Shard::sections);
      for (Buffer& section : parcels) {
        std::string bytes;
        in(bytes);
        if (!bytes.empty()) section = Buffer::copy_of(bytes);
      }
      work.put(inboxes, shard, std::move(parcels), Keep::while_room);
    });
  }
  void serialize(auto& archive) { archive(own, shards, inboxes, superstep); }
};

}  // namespace

void Checkpoints::save(Job& job, const Shards& shards, SetId parcels, const Progress& progress) const {
  run(job, SaveShards{*this, shards, parcels, progress.step.number}, shards.homes);
  run_on(job, job.nodes().front(), SaveHead{*this, progress});
}

std::optional<Progress> Checkpoints::restore(Job& job, const Shards& shards, SetId inboxes) const {
  auto progress = run_on(job, job.nodes().front(), ReadHead{*this});
  if (progress) run(job, RestoreShards{*this, shards, inboxes, progress->step.number}, shards.homes);
  return progress;
}

}  // namespace cleave::core
