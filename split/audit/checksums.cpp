#include "split/audit/checksums.h"

#include "io/missing.h"
#include "io/tree.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct MeasureFiles {
  static constexpr std::string_view name = "audit.measure_files";

  std::vector<std::string> paths;
  std::vector<std::string> expected;

  std::optional<Written> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const std::string& path = paths[item];
    const auto between_blocks = [&] { work.throw_if_cancelled(); };
    if (is_tree_name(path) ? stat_file(path).kind != FileInfo::folder : !has_file(path)) return std::nullopt;
    if (!is_tree_name(path)) return measure_file(path, between_blocks);
    const Written stamps = measure_stamps(path);
    const bool is_as_expected = item < expected.size() && expected[item] == checksum_text(stamps.checksum);
    return is_as_expected ? stamps : measure_contents(path, between_blocks);
  }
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
  return run(job, MeasureFiles{paths, expected}, spread(paths.size(), readers));
}

std::optional<std::string> read_manifest(Job& job, NodeId reader, const std::string& path) {
  return run_on(job, reader, ReadManifest{absolute_path(path)});
}

}  // namespace cleave::core
