// The table of formats. Each is defined in its own folder.

#include "io/format.h"

namespace cleave::core {

const TableFormat* csv_format();
const TableFormat* tsv_format();
const TableFormat* jsonl_format();
const TableFormat* libsvm_format();
const TableFormat* parquet_format();
const TableFormat* arrow_format();

std::vector<const TableFormat*>& all_formats() {
  // Never destroyed, since threads may still be reading when the process exits.
  static auto& formats =
      *new std::vector{csv_format(), tsv_format(), jsonl_format(), libsvm_format(), parquet_format(), arrow_format()};
  return formats;
}

}  // namespace cleave::core
