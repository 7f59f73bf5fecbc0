// The table of formats. Each is defined in its own folder.

#include "io/format.h"

namespace cleave::core {

const TableFormat* csv_format();
const TableFormat* tsv_format();
const TableFormat* jsonl_format();
const TableFormat* json_array_format();
const TableFormat* libsvm_format();
const TableFormat* parquet_format();
const TableFormat* arrow_format();
const TableFormat* avro_format();
const TableFormat* file_tree_format();
const TableFormat* webdataset_format();
const TableFormat* xlsx_format(const TableFormat& csv);
const TableFormat* delta_format(const TableFormat& parquet);

namespace {

std::vector<const TableFormat*> built_in_formats() {
  const TableFormat* csv = csv_format();
  const TableFormat* parquet = parquet_format();
  std::vector formats{csv, tsv_format(), jsonl_format(), json_array_format(), libsvm_format(), parquet};
  formats.push_back(avro_format());
  formats.push_back(xlsx_format(*csv));
  formats.push_back(delta_format(*parquet));
  formats.push_back(webdataset_format());
  formats.push_back(file_tree_format());
  formats.push_back(arrow_format());
  return formats;
}

}  // namespace

std::vector<const TableFormat*>& all_formats() {
  // Never destroyed, since threads may still be reading when the process exits.
  static auto& formats = *new std::vector(built_in_formats());
  return formats;
}

}  // namespace cleave::core
