#include "split/audit/checksums.h"

#include <fcntl.h>

#include <filesystem>

#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct MeasureFiles {
  static constexpr std::string_view name = "audit.measure_files";

  std::vector<std::string> paths;

  std::optional<Written> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    if (std::error_code ignored; !std::filesystem::is_regular_file(paths[item], ignored)) return std::nullopt;
    const File file(paths[item], O_RDONLY, paths[item]);
    Array<char> block(std::size_t{256} << 10);
    Checksum checksum;
    std::uint64_t bytes = 0;
    while (const std::size_t count = file.read_some(block)) {
      work.throw_if_cancelled();
      checksum.add({block.data(), count});
      bytes += count;
    }
    return Written{bytes, checksum.value()};
  }

  void serialize(auto& archive) { archive(paths); }
};

struct ReadManifest {
  static constexpr std::string_view name = "audit.read_manifest";

  std::string path;

  std::optional<std::string> map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
    return File(path, O_RDONLY, path).read_all();
  }

  void serialize(auto& archive) { archive(path); }
};

}  // namespace

std::vector<std::optional<Written>> measure_files(Job& job, const std::vector<std::string>& paths,
                                                  std::span<const NodeId> readers) {
  job.stage("checking files");
  return run(job, MeasureFiles{paths}, spread(paths.size(), readers));
}

std::optional<std::string> read_manifest(Job& job, NodeId reader, const std::string& path) {
  return run_on(job, reader, ReadManifest{std::filesystem::absolute(path)});
}

}  // namespace cleave::core
