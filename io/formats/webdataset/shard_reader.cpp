#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "frame/value_text.h"
#include "io/formats/webdataset/webdataset.h"
#include "io/table/input_checksum.h"
#include "io/text/column_parser.h"
#include "io/text/records_builder.h"

namespace cleave::core {
namespace {

/// The bytes of a piece, after room for a chunk's header.
class PieceBytes {
 public:
  PieceBytes(const Work& work, const Table& table, const Piece& piece)
      : input_(work, table.files[piece.file].input), piece_(piece) {
    // With room for the offsets of its records, so that it becomes a chunk without being moved.
    const std::size_t size = piece.end - piece.begin;
    bytes_.reserve(size + size / 64 + tar_block);
    input_.append(piece.begin, size, bytes_);
  }

  std::string_view view() const { return view_of(bytes_).substr(sizeof(ChunkHeader)); }
  const std::string& shard() const { return input_.input().name; }
  std::vector<BlockHash> block_hashes() const {
    return input_.input().is_spooled ? std::vector<BlockHash>{} : hash_blocks_ending_in(input_, piece_.begin, view());
  }
  Array<char> release() && { return std::move(bytes_); }

  /// Calls `visit(member, name, starts_sample)` for each member of a sample. Returns the number of samples.
  std::size_t for_each_member(const auto& visit) const {
    TarReader reader = TarReader::of_members(view(), shard());
    std::string key;
    std::size_t samples = 0;
    while (const TarMember* member = reader.next()) {
      const auto name = MemberName::of(*member);
      if (!name) continue;
      const bool starts_sample = name->key != key;
      if (starts_sample) key = name->key;
      samples += starts_sample ? 1 : 0;
      visit(*member, *name, starts_sample);
    }
    if (piece_.rows && samples != *piece_.rows) fail_changed(input_.input());
    return samples;
  }

 private:
  InputBytes input_;
  const Piece& piece_;
  Array<char> bytes_{sizeof(ChunkHeader)};
};

/// The contents of some columns' members. A cell without data stands for a member that the sample lacks.
class Cells {
 public:
  Cells(const PieceBytes& bytes, const Table& table, std::span<const std::uint32_t> columns) : bytes_(bytes) {
    // A column may have taken the spelling of the option that named it, as a tag does.
    for (const std::uint32_t column : columns) by_name_[lower(table.names()[column])];
    const bool wants_members = by_name_.size() > by_name_.count(std::string(key_column));
    rows_ = bytes.for_each_member([&](const TarMember& member, const MemberName& name, bool starts_sample) {
      if (starts_sample) {
        key_bytes_.append(name.original_key());
        key_ends_.push_back(key_bytes_.size());
      }
      const auto wanted = wants_members ? by_name_.find(column_of_extension(name.extension)) : by_name_.end();
      if (wanted == by_name_.end()) return;
      wanted->second.resize(key_ends_.size() - 1, {});
      wanted->second.back() = bytes.view().substr(member.data, member.size);
    });
  }

  std::size_t rows() const { return rows_; }

  /// The texts point into the piece's bytes, or into this object.
  Array<std::string_view> of(const std::string& column, std::span<const std::uint32_t> rows, bool must_be_utf8) const {
    const Array<std::string_view>& members = by_name_.at(lower(column));
    const bool is_key = column == key_column;
    Array<std::string_view> cells;
    for (const std::uint32_t row : rows) {
      cells.push_back(is_key ? key(row) : row < members.size() ? members[row] : std::string_view());
      if (!must_be_utf8 || is_utf8(cells.back())) continue;
      fail(printable(bytes_.shard()), ": the ", printable(column), " of the sample ", quote(key(row)), " is not UTF-8");
    }
    return cells;
  }

 private:
  std::string_view key(std::size_t row) const {
    return view_of(key_bytes_).substr(key_ends_[row], key_ends_[row + 1] - key_ends_[row]);
  }

  const PieceBytes& bytes_;
  std::size_t rows_ = 0;
  Array<char> key_bytes_;
  Array<std::size_t> key_ends_{1, 0};
  std::unordered_map<std::string, Array<std::string_view>> by_name_;
};

Buffer chunk_of(Array<std::string_view> cells) {
  Values values{.storage = Storage::bytes, .texts = std::move(cells)};
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values.texts[row].data() == nullptr) values.set_null(row);
  }
  return encode(values);
}

/// Scripts write labels with a line end, or without.
void trim_line_ends(std::span<std::string_view> cells) {
  for (std::string_view& cell : cells) {
    while (cell.ends_with('\n') || cell.ends_with('\r')) cell.remove_suffix(1);
  }
}

