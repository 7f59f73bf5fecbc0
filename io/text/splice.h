#pragma once

// Adding a last column to records, whose other bytes stay.

#include <cstdint>
#include <span>
#include <string>

#include "base/buffer.h"
#include "io/table/table.h"

namespace cleave::core {

/// What a record of the table gains for a cell of text.
std::string last_cell(const Table& table, const std::string& column, const std::string& text);

/// Adds cells[choices[row]] to each record of a chunk.
Buffer splice_cells(const Table& table, const Buffer& records, std::span<const std::string> cells,
                    std::span<const std::uint32_t> choices);

}  // namespace cleave::core
