#include "io/formats/arrow/module/parquet.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>

#include <algorithm>

#include "io/formats/arrow/module/int96.h"

namespace cleave::core {
namespace {

parquet::ArrowReaderProperties reading(bool far_times) {
  parquet::ArrowReaderProperties properties(false);
  properties.set_pre_buffer(false);
  properties.set_arrow_extensions_enabled(true);
  properties.set_coerce_int96_timestamp_unit(far_times ? arrow::TimeUnit::MICRO : arrow::TimeUnit::NANO);
  return properties;
}

/// Whether every data page holds indices into the dictionary.
bool is_all_dictionary(const parquet::ColumnChunkMetaData& column) {
  return column.has_dictionary_page() &&
         std::ranges::none_of(column.encoding_stats(), [](const parquet::PageEncodingStats& pages) {
           return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
                  pages.encoding != parquet::Encoding::RLE_DICTIONARY &&
                  pages.encoding != parquet::Encoding::PLAIN_DICTIONARY;
         });
}

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

/// Gives the leaves of the schema that Arrow proposes the annotations and the INT96 that they had in the input.
parquet::schema::NodePtr with_input_types(const parquet::schema::NodePtr& node, const ColumnarNotes& notes) {
  using parquet::schema::GroupNode, parquet::schema::PrimitiveNode;
  auto logical = node->logical_type();
  if (const auto* group = dynamic_cast<const GroupNode*>(node.get())) {
    parquet::schema::NodeVector children;
    for (int i = 0; i < group->field_count(); ++i) children.push_back(with_input_types(group->field(i), notes));
    return GroupNode::Make(node->name(), node->repetition(), children, logical->is_none() ? nullptr : logical,
                           node->field_id());
  }
  const auto& leaf = dynamic_cast<const PrimitiveNode&>(*node);
  auto physical = leaf.physical_type();
  const auto own = parquet::LogicalType::FromConvertedType(
      static_cast<parquet::ConvertedType::type>(notes.leaf(node->path()->ToDotString()).annotation));
  if ((logical->is_none() || (logical->is_time() && own->is_time())) &&
      own->is_applicable(physical, leaf.type_length()))
    logical = own;
  if (notes.has_int96 && has_nanoseconds(*logical))
    std::tie(logical, physical) = std::pair(parquet::LogicalType::None(), parquet::Type::INT96);
  return PrimitiveNode::Make(node->name(), node->repetition(), logical, physical, leaf.type_length(), node->field_id());
}

}  // namespace

ParquetFile open_parquet(const Buffer& file) {
  return parquet::ParquetFileReader::Open(
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(file.view())),
      parquet::ReaderProperties(heap_pool()));
}

std::shared_ptr<arrow::Schema> schema_of_parquet(ParquetFile file, bool far_times) {
  std::shared_ptr<arrow::Schema> schema;
  check(
      checked(parquet::arrow::FileReader::Make(heap_pool(), std::move(file), reading(far_times)))->GetSchema(&schema));
  return schema;
}

void read_parquet(ParquetFile file, bool far_times, std::size_t group, const std::vector<int>& fields, std::size_t rows,
                  const ArrowModule::Visit& visit) {
  const auto metadata = file->metadata();
  const auto own = metadata->RowGroup(static_cast<int>(group));
  parquet::ArrowReaderProperties properties = reading(far_times);
  properties.set_batch_size(std::min<std::int64_t>(static_cast<std::int64_t>(rows), own->num_rows()));
  // Texts that are in a dictionary already need not be spelled out for each row.
  for (const int field : fields) {
    const parquet::schema::Node& node = *metadata->schema()->group_node()->field(field);
    const int leaf = node.is_primitive() && !node.is_repeated() && node.logical_type()->is_string()
                         ? metadata->schema()->ColumnIndex(node)
                         : -1;
    if (leaf >= 0 && is_all_dictionary(*own->ColumnChunk(leaf))) properties.set_read_dictionary(leaf, true);
  }
  const auto reader = checked(parquet::arrow::FileReader::Make(heap_pool(), std::move(file), properties));
  std::vector<int> leaves;
  for (const int field : fields) add_leaves(reader->manifest().schema_fields[field], leaves);
  std::map<int, FarTimes> mended;
  for (int place = 0; far_times && place < std::ssize(fields); ++place) {
    const int leaf = reader->manifest().schema_fields[fields[place]].column_index;
    if (leaf < 0 || metadata->schema()->Column(leaf)->physical_type() != parquet::Type::INT96) continue;
    mended.emplace(place, reader->parquet_reader()->RowGroup(static_cast<int>(group))->Column(leaf));
  }
  const auto batches = checked(reader->GetRecordBatchReader({static_cast<int>(group)}, leaves));
  while (const auto batch = checked(batches->Next())) {
    // Flat columns are checked as they are decoded. The offsets of damaged lists are not.
    for (const auto& column : batch->columns())
      check(column->num_fields() > 0 ? column->ValidateFull() : column->Validate());
    check(batch->Validate());
    for (auto& [place, times] : mended) times.mend(*batch->column(place));
    if (!hand_on(*batch, rows, visit)) return;
  }
}

