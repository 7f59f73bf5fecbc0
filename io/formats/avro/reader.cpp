#include "io/formats/avro/reader.h"

#include <bit>

#include "base/text.h"
#include "frame/chunk_format.h"
#include "io/formats/avro/arrow_types.h"
#include "io/formats/avro/large_blocks.h"
#include "io/formats/avro/limits.h"
#include "io/formats/avro/record_reader.h"
#include "io/formats/avro/schema_text.h"
#include "io/table/column_types.h"

namespace cleave::core::avro {
namespace {

/// Nothing tells its size beforehand.
std::string read_header_bytes(const InputBytes& input) {
  Array<char> bytes;
  for (std::uint64_t size = 16 << 10;; size *= 4) {
    input.append(bytes.size(), size - bytes.size(), bytes);
    try {
      Cursor cursor(view_of(bytes));
      Header::read(cursor);
      return {std::as_const(bytes).data(), cursor.at};
    } catch (const Damage& damage) {
      if (!damage.is_cut_short) throw;
      if (bytes.size() == input.size()) throw Damage{"it ends inside its header"};
      if (size >= longest_header)
        throw Damage{cat("its header has more than ", size_text(longest_header), ", which is the limit")};
    }
  }
}

/// The stored bytes that unpack to about `usual_size`. A power of two suits the blocks of the input's checksum.
std::uint64_t piece_size(const FileNotes& notes, std::uint64_t usual_size) {
  const std::uint64_t stored = usual_size * (notes.block_bytes + 1) / (notes.unpacked_bytes + 1);
  return std::bit_ceil(std::max({stored, notes.block_bytes, std::uint64_t{4096}}));
}

/// One reading of one piece. Its methods throw a Fault for bad input.
class PieceReader {
 public:
  PieceReader(const Work& work, const Table& table, const Piece& piece)
      : table_(table),
        piece_(piece),
        file_(table.files[piece.file]),
        notes_(FileNotes::of(file_.reader_notes)),
        schema_(schema_of(table, notes_)) {
    const bool takes_checksums = table.takes_checksums && !piece.rows && !file_.input.is_spooled;
    unpacked_ = notes_.large_blocks.empty()
                    ? unpack_piece(InputBytes(work, file_.input), notes_, piece, takes_checksums)
                    : read_run(work, file_, notes_, piece);
  }

  PieceReport& report() { return unpacked_.report; }

  Block read_columns(std::span<const std::uint32_t> columns) {
    std::vector<std::uint32_t> fields;
    for (const std::uint32_t column : columns) fields.push_back(file_.field_of(column));
    count_rows();
    RecordReader reader = read_runs(fields, nullptr);
    std::map<std::uint32_t, Buffer> by_field;
    Block chunks;
    try {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const auto [place, is_new] = by_field.try_emplace(fields[i]);
        if (is_new) place->second = reader.chunk_of(fields[i], table_.head.schema[columns[i]]);
        chunks.push_back(place->second);
      }
    } catch (const Error& error) {
      throw Fault{unpacked_.runs.front().offset, cat("in this block or one soon after, ", error.what())};
    }
    return chunks;
  }

  Buffer read_records() {
    count_rows();
    Array<std::uint32_t> offsets(report().rows + 1);
    offsets[0] = 0;
    read_runs({}, offsets.data() + 1);
    std::size_t end = sizeof(ChunkHeader);
    for (const UnpackedPiece::Run& run : unpacked_.runs) {
      if (run.begin != end) std::memmove(&unpacked_.bytes[end], &unpacked_.bytes[run.begin], run.size);
      end += run.size;
    }
    ChunkDraft draft(plain_header(report().rows, record_bytes_), std::move(unpacked_.bytes));
    std::ranges::copy(offsets, draft.offsets());
    return std::move(draft).finish();
  }

 private:
  void count_rows() {
    if (const std::optional<Fault>& fault = report().fault) throw Fault(*fault);
    for (const UnpackedPiece::Run& run : unpacked_.runs) {
      try {
        RecordReader::check_count(schema_, run.rows, run.size);
        report().rows += run.rows;
        record_bytes_ += run.size;
        RecordReader::check_count(schema_, report().rows, record_bytes_);
      } catch (const Damage& damage) {
        throw block_fault(run.offset, damage);
      }
    }
    if (piece_.rows && report().rows != *piece_.rows) fail_changed(file_.input);
  }

  RecordReader read_runs(std::span<const std::uint32_t> fields, std::uint32_t* ends) {
    auto run = unpacked_.runs.begin();
    try {
      RecordReader reader(schema_, fields, report().rows, record_bytes_);
      for (; run != unpacked_.runs.end(); ++run) {
        reader.read(unpacked_.records(*run), run->rows, ends);
        if (ends != nullptr) ends += run->rows;
      }
      return reader;
    } catch (const Damage& damage) {
      throw block_fault(run->offset, damage);
    }
  }

