#include "io/formats/arrow/module/int96.h"

#include <arrow/array.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "base/text.h"

namespace cleave::core {

namespace {

constexpr std::int64_t stride = 4096;

std::int64_t day_of(const parquet::Int96& time) {
  return std::int64_t{static_cast<std::int32_t>(time.value[2])} - 2'440'588;
}

std::int64_t nanoseconds_of(const parquet::Int96& time) { return load_unaligned<std::int64_t>(&time); }

/// Reads up to `levels` rows or items, and passes on those that are not null.
template <class Visit>
void read_times(parquet::Int96Reader& reader, std::int64_t levels, Visit visit) {
  std::vector<parquet::Int96> times(stride);
  std::vector<std::int16_t> definitions(stride);
  std::vector<std::int16_t> repetitions(stride);
  for (std::int64_t count = 0, read = 1; levels > 0 && read > 0; levels -= read) {
    read = reader.ReadBatch(std::min(stride, levels), definitions.data(), repetitions.data(), times.data(), &count);
    for (const parquet::Int96& time : std::span(times).first(read > 0 ? count : 0)) visit(time);
  }
}

}  // namespace

ReaderNotes::Int96 int96_unit(parquet::ParquetFileReader& file, const std::string& name) {
  constexpr std::int64_t days_in_nanoseconds = 106'750;
  const parquet::FileMetaData& metadata = *file.metadata();
  std::optional<std::string> far;
  bool has_int96 = false;
  bool needs_nanoseconds = false;
  bool has_other_nanoseconds = false;
  for (int leaf = 0; leaf < metadata.num_columns(); ++leaf) {
    const parquet::ColumnDescriptor& column = *metadata.schema()->Column(leaf);
    const bool nested = column.max_repetition_level() > 0 || !metadata.schema()->GetColumnRoot(leaf)->is_primitive();
    has_int96 |= column.physical_type() == parquet::Type::INT96;
    has_other_nanoseconds |= has_nanoseconds(*column.logical_type());
    for (int group = 0; group < metadata.num_row_groups() && column.physical_type() == parquet::Type::INT96; ++group) {
      read_times(*std::static_pointer_cast<parquet::Int96Reader>(file.RowGroup(group)->Column(leaf)), INT64_MAX,
                 [&](const parquet::Int96& time) {
                   if (std::abs(day_of(time)) > days_in_nanoseconds) far = column.name();
                   needs_nanoseconds |= nanoseconds_of(time) % 1000 != 0 || (nested && nanoseconds_of(time) < 0);
                 });
    }
  }
  if (far && needs_nanoseconds) {
    fail(
        printable(name), ": column ", quote(*far),
        " has INT96 times outside the years 1678 to 2261, and others need nanoseconds; no 64-bit timestamp holds both");
  }
  using enum ReaderNotes::Int96;
  if (!has_int96 || far) return far ? microseconds : none;
  return needs_nanoseconds || has_other_nanoseconds ? nanoseconds : either;
}

void FarTimes::mend(const arrow::Array& batch) {
  auto* const values = const_cast<std::uint64_t*>(batch.data()->GetValues<std::uint64_t>(1));
  std::int64_t row = 0;
  read_times(*reader_, batch.length(), [&](const parquet::Int96& time) {
    while (row < batch.length() && batch.IsNull(row)) ++row;
    if (row < batch.length())
      values[row++] = static_cast<std::uint64_t>(day_of(time)) * 86'400'000'000 + nanoseconds_of(time) / 1000;
  });
}

}  // namespace cleave::core
