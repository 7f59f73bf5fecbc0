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
#include "io/formats/arrow/pages/group_parts.h"
#include "io/formats/arrow/pages/leaf_writer.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

/// Neither depends on the memory or the threads, since pieces become the row groups of the parts.
constexpr std::uint64_t largest_whole_group = std::uint64_t{32} << 20;
constexpr std::uint64_t part_bytes = std::uint64_t{8} << 20;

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

/// Arrow reads no range of rows, so it is given a file that has only those. The other fields' leaves are empty in it.
Buffer excerpt_of(const Work& work, const InputBytes& bytes, const TableFile& file, std::size_t index,
                  const std::set<int>& fields) {
  std::vector<LeafPages> leaves = ArrowModule::get().leaf_pages(bytes, file.groups[index].number);
  ParquetGroup excerpt(file.groups[index].bytes);
  for (const LeafPages& pages : leaves) {
    const bool is_wanted = fields.contains(static_cast<int>(pages.leaf.field));
    add_leaf(pages.leaf, {"", false}, is_wanted ? read_leaf(work, bytes, file.groups, index, pages) : LeafRows{},
             excerpt);
  }
  return std::move(excerpt).finish(file.groups[index].rows.value(), ArrowModule::get().without_rows(bytes).view());
}

/// Calls `visit` with the chunks of each batch of one of the file's groups, until it returns false.
void read_batches(const Work& work, const Table& table, const TableFile& file, std::size_t index,
                  std::span<const std::uint32_t> columns, std::size_t rows,
                  const std::function<bool(Block, std::size_t)>& visit) {
  std::set<int> wanted;
  for (const std::uint32_t column : columns) wanted.insert(static_cast<int>(file.field_of(column)));
  if (wanted.empty()) wanted.insert(0);
  const std::vector<int> fields(wanted.begin(), wanted.end());
  const ReaderNotes notes = ReaderNotes::of(file.reader_notes);
  const auto import = [&](const ArrowType& type, const ArrowArray& batch) {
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
  };
  const InputBytes bytes(work, file.input);
  if (file.groups[index].first_row) {
    ArrowModule::get().read_excerpt(bytes, excerpt_of(work, bytes, file, index, wanted), notes, fields, import);
  } else {
    ArrowModule::get().read(bytes, notes, file.groups[index].number, fields, rows, import);
  }
}

std::uint64_t largest_piece(const Table& table) {
  return table.options.chunk_size > 0 ? table.options.chunk_size : largest_whole_group;
}

struct CutGroups {
  static constexpr std::string_view name = "io.cut_groups";

  Table table;
  /// The file and the group.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> groups;

