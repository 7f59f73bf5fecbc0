#include "io/formats/arrow/columnar.h"

#include <algorithm>
#include <set>

#include "base/assert.h"
#include "base/text.h"
#include "frame/arrow/import.h"
#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/widen.h"
#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/metadata/stored_schema.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

/// Whether the file has the column's values, and not only a range for them.
bool is_stored(const TableFile& file, const ReaderNotes& notes, std::uint32_t column) {
  return file.has(column) && !(notes.range && file.field_of(column) + 1 == file.fields);
}

/// The values of the file's range in the rows of a piece.
Buffer range_chunk(const TableFile& file, const ReaderNotes& notes, const Piece& piece, const Field& column) {
  const auto [start, step] = notes.range.value();
  std::uint64_t row = 0;
  for (const RowGroup& earlier : std::span(file.groups).first(piece.begin)) row += earlier.rows.value();
  Values values{.integers = Array<std::int64_t>(file.groups[piece.begin].rows.value())};
  for (std::int64_t& value : values.integers) value = static_cast<std::int64_t>(start + step * row++);
  Array<char> bytes;
  return encode(widen(std::move(values), {Type::integer}, column, bytes));
}

/// Calls `visit` with the chunks of each batch of a group, until it returns false.
void read_batches(const InputBytes& bytes, const Table& table, const TableFile& file, std::size_t group,
                  std::span<const std::uint32_t> columns, std::size_t rows,
                  const std::function<bool(Block, std::size_t)>& visit) {
  std::set<int> wanted;
  for (const std::uint32_t column : columns) wanted.insert(static_cast<int>(file.field_of(column)));
  if (wanted.empty()) wanted.insert(0);
  const std::vector<int> fields(wanted.begin(), wanted.end());
  const ReaderNotes notes = ReaderNotes::of(file.reader_notes);
  ArrowModule::get().read(bytes, notes, group, fields, rows, [&](const ArrowType& type, const ArrowArray& batch) {
    Block chunks;
    for (const std::uint32_t column : columns) {
      const auto place = std::ranges::lower_bound(fields, static_cast<int>(file.field_of(column))) - fields.begin();
      try {
        chunks.push_back(import_chunk(type.children[place], *batch.children[place], batch.offset, batch.length,
                                      table.head.schema[column]));
      } catch (const Error& error) {
        fail(printable(file.input.name), ": ", error.what());
      }
    }
    return batch.length == 0 || visit(std::move(chunks), batch.length);
  });
}

/// Streams the row groups that are too large to be held into the job's spill, as smaller batches.
struct Rebatch {
  static constexpr std::string_view name = "io.rebatch";

  Table table;
  /// The file and the group.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> groups;

  std::vector<RowGroup> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const TableFile& file = table.files[groups[item].first];
    const RowGroup& group = file.groups[groups[item].second];
    const ReaderNotes notes = ReaderNotes::of(file.reader_notes);
    const std::uint64_t limit = table.options.chunk_size > 0
                                    ? table.options.chunk_size
                                    : std::min(std::uint64_t{256} << 20, work.budget()->limit() / 16 / work.threads());
    // A range needs the number of rows in each group.
    if (group.bytes <= limit && (group.rows || !notes.range)) return {group};

    std::vector<std::uint32_t> columns;
    for (std::uint32_t column = 0; column < table.head.schema.size(); ++column) {
      if (is_stored(file, notes, column)) columns.push_back(column);
    }
    const std::uint64_t row_bytes = group.rows.value_or(0) > 0 ? group.bytes / *group.rows + 1 : 16 * columns.size();
    const std::uint64_t rows = std::max<std::uint64_t>(1, std::min(limit, std::uint64_t{16} << 20) / row_bytes);
    std::vector<RowGroup> batches;
    std::uint64_t total = 0;
    read_batches(InputBytes(work, file.input), table, file, group.number, columns, rows,
                 [&](const Block& chunks, std::size_t count) {
                   work.throw_if_cancelled();
                   Block all(table.head.schema.size());
                   for (std::size_t i = 0; i < columns.size(); ++i) all[columns[i]] = chunks[i];
                   batches.push_back({.rows = count, .stored = work.spill()->store(all)});
                   total += count;
                   return table.options.enough_lines == 0 || total < table.options.enough_lines;
                 });
    return batches;
  }
};

