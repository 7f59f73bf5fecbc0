#pragma once

// INT96 times: a Julian day and the nanoseconds in it.

#include <arrow/record_batch.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "io/formats/arrow/arrow_module.h"

namespace cleave::core {

inline bool has_nanoseconds(const parquet::LogicalType& type) {
  return type.is_timestamp() &&
         dynamic_cast<const parquet::TimestampLogicalType&>(type).time_unit() == parquet::LogicalType::TimeUnit::NANOS;
}

/// Reads them all, since Arrow would silently wrap those that its unit cannot hold. Throws if no unit holds them.
ReaderNotes::Int96 int96_unit(parquet::ParquetFileReader& file, const std::string& name);

/// Spark lets its furthest times overflow into a negative day and negative nanoseconds, which Arrow misreads. This
/// reads a flat column again, batch by batch, and puts the microseconds right.
class FarTimes {
 public:
  explicit FarTimes(const std::shared_ptr<parquet::ColumnReader>& column)
      : reader_(std::static_pointer_cast<parquet::Int96Reader>(column)) {}

  void mend(const arrow::Array& batch);

 private:
  std::shared_ptr<parquet::Int96Reader> reader_;
};

}  // namespace cleave::core
