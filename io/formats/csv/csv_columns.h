#pragma once

#include <span>

#include "io/table/table.h"
#include "io/text/records.h"

namespace cleave::core {

/// Leaves the columns' evidence, or a fault, in the records' report.
Block parse_csv_columns(Records& records, const Table& table, const TableFile& file, std::span<const ColumnRead> reads);

/// One field of the rows from `first` on, as it stands in the text. An empty one has no data. Returns false
/// only if none starts with a quote.
bool find_fields(const Records& records, const TableFile& file, std::uint32_t field, std::size_t first,
                 std::span<std::string_view> fields);

}  // namespace cleave::core