Block read_stored(const Work& work, const Table& table, const Piece& piece, std::span<const std::uint32_t> columns,
                  PieceReport& report) {
  const TableFile& file = table.files[piece.file];
  const RowGroup& group = file.groups[piece.begin];
  report = {.begin = piece.begin, .end = piece.end, .rows = group.rows.value_or(0)};
  Block chunks;
  if (group.stored) {
    for (const std::uint32_t column : columns) work.spill()->restore(*group.stored, column, 1, chunks);
    return chunks;
  }
  if (group.rows && columns.empty()) return chunks;
  std::vector<Block> batches;
  report.rows = 0;
  read_batches(InputBytes(work, file.input), table, file, group.number, columns, INT32_MAX,
               [&](Block batch, std::size_t rows) {
                 batches.push_back(std::move(batch));
                 report.rows += rows;
                 return true;
               });
  if (group.rows && report.rows != *group.rows)
    fail(printable(file.input.name), " is damaged: a row group has other rows than its metadata says");
  if (batches.size() == 1) return batches.front();
  for (std::size_t i = 0; i < columns.size(); ++i)
    chunks.push_back(encode(decode_column(batches, i, table.head.schema[columns[i]].type.storage())));
  return chunks;
}

}  // namespace

FileHead read_columnar_head(const InputBytes& bytes) {
  FileHead head = ArrowModule::get().read_head(bytes);
  restore_pandas_index(head, [&] {
    std::uint64_t total = 0;
    for (RowGroup& group : head.groups) {
      std::uint64_t rows = group.rows.value_or(0);
      const auto count = [&](const ArrowType& /*type*/, const ArrowArray& batch) {
        rows += batch.length;
        return true;
      };
      if (!group.rows) ArrowModule::get().read(bytes, {}, group.number, {0}, INT32_MAX, count);
      if (group.bytes != UINT64_MAX) group.rows = rows;  // A stream has no size to divide by its rows.
      total += rows;
    }
    return total;
  });
  return head;
}

void cut_columnar(Job& job, Table& table) {
  Rebatch task{table, {}};
  std::uint64_t rows = 0;
  for (std::uint32_t file = 0; file < table.files.size(); ++file) {
    for (std::uint32_t group = 0; group < table.files[file].groups.size(); ++group) {
      if (table.options.enough_lines > 0 && rows > table.options.enough_lines) break;
      task.groups.emplace_back(file, group);
      rows += table.files[file].groups[group].rows.value_or(0);
    }
    table.files[file].groups.clear();
  }
  const auto origins = task.groups;
  const NodeId reader = table.nodes.front();
  const auto batches = run(job, std::move(task), std::vector(origins.size(), reader));
  for (std::size_t i = 0; i < origins.size(); ++i) {
    std::vector<RowGroup>& groups = table.files[origins[i].first].groups;
    for (const RowGroup& batch : batches[i]) {
      table.pieces.push_back({origins[i].first, groups.size(), groups.size() + 1, true});
      groups.push_back(batch);
      if (batch.stored) table.nodes = {reader};
    }
  }
}

Block read_columnar(const Work& work, const Table& table, const Piece& piece, std::span<const std::uint32_t> columns,
                    PieceReport& report) {
  const TableFile& file = table.files[piece.file];
  CLEAVE_ASSERT(piece.begin < file.groups.size() && piece.end == piece.begin + 1);
  const ReaderNotes notes = ReaderNotes::of(file.reader_notes);
  std::vector<std::uint32_t> stored(columns.begin(), columns.end());
  std::erase_if(stored, [&](std::uint32_t column) { return !is_stored(file, notes, column); });
  Block chunks = read_stored(work, table, piece, stored, report);
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (!is_stored(file, notes, columns[i]))
      chunks.insert(chunks.begin() + i, range_chunk(file, notes, piece, table.head.schema[columns[i]]));
  }
  return chunks;
}

}  // namespace cleave::core
