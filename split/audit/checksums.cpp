#include "split/audit/checksums.h"

#include "base/hash.h"
#include "io/missing.h"
#include "io/tree.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t block_size = std::uint64_t{512} << 10;
constexpr std::uint64_t large_file_size = std::uint64_t{16} << 20;

struct Measured {
  std::optional<Written> content{};
  /// Only its size is known. One thread would take long over it, while the others have nothing left to do.
  bool is_large = false;
};

struct MeasureFiles {
  static constexpr std::string_view name = "audit.measure_files";

  std::vector<std::string> paths;
  std::vector<std::string> expected;
  bool leaves_large_files = false;

  Measured map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const std::string& path = paths[item];
    const auto between_blocks = [&] { work.throw_if_cancelled(); };
    if (is_tree_name(path) ? stat_file(path).kind != FileInfo::folder : !has_file(path)) return {};
    if (is_tree_name(path)) {
      const Written stamps = measure_stamps(path);
      const bool is_as_expected = item < expected.size() && expected[item] == checksum_text(stamps.checksum);
      return {is_as_expected ? stamps : measure_contents(path, between_blocks)};
    }
    if (leaves_large_files && !file_system_of(path).has_latency()) {
      if (const std::uint64_t size = stat_file(path).stamp.size; size >= large_file_size) return {Written{size}, true};
    }
    return {measure_file(path, between_blocks)};
  }
};

/// All threads read the file, and its blocks are hashed in their order.
struct MeasureLargeFile {
  static constexpr std::string_view name = "audit.measure_large_file";

  std::string path;
  std::unique_ptr<FileReader> file{};
  std::unique_ptr<Checksum> checksum{};
  std::uint64_t bytes = 0;

  void setup(Work& /*work*/) {
    file = file_system_of(path).open(path, path);
    checksum = std::make_unique<Checksum>();
  }
  Buffer map(Work& /*work*/, std::size_t number, const Block& /*inputs*/) const {
    Array<char> block(block_size);
    block.resize(file->read_at(number * block_size, block));
    return Buffer(std::move(block));
  }
  static std::size_t lanes() { return 1; }
  static std::uint64_t weigh(const Buffer& block) { return block.size(); }
  void deliver(std::size_t /*lane*/, const Buffer& block) {
    checksum->add(block.view());
    bytes += block.size();
  }
  static void close(std::size_t /*lane*/) {}
  Written report() const { return {bytes, checksum->value()}; }
  void serialize(auto& archive) { archive(path); }
};

struct ReadManifest {
  static constexpr std::string_view name = "audit.read_manifest";

  std::string path;

  std::optional<std::string> map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    if (!has_file(path)) return std::nullopt;
    return read_file(path);
  }
};

}  // namespace

std::vector<std::optional<Written>> measure_files(Job& job, const std::vector<std::string>& paths,
                                                  std::span<const NodeId> readers,
                                                  const std::vector<std::string>& expected) {
  job.stage("checking files");
  const bool are_few = paths.size() < std::size_t{4} * job.member(readers.front()).threads && readers.size() == 1;
  std::vector<std::optional<Written>> contents;
  for (auto& [content, is_large] : run(job, MeasureFiles{paths, expected, are_few}, spread(paths.size(), readers))) {
    if (is_large) {
      std::vector<std::pair<NodeId, MeasureLargeFile>> task;
      task.emplace_back(readers.front(), MeasureLargeFile{paths[contents.size()]});
      content = run_ordered(job, task, content->bytes / block_size + 1).front();
    }
    contents.push_back(content);
  }
  return contents;
}

std::optional<std::string> read_manifest(Job& job, NodeId reader, const std::string& path) {
  return run_on(job, reader, ReadManifest{absolute_path(path)});
}

}  // namespace cleave::core
