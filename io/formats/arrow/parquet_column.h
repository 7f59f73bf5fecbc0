#pragma once

// Turns flat columns into leaves without Arrow. Their chunks already have what Arrow's writer spends most of its time
// on: a dictionary, and whether there are nulls.

#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/parquet_footer.h"

namespace cleave::core {

/// Whether add_flat_column() takes it: a bool, an integer, a float, a date, a timestamp, text or binary.
bool is_flat_column(const ArrowType& type, const ColumnarNotes& notes, const Buffer& chunk);
void add_flat_column(const ArrowType& type, const ColumnarNotes& notes, const Buffer& chunk, ParquetGroup& group);

}  // namespace cleave::core
