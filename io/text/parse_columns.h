#pragma once

#include <functional>

#include "io/table/table.h"
#include "io/text/records.h"

namespace cleave::core {

/// Gives the cells of column `read` (an index into the reads) for the rows from `first` on.
using CellSource = std::function<void(std::size_t read, std::size_t first, std::span<std::string_view> cells)>;

/// Parses and encodes columns, a few rows at a time so that their text stays in the cache. It leaves their evidence,
/// or a fault, in the records' report.
Block parse_columns(Records& records, const Table& table, const TableFile& file, std::span<const ColumnRead> reads,
                    const CellSource& source);

/// Makes the cells that `--null` names null.
void apply_null_texts(std::span<std::string_view> cells, std::span<const std::string> nulls);

std::string misfit_problem(const Table& table, std::uint32_t column, std::string_view cell);

}  // namespace cleave::core
