#pragma once

#include <string>
#include <vector>

#include "io/table.h"
#include "mrtask/job.h"

namespace cleave::core {

/// Finds the files, reads their heads and matches their columns. The rows are not read yet.
Table open_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options);

/// Cuts the files into pieces of `--chunk-size`, or else of `usual_size` bytes.
void cut_into_pieces(Table& table, std::uint64_t usual_size);

std::uint64_t bytes_of(const Table& table);

}  // namespace cleave::core
