#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/table/read_options.h"
#include "io/table/table.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

/// The files that the arguments name, as the node that will read them sees them.
std::vector<Input> list_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options);

/// Finds the files, reads their heads and matches their columns. The rows are not read yet.
Table open_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options);

/// Any record of JSON Lines may bring a new key. This reads them all, and adds the columns that the heads did not show.
void find_all_columns(Job& job, Table& table);

/// Cuts the files into pieces of `--chunk-size`, or else of `usual_size` bytes.
void cut_into_pieces(Job& job, Table& table, std::uint64_t usual_size);

std::uint64_t bytes_of(const Table& table);

}  // namespace cleave::core