  std::vector<RowGroup> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const TableFile& file = table.files[groups[item].first];
    const RowGroup& group = file.groups[groups[item].second];
    const ReaderNotes notes = ReaderNotes::of(file.reader_notes);
    const std::uint64_t limit = std::min(largest_piece(table), part_bytes);
    if (!notes.forms.empty()) {
      const InputBytes bytes(work, file.input);
      const std::vector<LeafPages> leaves = ArrowModule::get().leaf_pages(bytes, group.number);
      if (std::ranges::count(leaves, "", &LeafPages::codec) == 0) return cut_group(bytes, group, leaves, limit);
    }
    std::vector<std::uint32_t> columns;
    for (std::uint32_t column = 0; column < table.head.schema.size(); ++column) {
      if (is_stored(file, notes, column)) columns.push_back(column);
    }
    const std::uint64_t row_bytes = group.rows.value_or(0) > 0 ? group.bytes / *group.rows + 1 : 16 * columns.size();
    const std::uint64_t rows = std::max<std::uint64_t>(1, limit / row_bytes);
    std::vector<RowGroup> batches;
    std::uint64_t total = 0;
    read_batches(work, table, file, groups[item].second, columns, rows, [&](const Block& chunks, std::size_t count) {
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

Block read_fields(const Work& work, const Table& table, const Piece& piece, std::span<const std::uint32_t> columns,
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
  read_batches(work, table, file, piece.begin, columns, INT32_MAX, [&](Block batch, std::size_t rows) {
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
  std::vector<std::pair<std::uint32_t, std::uint32_t>> to_cut;
  std::uint64_t rows = 0;
  for (std::uint32_t number = 0; number < table.files.size(); ++number) {
    TableFile& file = table.files[number];
    for (std::uint32_t index = 0; index < file.groups.size(); ++index) {
      if (table.options.enough_lines > 0 && rows > table.options.enough_lines) {
        file.groups.resize(index);
        break;
      }
      const RowGroup& group = file.groups[index];
      rows += group.rows.value_or(0);
      // A range needs the number of rows in each group.
      if (group.bytes > largest_piece(table) || (!group.rows && ReaderNotes::of(file.reader_notes).range))
        to_cut.emplace_back(number, index);
    }
  }
  const NodeId reader = table.nodes.front();
  const auto parts = to_cut.empty() ? std::vector<std::vector<RowGroup>>()
                                    : run(job, CutGroups{table, to_cut}, std::vector(to_cut.size(), reader));
  for (std::uint32_t number = 0, next = 0; number < table.files.size(); ++number) {
    std::vector<RowGroup>& groups = table.files[number].groups;
    for (std::uint32_t index = 0; const RowGroup& group : std::exchange(groups, {})) {
      const bool is_cut = next < to_cut.size() && to_cut[next] == std::pair(number, index);
      for (const RowGroup& part : is_cut ? std::span(parts[next++]) : std::span(&group, 1)) {
        table.pieces.push_back({number, groups.size(), groups.size() + 1, true});
        groups.push_back(part);
        if (part.stored) table.nodes = {reader};
      }
      ++index;
    }
  }
}

std::vector<std::uint64_t> parquet_forms(const Table& table) {
  std::vector<std::uint64_t> forms;
  for (const TableFile& file : table.files) {
    if (file.groups.empty()) continue;
    const std::vector<std::uint64_t> own = ReaderNotes::of(file.reader_notes).forms;
    if (own.empty() || std::ranges::any_of(file.groups, [](const RowGroup& group) { return group.stored.has_value(); }))
      return {};
    const bool is_first = forms.empty();
    forms.resize(table.head.schema.size());
    for (std::uint32_t column = 0; column < forms.size(); ++column) {
      const bool is_own = table.origins[column] == ColumnOrigin::file && file.field_of(column) < own.size();
      forms[column] =
          is_own && (is_first || forms[column] == own[file.field_of(column)]) ? own[file.field_of(column)] : 0;
    }
  }
  return forms;
}

Block read_parquet_leaves(const Work& work, const Table& table, const Piece& piece,
                          std::span<const std::uint32_t> columns) {
  const TableFile& file = table.files[piece.file];
  InputBytes bytes(work, file.input);
  if (file.groups.size() == 1) bytes.hold_if_small();
  const std::vector<LeafPages> leaves = ArrowModule::get().leaf_pages(bytes, file.groups[piece.begin].number);
  const Array<std::uint32_t> kept = piece.kept.empty() ? Array<std::uint32_t>() : piece.kept_rows();
  Block sections;
  sections.reserve(leaves.size() * LeafRows::sections);
  for (const std::uint32_t column : columns) {
    for (const LeafPages& pages : std::ranges::equal_range(leaves, file.field_of(column), {},
                                                           [](const LeafPages& each) { return each.leaf.field; })) {
      const LeafRows rows = read_leaf(work, bytes, file.groups, piece.begin, pages);
      (piece.kept.empty() ? rows : take_each(pages.leaf, rows, std::array{Selection(kept)}, true).front())
          .append_to(sections);
    }
  }
  return sections;
}

Block read_columnar(const Work& work, const Table& table, const Piece& piece, std::span<const std::uint32_t> columns,
                    PieceReport& report) {
  const TableFile& file = table.files[piece.file];
  CLEAVE_ASSERT(piece.begin < file.groups.size() && piece.end == piece.begin + 1);
  const ReaderNotes notes = ReaderNotes::of(file.reader_notes);
  std::vector<std::uint32_t> stored(columns.begin(), columns.end());
  std::erase_if(stored, [&](std::uint32_t column) { return !is_stored(file, notes, column); });
  Block chunks = read_fields(work, table, piece, stored, report);
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (!is_stored(file, notes, columns[i]))
      chunks.insert(chunks.begin() + i, range_chunk(file, notes, piece, table.head.schema[columns[i]]));
  }
  return chunks;
}

}  // namespace cleave::core
