// A Parquet file's footer. cleave reads its row groups, and Arrow its schema, once for all files that share it.

#include <arrow/type.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>

#include "base/text.h"
#include "io/formats/arrow/module/int96.h"
#include "io/formats/arrow/module/parquet.h"
#include "io/formats/arrow/pages/footer_index.h"

namespace cleave::core {
namespace {

parquet::ReaderProperties reader_properties() {
  parquet::ReaderProperties properties(heap_pool());
  properties.set_page_checksum_verification(true);
  properties.enable_buffered_stream();
  properties.set_buffer_size(64 << 10);
  return properties;
}

std::optional<FooterIndex> read_footer_index(const InputBytes& bytes) {
  constexpr std::size_t ending_bytes = 8;
  constexpr std::uint64_t usual_footer = 8192;
  Array<char> tail;
  bytes.append(bytes.size() - std::min(bytes.size(), usual_footer), usual_footer, tail);
  if (tail.size() < ending_bytes || !view_of(tail).ends_with("PAR1")) return std::nullopt;
  const std::uint64_t size = load_unaligned<std::uint32_t>(tail.end() - ending_bytes) + ending_bytes;
  if (size > bytes.size()) return std::nullopt;
  if (size > tail.size()) {
    tail.clear();
    bytes.append(bytes.size() - size, size, tail);
  }
  return FooterIndex::parse({tail.end() - size, tail.end() - ending_bytes});
}

/// What follows from a footer's description.
struct Described {
  std::string description;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::vector<Leaf> leaves;
  /// Without groups and the notes on leaves. Only if no row has a say in it.
  std::optional<FileHead> head{};
  std::vector<std::uint64_t> forms{};
};

/// A thread mostly reads one file's groups in a row, and a large footer takes longer to parse than a group.
class LastFooter {
 public:
  static LastFooter& of(const InputBytes& bytes) {
    thread_local LastFooter last;
    if (last.id_ != bytes.input().id) last.read(bytes);
    return last;
  }

  FooterIndex index;
  Described described;

 private:
  void read(const InputBytes& bytes) {
    id_.reset();
    std::optional<FooterIndex> found = read_footer_index(bytes);
    // Arrow also says best what is wrong with a footer.
    if (!found || !described.metadata || found->description != described.description) {
      const auto metadata = open_parquet(bytes)->metadata();
      if (!found) throw ArrowFailure("its footer is malformed");
      described = {found->description, metadata->Subset({}), leaves_in(*metadata->schema())};
    }
    index = std::move(*found);
    for (const FooterIndex::Group& group : index.groups) {
      if (group.chunks.size() != described.leaves.size()) throw ArrowFailure("a row group does not fit the schema");
    }
    id_ = bytes.input().id;
  }

