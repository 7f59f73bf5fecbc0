#include "io/filter/filter_rows.h"

#include <algorithm>

#include "base/text.h"
#include "frame/chunk.h"
#include "io/filter/row_filter.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct Kept {
  std::uint64_t rows = 0;
  /// As Piece::kept.
  Buffer marks{};
};

struct FilterChunks {
  static constexpr std::string_view name = "io.filter";
  FrameInfo frame;
  /// The frame's column for each of the condition's.
  std::vector<std::uint32_t> columns;
  ReadOptions options;
  /// Where the rows that are kept go. Without it, they are only marked.
  std::optional<SetId> set{};
  std::optional<RowFilter> filter{};

  RowFilter bind() const {
    Schema fields;
    for (const std::uint32_t column : columns) fields.push_back(frame.schema[column]);
    return {Condition::parse(options.where), fields, options.date_format};
  }

  void setup(Work& /*work*/) { filter = bind(); }
  std::vector<Need> needs(std::size_t chunk) const {
    return frame.schema.empty() ? std::vector<Need>{} : std::vector{frame.need(chunk)};
  }

  Kept map(Work& work, std::size_t chunk, Block inputs) const {
    Block tested;
    for (const std::uint32_t column : columns) tested.push_back(inputs[column]);
    const std::size_t all = frame.layout.rows_in(chunk);
    const Array<std::uint32_t> rows = filter->select(tested, all);
    if (rows.empty()) return {};
    if (set) {
      for (Buffer& column : inputs) column = rows.size() == all ? column : take(column, rows);
      work.put(*set, chunk, std::move(inputs), Keep::while_room);
    }
    if (set || rows.size() == all) return {rows.size()};
    Array<std::uint32_t> marks(all, 0);
    for (const std::uint32_t row : rows) marks[row] = 1;
    return {rows.size(), encode_ids(marks, 1)};
  }

  void serialize(auto& archive) { archive(frame, columns, options, set); }
};

std::vector<Kept> run_filter(Job& job, const FilterChunks& task) {
  task.bind();  // A wrong type is an error even in a table without rows.
  job.stage("filtering");
  std::vector<Kept> chunks = run(job, task, task.frame.homes);
  std::uint64_t rows = 0;
  for (const Kept& chunk : chunks) rows += chunk.rows;
  job.observer().note(
      cat(option("where"), " keeps ", with_commas(rows), " of ", count_of(task.frame.layout.rows(), "row")));
  return chunks;
}

}  // namespace

FrameInfo filter_frame(Job& job, const FrameInfo& frame, const ReadOptions& options) {
  FrameInfo kept{.set = job.new_set(), .schema = frame.schema, .format_notes = frame.format_notes};
  const std::vector<std::uint32_t> columns = find_columns(names_of(frame.schema), Condition::parse(options.where));
  const std::vector<Kept> chunks = run_filter(job, {frame, columns, options, kept.set});
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    if (chunks[chunk].rows > 0) kept.add_chunk(chunks[chunk].rows, chunk, frame.homes[chunk]);
  }
  return kept;
}

std::vector<ColumnRead> condition_reads(const Table& table) {
  const std::string& text = table.options.where;
  // A text such as 'é' would silently equal nothing in a file of another encoding.
  const bool needs_utf8 = std::ranges::any_of(text, [](char byte) { return (byte & 0x80) != 0; });
  std::vector<ColumnRead> reads;
  for (const std::uint32_t column : find_columns(table.names(), Condition::parse(text)))
    reads.push_back({.column = column, .shown = needs_utf8});
  return reads;
}

void filter_pieces(Job& job, Table& table, const FrameInfo& scanned) {
  const Array<std::uint32_t> columns = first_numbers(scanned.schema.size());
  const std::vector<Kept> chunks = run_filter(job, {scanned, {columns.begin(), columns.end()}, table.options});
  CLEAVE_ASSERT(chunks.size() == table.pieces.size());
  std::vector<Piece> pieces;
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    if (chunks[chunk].rows > 0) pieces.emplace_back(table.pieces[chunk]).kept = chunks[chunk].marks;
  }
  table.pieces = std::move(pieces);
}

}  // namespace cleave::core
