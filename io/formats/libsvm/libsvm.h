#pragma once

// LIBSVM: a label, and then `index:value` for each feature that is not 0. Its columns are `label` and `features`.

#include <span>

#include "base/buffer.h"
#include "io/input/input.h"
#include "io/table/read_options.h"
#include "io/table/table.h"
#include "io/text/records.h"

namespace cleave::core {

FileHead read_libsvm_head(const InputBytes& bytes, const ReadOptions& options);

Block parse_libsvm_columns(Records& records, const Table& table, const TableFile& file,
                           std::span<const ColumnRead> reads);

}  // namespace cleave::core