  std::optional<std::uint64_t> id_;
};

std::optional<arrow::Compression::type> codec_of(const ChunkEntry& chunk) {
  using enum arrow::Compression::type;
  constexpr std::array by_number{UNCOMPRESSED, SNAPPY, GZIP, LZO, BROTLI, LZ4_HADOOP, ZSTD, LZ4};
  return chunk.codec >= 0 && chunk.codec < std::ssize(by_number) ? std::optional(by_number[chunk.codec]) : std::nullopt;
}

const std::string& codec_name(const ChunkEntry& chunk) {
  return arrow::util::Codec::GetCodecAsString(codec_of(chunk).value_or(arrow::Compression::UNCOMPRESSED));
}

bool has_readable_pages(const parquet::ColumnDescriptor& leaf, const ChunkEntry& chunk) {
  return chunk.has_known_pages() && chunk.type == leaf.physical_type() && leaf.max_definition_level() <= UINT8_MAX &&
         (leaf.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY || leaf.type_length() > 0) && codec_of(chunk) &&
         arrow::util::Codec::IsAvailable(*codec_of(chunk));
}

/// Where a dictionary saves less than a quarter, compressed numbers are smaller without one, and much faster to write.
bool gains_from_dictionary(const Leaf& leaf, const ChunkEntry& chunk) {
  constexpr std::int64_t enough_to_tell = 500;
  const bool is_number = leaf.type != Physical::bytes && leaf.type != Physical::fixed_bytes;
  const bool saves_little =
      static_cast<double>(chunk.plain_bytes) > 0.75 * leaf.width * static_cast<double>(chunk.entries);
  return chunk.is_all_dictionary() &&
         !(is_number && chunk.codec != 0 && chunk.entries >= enough_to_tell && saves_little);
}

/// The annotations that Arrow drops when it reads a column.
int annotation_of(const parquet::ColumnDescriptor& column) {
  using enum parquet::ConvertedType::type;
  const auto type = column.converted_type();
  return type == INTERVAL || type == ENUM || type == BSON || type == TIME_MILLIS || type == TIME_MICROS ? type : NONE;
}

/// The schema. Rows are read for the unit of INT96 times, and for categories.
FileHead read_schema(const InputBytes& bytes, std::span<const RowGroup> groups, Described& described,
                     ReaderNotes& reader_notes) {
  if (described.head) return *described.head;
  auto file = open_parquet(bytes);
  reader_notes.int96 = int96_unit(*file, bytes.input().name);
  const bool far_times = reader_notes.int96 == ReaderNotes::Int96::microseconds;
  const auto& pairs = described.metadata->key_value_metadata();
  bool depends_on_rows = reader_notes.int96 != ReaderNotes::Int96::none;
  FileHead head = head_of_schema(
      *schema_of_parquet(std::move(file), far_times), {.stores_arrow_schema = pairs && pairs->Contains("ARROW:schema")},
      [&](const std::vector<int>& fields, const ArrowModule::Visit& visit) {
        depends_on_rows = true;
        if (groups.empty()) return;
        read_parquet(open_parquet(bytes), far_times, groups.front().number, fields, 65536, visit);
      });
  described.forms = forms_in(*described.metadata->schema(), head.schema);
  if (!depends_on_rows) described.head = head;
  return head;
}

/// The parts are written as the first group with rows is.
void note_leaves(const LastFooter& footer, FileHead& head) {
  const std::vector<FooterIndex::Group>& groups = footer.index.groups;
  if (groups.empty()) return;
  const FooterIndex::Group& group = head.groups.empty() ? groups.back() : groups[head.groups.front().number];
  ColumnarNotes notes = ColumnarNotes::of(head.format_notes);
  for (int leaf = 0; const ChunkEntry& chunk : group.chunks) {
    const Leaf& own = footer.described.leaves[leaf];
    notes.codec = codec_name(chunk);
    notes.leaves[join(own.path, ".")] = {notes.codec, gains_from_dictionary(own, chunk),
                                         annotation_of(*footer.described.metadata->schema()->Column(leaf++))};
  }
  head.format_notes = notes.packed();
}

}  // namespace

ParquetFile open_parquet(const InputBytes& bytes) {
  thread_local std::pair<std::uint64_t, std::shared_ptr<parquet::FileMetaData>> last;
  auto file = parquet::ParquetFileReader::Open(as_arrow_file(bytes), reader_properties(),
                                               last.first == bytes.input().id ? last.second : nullptr);
  last = {bytes.input().id, file->metadata()};
  return file;
}

FileHead read_parquet_head(const InputBytes& bytes) {
  LastFooter& footer = LastFooter::of(bytes);
  const parquet::SchemaDescriptor& schema = *footer.described.metadata->schema();
  std::vector<RowGroup> groups;
  std::vector<std::uint32_t> unreadable_fields;
  for (std::uint32_t number = 0; number < footer.index.groups.size(); ++number) {
    const FooterIndex::Group& group = footer.index.groups[number];
    if (group.rows == 0) continue;
    RowGroup& own = groups.emplace_back(RowGroup{number, group.rows});
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      own.bytes += group.chunks[leaf].decoded_bytes();
      if (!has_readable_pages(*schema.Column(leaf), group.chunks[leaf]))
        unreadable_fields.push_back(footer.described.leaves[leaf].field);
    }
  }
  ReaderNotes reader_notes;
  FileHead head = read_schema(bytes, groups, footer.described, reader_notes);
  head.groups = std::move(groups);
  note_leaves(footer, head);
  reader_notes.forms = footer.described.forms;
  for (const std::uint32_t field : unreadable_fields) reader_notes.forms[field] = 0;
  head.reader_notes = reader_notes.packed();
  return head;
}

std::vector<LeafPages> leaf_pages_in(const InputBytes& bytes, std::size_t group) {
  const LastFooter& footer = LastFooter::of(bytes);
  if (group >= footer.index.groups.size()) fail_changed(bytes.input());
  std::vector<LeafPages> all;
  all.reserve(footer.described.leaves.size());
  for (const ChunkEntry& chunk : footer.index.groups[group].chunks) {
    const auto leaf = static_cast<int>(all.size());
    const bool is_readable = has_readable_pages(*footer.described.metadata->schema()->Column(leaf), chunk);
    all.push_back({footer.described.leaves[leaf], is_readable ? codec_name(chunk) : "", chunk.start(),
                   static_cast<std::uint64_t>(chunk.entries), chunk.decoded_bytes()});
  }
  return all;
}

}  // namespace cleave::core
