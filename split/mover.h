#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/output.h"
#include "io/writer.h"
#include "split/feed.h"
#include "split/plan.h"

namespace cleave::core {

struct PartFile {
  std::uint32_t part = 0;
  /// Relative to the output folder.
  std::string name{};
  std::uint64_t rows = 0;
  Written written{};
};

/// The file mover: writes the files of the plan's parts, and fills in what was written. It knows no method and no
/// format. Each file belongs to one of the `writers`, which reads all rows and keeps that file's.
void move_rows(Job& job, const RowSource& source, const Plan& plan, const WritePlan& write,
               std::span<const NodeId> writers, Output& output, std::vector<PartFile>& files);

}  // namespace cleave::core
