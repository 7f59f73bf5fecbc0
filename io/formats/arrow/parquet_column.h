#pragma once

// Most columns are flat, and their chunks already hold what Arrow's writer would spend most of its time on finding
// again: a dictionary, and whether there are nulls. Their pages are written here.

#include "base/buffer.h"
#include "frame/arrow/arrow_type.h"
#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/parquet_footer.h"

namespace cleave::core {

/// Whether add_flat_column() takes it: a bool, an integer, a float, a date, a timestamp, text or binary.
bool is_flat_column(const ArrowType& type, const ColumnarNotes& notes, const Buffer& chunk);
void add_flat_column(const ArrowType& type, const ColumnarNotes& notes, const Buffer& chunk, ParquetGroup& group);

}  // namespace cleave::core
