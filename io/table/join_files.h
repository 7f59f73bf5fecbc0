#pragma once

#include "io/input/input.h"
#include "io/table/read_options.h"
#include "io/table/table.h"
#include "mrtask/runtime/observer.h"

namespace cleave::core {

/// One table of several files, whose columns are matched by name. Throws, naming the file, where they do not fit.
Table join_files(std::vector<Input> inputs, std::vector<FileHead>& heads, const ReadOptions& options,
                 Observer& observer);

/// Throws, naming the file, if a file lacks any of these columns.
void require_columns(const Table& table, std::span<const std::uint32_t> columns);

}  // namespace cleave::core
