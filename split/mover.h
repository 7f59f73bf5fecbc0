#pragma once

#include "io/output/output.h"
#include "io/output/writer.h"
#include "mrtask/runtime/job.h"
#include "net/call.h"
#include "split/part_files.h"
#include "split/plan.h"
#include "split/row_stream.h"

namespace cleave::core {

/// The file mover: writes the files of the plan's parts, and fills in what was written. It knows no method and no
/// format. Each file belongs to one of the `writers`, which reads the chunks that may have rows for it.
/// Returns the format's caveat about the files, if it has one.
std::string move_rows(Job& job, const RowSource& source, const Plan& plan, const WritePlan& write,
                      const FileLayout& layout, std::span<const NodeId> writers, Output& output,
                      std::vector<PartFile>& files);

}  // namespace cleave::core
