#pragma once

#include "cleave/type.h"
#include "io/output/output_file.h"
#include "split/plan.h"

namespace cleave::core {

struct PartFile {
  std::uint32_t part = 0;
  /// Relative to the output folder.
  std::string name{};
  std::uint64_t rows = 0;
  Written written{};
  bool is_shard = false;
};

/// Which files a part is written as.
struct FileLayout {
  std::string name_of(const Part& part) const;
  /// The files of these parts, part by part. Those of `--per-file` get their rows when they are written.
  std::vector<PartFile> files_of(const Plan& plan, std::span<const std::uint32_t> parts) const;
  bool has_shards() const { return rows_per_file > 0 || !inputs.empty(); }

  std::string extension{};
  std::uint64_t rows_per_file = 0;
  /// For `--per-file`: each input's label.
  std::vector<std::string> inputs{};
};

}  // namespace cleave::core
