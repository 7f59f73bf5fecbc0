#pragma once

// INT96 times: a Julian day and the nanoseconds in it.

#include <arrow/record_batch.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <memory>
#include <string>

namespace cleave::core {

/// Whether some lie outside what 64 bits of nanoseconds hold, where Arrow would wrap them silently. Throws if
/// microseconds do not hold them all either.
bool has_far_times(parquet::ParquetFileReader& file, const std::string& name);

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
