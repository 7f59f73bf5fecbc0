#include "split/audit/checksums.h"

#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct MeasureFiles {
  static constexpr std::string_view name = "audit.measure_files";

  std::vector<std::string> paths;

  std::optional<Written> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    if (stat_file(paths[item]).kind != FileInfo::file) return std::nullopt;
    return measure_file(paths[item], [&] { work.throw_if_cancelled(); });
  }
};

struct ReadManifest {
  static constexpr std::string_view name = "audit.read_manifest";

  std::string path;

  std::optional<std::string> map(Work& /*work*/, std::size_t /*item*/, const Block& /*inputs*/) const {
    if (stat_file(path).kind != FileInfo::file) return std::nullopt;
    return read_file(path);
  }
};

}  // namespace

std::vector<std::optional<Written>> measure_files(Job& job, const std::vector<std::string>& paths,
                                                  std::span<const NodeId> readers) {
  job.stage("checking files");
  return run(job, MeasureFiles{paths}, spread(paths.size(), readers));
}

std::optional<std::string> read_manifest(Job& job, NodeId reader, const std::string& path) {
  return run_on(job, reader, ReadManifest{absolute_path(path)});
}

}  // namespace cleave::core
