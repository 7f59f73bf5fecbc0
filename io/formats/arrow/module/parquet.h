#pragma once

#include <arrow/util/type_fwd.h>
#include <parquet/file_reader.h>

#include "io/formats/arrow/module/bridge.h"

namespace cleave::core {

using ParquetFile = std::unique_ptr<parquet::ParquetFileReader>;

/// Both arguments must outlive the result.
ParquetFile open_parquet(const InputBytes& bytes);
ParquetFile open_parquet(const Buffer& file);

FileHead read_parquet_head(const InputBytes& bytes);
std::shared_ptr<arrow::Schema> schema_of_parquet(ParquetFile file, bool far_times);
void read_parquet(ParquetFile file, bool far_times, std::size_t group, const std::vector<int>& fields, std::size_t rows,
                  const ArrowModule::Visit& visit);
Buffer write_parquet(const ArrowType& type, const ColumnarNotes& notes, ArrowArray* batch);

// For cleave's own reader and writer of pages.

std::vector<Leaf> leaves_in(const parquet::SchemaDescriptor& schema);
std::vector<LeafPages> leaf_pages_in(const InputBytes& bytes, std::size_t group);
/// `schema` has the file's fields.
std::vector<std::uint64_t> forms_in(const parquet::SchemaDescriptor& stored, const Schema& schema);
Buffer file_without_rows(const parquet::FileMetaData& file);
arrow::Compression::type codec_named(const std::string& name);
void compress_page(const std::string& codec, std::string_view bytes, Array<char>& out);
bool inflate_page(const std::string& codec, std::string_view bytes, std::span<char> into);

}  // namespace cleave::core