  const Table& table_;
  const Piece& piece_;
  const TableFile& file_;
  FileNotes notes_;
  AvroSchema schema_;
  UnpackedPiece unpacked_;
  std::uint64_t record_bytes_ = 0;
};

}  // namespace

FileHead read_avro_head(const InputBytes& input, const ReadOptions& options) try {
  const std::string bytes = read_header_bytes(input);
  const Header header = Header::of(bytes);
  const AvroSchema schema(header.schema);
  if (schema.columns().empty()) throw Damage{"its records have no fields"};
  FileNotes notes{header.schema, codec_named(header.codec), header.sync, bytes.size(), header.hash()};
  survey_blocks(input, options, notes);
  FileHead head;
  head.data_begin = notes.large_blocks.empty() ? bytes.size() : 0;
  head.format_notes = notes_of(header);
  head.reader_notes = notes.packed();
  for (const AvroField& field : schema.columns()) {
    head.names.push_back(field.column);
    head.schema.push_back(column_type_of(field).field());
  }
  return head;
} catch (const Damage& damage) {
  fail(printable(input.input().name), " cannot be read as Avro: ", damage.problem);
}

void join_avro_heads(Table& table, const std::vector<FileHead>& heads) {
  unify_column_types(table, heads);
  Header common = header_in(table.head.format_notes).value();
  const std::string usual = schema_text(AvroSchema(common.schema));
  for (std::size_t i = 0; i < heads.size(); ++i) {
    const std::optional<Header> own = header_in(heads[i].format_notes);
    if (!own) continue;
    std::erase_if(common.metadata, [&](const auto& entry) {
      const auto found = own->metadata.find(entry.first);
      return found == own->metadata.end() || found->second != entry.second;
    });
    if (own->schema != common.schema && schema_text(AvroSchema(own->schema)) != usual) continue;
    FileNotes notes = FileNotes::of(table.files[i].reader_notes);
    notes.schema.clear();
    table.files[i].reader_notes = notes.packed();
  }
  table.head.format_notes = notes_of(common);
}

void cut_avro(Job& job, Table& table, std::uint64_t usual_size) {
  // Each piece parses the schema again, which must cost little beside its records.
  usual_size = std::clamp<std::uint64_t>(64 * table.head.format_notes.size(), usual_size,
                                         std::max(usual_size, 4 * frame_chunk_size));
  const std::uint64_t given_size = table.options.chunk_size;
  cut_large_blocks(job, table, given_size > 0 ? given_size : usual_size);
  for (std::uint32_t index = 0; index < table.files.size(); ++index) {
    const TableFile& file = table.files[index];
    const FileNotes notes = FileNotes::of(file.reader_notes);
    for (std::uint64_t run = 0; run < file.groups.size(); ++run) table.pieces.push_back({index, run, run + 1, true});
    if (!notes.large_blocks.empty()) continue;
    const std::uint64_t size = given_size > 0 ? given_size : piece_size(notes, usual_size);
    for (std::uint64_t begin = file.data_begin; begin < file.data_end; begin = table.pieces.back().end)
      table.pieces.push_back(
          {index, begin, std::min((begin / size + 1) * size, file.data_end), begin == file.data_begin});
  }
}

ParsedPiece read_avro_columns(const Work& work, const Table& table, const Piece& piece,
                              std::span<const ColumnRead> reads) {
  const std::vector<RowGroup>& runs = table.files[piece.file].groups;
  std::optional<PieceReader> reader;
  const auto read = [&](std::span<const std::uint32_t> columns, PieceReport& report) {
    if (columns.empty() && !runs.empty()) {
      // The run was checked and counted when it was cut.
      report = {.begin = piece.begin, .end = piece.end, .rows = runs[piece.begin].rows.value()};
      return Block{};
    }
    Block chunks = reader.emplace(work, table, piece).read_columns(columns);
    report = reader->report();
    return chunks;
  };
  try {
    return read_typed_columns(table, piece, reads, read);
  } catch (const Fault& fault) {
    reader.value().report().fault = fault;
    return {std::move(reader->report()), {}};
  }
}

Buffer read_avro_records(const Work& work, const Table& table, const Piece& piece) try {
  CLEAVE_ASSERT(piece.rows.has_value());
  return PieceReader(work, table, piece).read_records();
} catch (const Fault& fault) {
  fail_at(InputBytes(work, table.files[piece.file].input), fault);
}

}  // namespace cleave::core::avro
