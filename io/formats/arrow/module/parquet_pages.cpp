#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <parquet/file_writer.h>
#include <zstd.h>

#include "base/hash.h"
#include "base/text.h"
#include "io/formats/arrow/module/parquet.h"

namespace cleave::core {
namespace {

using arrow::util::Codec;

Codec& codec_of_thread(const std::string& name) {
  thread_local std::map<std::string, std::unique_ptr<Codec>> made;
  std::unique_ptr<Codec>& own = made[name];
  if (!own) own = checked(Codec::Create(codec_named(name)));
  return *own;
}

/// Arrow's codec would make one for each page, which in a virtual machine takes as long as a small page.
template <auto Create, auto Free>
auto* zstd_context_of_thread() {
  thread_local const std::unique_ptr<std::remove_pointer_t<decltype(Create())>, decltype(Free)> own(Create(), Free);
  if (!own) throw std::bad_alloc();
  return own.get();
}

Leaf::Order order_of_leaf(const parquet::ColumnDescriptor& column) {
  if (column.physical_type() == parquet::Type::BOOLEAN) return Leaf::Order::is_unsigned;
  if (column.sort_order() == parquet::SortOrder::UNSIGNED) return Leaf::Order::is_unsigned;
  const bool is_number =
      column.physical_type() < parquet::Type::BYTE_ARRAY ||
      (column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY && column.logical_type()->is_decimal());
  return column.sort_order() == parquet::SortOrder::SIGNED && is_number ? Leaf::Order::is_signed : Leaf::Order::none;
}

/// What decides how the values of a field's leaves are to be understood. The field's own name does not.
void describe(const parquet::schema::Node& node, std::string& out) {
  out += cat(static_cast<int>(node.repetition()), node.logical_type()->is_nested() ? "" : node.logical_type()->ToJSON(),
             "(");
  if (const auto* group = dynamic_cast<const parquet::schema::GroupNode*>(&node)) {
    for (int i = 0; i < group->field_count(); ++i) describe(*group->field(i), out);
  } else {
    const auto& leaf = dynamic_cast<const parquet::schema::PrimitiveNode&>(node);
    out += cat(static_cast<int>(leaf.physical_type()), ",",
               leaf.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY ? leaf.type_length() : 0);
  }
  out += ")";
}

/// Returns false for a type with categories, all of which must reach each part, whether it has rows of them or not.
bool describe(const ArrowType& type, std::string& out) {
  out += cat(type.format.size(), ":", type.format, "(");
  for (const ArrowType& child : type.children) {
    if (type.shape.kind == ArrowShape::record) out += cat(child.name.size(), ":", child.name);
    if (!describe(child, out)) return false;
  }
  out += ")";
  return type.shape.kind != ArrowShape::dictionary;
}

}  // namespace

std::vector<Leaf> leaves_in(const parquet::SchemaDescriptor& schema) {
  std::vector<Leaf> leaves;
  std::uint32_t field = 0;
  for (int i = 0; i < schema.num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *schema.Column(i);
    while (schema.group_node()->field(static_cast<int>(field)).get() != schema.GetColumnRoot(i)) ++field;
    const auto type = static_cast<Physical>(column.physical_type() & 7);
    leaves.push_back({column.path()->ToDotVector(), type,
                      type == Physical::fixed_bytes ? column.type_length() : width_of(type),
                      static_cast<std::uint8_t>(column.max_repetition_level()),
                      static_cast<std::uint8_t>(column.max_definition_level()), order_of_leaf(column), field});
  }
  return leaves;
}

std::vector<std::uint64_t> forms_in(const parquet::SchemaDescriptor& stored, const Schema& schema) {
  std::vector<std::uint64_t> forms;
  for (const Field& field : schema) {
    std::string form;
    describe(*stored.group_node()->field(static_cast<int>(forms.size())), form);
    forms.push_back(describe(ArrowType::of(field), form) ? hash_bytes(form) | 1 : 0);
  }
  return forms;
}

Buffer file_without_rows(const parquet::FileMetaData& file) {
  const auto sink = checked(arrow::io::BufferOutputStream::Create(4096, heap_pool()));
  parquet::WriteMetaDataFile(*file.Subset({}), sink.get());
  return Buffer::copy_of(std::string_view(*checked(sink->Finish())));
}

arrow::Compression::type codec_named(const std::string& name) { return checked(Codec::GetCompressionType(name)); }

void compress_page(const std::string& codec, std::string_view bytes, Array<char>& out) {
  Codec& own = codec_of_thread(codec);
  const auto* from = reinterpret_cast<const std::uint8_t*>(bytes.data());
  out.clear();
  out.resize(own.MaxCompressedLen(std::ssize(bytes), from));
  if (codec == "zstd") {
    const std::size_t size = ZSTD_compressCCtx(zstd_context_of_thread<ZSTD_createCCtx, ZSTD_freeCCtx>(), out.data(),
                                               out.size(), from, bytes.size(), own.compression_level());
    if (ZSTD_isError(size) != 0) fail("cannot compress: ", ZSTD_getErrorName(size));
    return out.resize(size);
  }
  out.resize(
      checked(own.Compress(std::ssize(bytes), from, std::ssize(out), reinterpret_cast<std::uint8_t*>(out.data()))));
}

bool inflate_page(const std::string& codec, std::string_view bytes, std::span<char> into) {
  if (codec == "zstd") {
    return ZSTD_decompressDCtx(zstd_context_of_thread<ZSTD_createDCtx, ZSTD_freeDCtx>(), into.data(), into.size(),
                               bytes.data(), bytes.size()) == into.size();
  }
  const auto size =
      codec_of_thread(codec).Decompress(std::ssize(bytes), reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                        std::ssize(into), reinterpret_cast<std::uint8_t*>(into.data()));
  return size.ok() && *size == std::ssize(into);
}

}  // namespace cleave::core