/// The records where they were read. What belongs to no sample is squeezed out.
Buffer whole_records(PieceBytes bytes) {
  struct Run {
    std::uint64_t begin;
    std::uint64_t end;
  };
  Array<Run> runs;
  Array<std::uint32_t> offsets;
  std::uint32_t size = 0;
  bytes.for_each_member([&](const TarMember& member, const MemberName& /*name*/, bool starts_sample) {
    if (starts_sample) offsets.push_back(size);
    if (runs.empty() || runs.back().end != member.begin) runs.push_back({member.begin, 0});
    runs.back().end = member.end();
    size += member.end() - member.begin;
  });
  offsets.push_back(size);

  RecordsBuilder records(0);
  records.bytes = std::move(bytes).release();
  records.offsets = std::move(offsets);
  char* const start = records.bytes.data() + sizeof(ChunkHeader);
  char* to = start;
  for (const Run& run : runs) {
    if (to != start + run.begin) std::memmove(to, start + run.begin, run.end - run.begin);
    to += run.end - run.begin;
  }
  records.bytes.resize(sizeof(ChunkHeader) + size);
  return std::move(records).finish();
}

/// Records with the selected members alone, and with a new member for each selected column that is none.
Buffer rewritten_records(const Work& work, const Table& table, const Piece& piece) {
  std::set<std::string> kept;
  std::vector<ColumnRead> added;
  for (const std::uint32_t column : table.selected) {
    if (table.origins[column] == ColumnOrigin::file) {
      kept.insert(lower(table.names()[column]));
    } else {
      added.push_back({.column = column, .as_spelled = true});
    }
  }
  Piece unfiltered = piece;
  unfiltered.kept = {};
  const Block chunks = added.empty() ? Block() : read_columns(work, table, unfiltered, added).chunks;
  std::vector<Values> values;
  for (const Buffer& chunk : chunks) values.push_back(decode(chunk));
  const Array<std::uint32_t> is_written = piece.kept.empty() ? Array<std::uint32_t>() : decode_ids(piece.kept);

  const PieceBytes bytes(work, table, piece);
  RecordsBuilder records(bytes.view().size());
  std::string key;
  bool is_respelled = false;
  const auto end_sample = [&] {
    const std::size_t row = records.offsets.size() - 1;
    for (std::size_t i = 0; i < added.size(); ++i) {
      if (values[i].is_null(row)) continue;
      append_to_sample({key, {}, is_respelled}, table.names()[added[i].column],
                       text_of(field_of(table, added[i]).type, values[i], row), records.bytes);
    }
    records.end_record({});
    if (records.offsets[row] < records.offsets[row + 1] || (!is_written.empty() && is_written[row] == 0)) return;
    fail(printable(bytes.shard()), ": the sample ", quote(key), " has no member among ", option("columns"),
         ", so a shard cannot hold it; leave such samples out with ", option("where"));
  };
  bytes.for_each_member([&](const TarMember& member, const MemberName& name, bool starts_sample) {
    if (starts_sample) {
      if (!key.empty()) end_sample();
      key = name.key;
      is_respelled = name.is_respelled;
    }
    if (kept.contains(column_of_extension(name.extension)))
      records.bytes.append(bytes.view().substr(member.begin, member.end() - member.begin));
  });
  end_sample();
  return std::move(records).finish();
}

}  // namespace

ParsedPiece read_sample_columns(const Work& work, const Table& table, const Piece& piece,
                                std::span<const ColumnRead> reads) {
  const PieceBytes bytes(work, table, piece);
  ParsedPiece parsed{{.begin = piece.begin, .end = piece.end}, {}};
  if (table.takes_checksums) parsed.report.block_hashes = bytes.block_hashes();
  std::vector<std::uint32_t> columns;
  for (const ColumnRead& read : reads) columns.push_back(read.column);
  const Cells cells(bytes, table, columns);
  const Array<std::uint32_t> rows = piece.kept.empty() ? first_numbers(cells.rows()) : piece.kept_rows();
  parsed.report.rows = rows.size();

  for (const ColumnRead& read : reads) {
    const bool is_typed = table.is_typed(read.column);
    const bool is_bytes = field_of(table, read).type.kind == Type::binary;
    Array<std::string_view> own = cells.of(table.names()[read.column], rows, read.shown && !is_bytes);
    Evidence& evidence = parsed.report.evidence.emplace_back();
    if (is_typed && !read.kept) continue;
    if (!is_typed && !is_bytes) trim_line_ends(own);
    Buffer chunk = is_typed ? chunk_of(std::move(own))
                            : parse_cells(table, table.files[piece.file], read, std::move(own), evidence);
    if (read.kept) parsed.chunks.push_back(std::move(chunk));
  }
  return parsed;
}

Buffer read_sample_records(const Work& work, const Table& table, const Piece& piece) {
  const auto is_member = [&](std::uint32_t column) { return table.origins[column] == ColumnOrigin::file; };
  if (table.options.columns.empty() && std::ranges::all_of(table.selected, is_member))
    return whole_records(PieceBytes(work, table, piece));
  return rewritten_records(work, table, piece);
}

}  // namespace cleave::core