Buffer write_parquet(const ArrowType& type, const ColumnarNotes& notes, ArrowArray* batch) {
  parquet::WriterProperties::Builder properties;
  properties.compression(codec_named(notes.leaf({}).codec))
      ->max_row_group_length(INT64_MAX)
      ->disable_write_page_index()
      ->enable_page_checksum();
  properties.memory_pool(heap_pool())
      ->write_batch_size(8192)
      ->data_pagesize(128 << 10)  // A page is copied several times, so it should fit the cache.
      ->max_rows_per_page(INT32_MAX)
      ->dictionary_pagesize_limit(256 << 10);
  for (const ArrowType& column : type.children) {
    for (auto entry = notes.leaves.lower_bound(column.name);
         entry != notes.leaves.end() && entry->first.starts_with(column.name); ++entry) {
      const auto& [path, leaf] = *entry;
      properties.compression(path, codec_named(leaf.codec));
      if (!leaf.has_dictionary) properties.disable_dictionary(path);
    }
  }
  for (const ArrowType& column : type.children) {
    if (column.shape.kind == ArrowShape::dictionary) properties.enable_dictionary(column.name);
    if (!column.categories.empty()) properties.dictionary_pagesize_limit(64 << 20);
  }
  const auto file_properties = properties.build();
  // The items of lists keep their names.
  const auto arrow_properties =
      parquet::ArrowWriterProperties::Builder().set_use_threads(false)->disable_compliant_nested_types()->build();

  const auto schema = schema_of_type(type);
  const auto rows = batch == nullptr ? nullptr : checked(arrow::ImportRecordBatch(batch, schema));
  const std::int64_t expected_bytes = rows ? arrow::util::TotalBufferSize(*rows) : 0;
  const auto sink =
      checked(arrow::io::BufferOutputStream::Create(expected_bytes + expected_bytes / 16 + 4096, heap_pool()));
  std::shared_ptr<parquet::SchemaDescriptor> proposed;
  check(parquet::arrow::ToParquetSchema(schema.get(), *file_properties, *arrow_properties, &proposed));
  const auto root =
      std::static_pointer_cast<parquet::schema::GroupNode>(with_input_types(proposed->schema_root(), notes));
  std::unique_ptr<parquet::arrow::FileWriter> writer;
  check(parquet::arrow::FileWriter::Make(heap_pool(), parquet::ParquetFileWriter::Open(sink, root, file_properties),
                                         schema, arrow_properties, &writer));
  if (rows) {
    check(writer->NewRowGroup());
    for (const auto& column : rows->columns()) check(writer->WriteColumnChunk(*column));
  } else if (notes.stores_arrow_schema || schema->HasMetadata()) {
    const auto pairs = schema->HasMetadata() ? schema->metadata()->Copy() : arrow::key_value_metadata({}, {});
    if (notes.stores_arrow_schema)
      pairs->Append("ARROW:schema",
                    arrow::util::base64_encode(std::string_view(*checked(arrow::ipc::SerializeSchema(*schema)))));
    check(writer->AddKeyValueMetadata(pairs));
  }
  check(writer->Close());
  return Buffer::copy_of(std::string_view(*checked(sink->Finish())));
}

}  // namespace cleave::core
