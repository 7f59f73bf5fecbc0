#include "split/keys/row_subset.h"

#include "frame/chunk.h"
#include "io/table/table.h"
#include "mrtask/runtime/task.h"
#include "split/assignment.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

struct ReplaceRows {
  static constexpr std::string_view name = "subset.replace_rows";
  RowSubset subset;
  KeyFrame own;
  std::uint32_t largest = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = subset.column().needs(chunk);
    if (subset.counts().rows_in(chunk) > 0) all.push_back(own.needs(subset.chunk_of(chunk, own.frame.layout)).front());
    return all;
  }
  void map(Work& work, std::size_t chunk, Block inputs) const {
    if (inputs.size() > 1) {
      Array<std::uint32_t> numbers = decode_ids(inputs.front());
      const Array<std::uint32_t> replacements = decode_ids(inputs.back());
      const std::uint32_t* next = replacements.data();
      for (const std::uint32_t row : subset.rows_in(inputs.front())) numbers[row] = *next++;
      inputs = {encode_ids(numbers, largest)};
    }
    work.put(set, chunk, std::move(inputs), subset.column().keep);
  }
};

}  // namespace

RowSubset::RowSubset(Job& job, KeyFrame column, std::uint32_t number, bool is_wanted)
    : column_(std::move(column)), number_(number), is_wanted_(is_wanted) {
  const auto count = [](ChunkInput& chunk, const RowSubset& subset) {
    return Block{Buffer(Array<std::uint64_t>(1, subset.rows_in(chunk.columns.front()).size()))};
  };
  for (const Block& rows : map_chunks<"subset.count">(count, *this).collect(job, {column_}))
    counts_.add_chunk(rows.front().as<std::uint64_t>().front());
}

std::size_t RowSubset::chunk_of(std::size_t chunk, const Layout& own) const {
  CLEAVE_ASSERT(counts_.rows_in(chunk) > 0 && own.rows() == rows());
  return std::ranges::lower_bound(own.starts, counts_.starts[chunk]) - own.starts.begin();
}

Array<std::uint32_t> RowSubset::rows_in(const Buffer& numbers) const {
  Array<std::uint32_t> marks = decode_ids(numbers);
  std::ranges::transform(marks, marks.begin(),
                         [number = number_](std::uint32_t own) { return own == number ? 1U : 0U; });
  Array<std::uint32_t> rows(marks.size());
  const std::size_t count = find_rows_with(marks, is_wanted_ ? 1 : 0, 1, rows.data());
  rows.resize(count);
  return rows;
}

KeyFrame RowSubset::narrow(Job& job, const KeyFrame& columns) const {
  const auto take_rows = [](ChunkInput& chunk, const RowSubset& subset) {
    const Array<std::uint32_t> rows = subset.rows_in(chunk.columns.back());
    chunk.columns.pop_back();
    for (Buffer& column : chunk.columns) column = rows.empty() ? Buffer() : take(column, rows);
    return std::move(chunk.columns);
  };
  KeyFrame narrowed = map_chunks<"subset.narrow">(take_rows, *this).store(job, {columns, column_}, columns.schema());
  FrameInfo own{narrowed.frame.set, narrowed.frame.schema};
  for (std::size_t chunk = 0; chunk < counts_.chunks(); ++chunk) {
    if (counts_.rows_in(chunk) > 0) own.add_chunk(counts_.rows_in(chunk), chunk, narrowed.frame.homes[chunk]);
  }
  narrowed.frame = std::move(own);
  return narrowed;
}

Table RowSubset::narrow(Job& job, Table table) const {
  CLEAVE_ASSERT(table.pieces.size() == counts_.chunks());
  const auto mark = [](ChunkInput& chunk, const RowSubset& subset, const std::vector<Buffer>& kept) {
    const Array<std::uint32_t> rows = subset.rows_in(chunk.columns.front());
    if (rows.empty()) return Block{};
    // The piece may have left out rows already, and its marks count those too.
    const Piece piece{.kept = kept[chunk.number]};
    const Array<std::uint32_t> in_piece = piece.kept.empty() ? Array<std::uint32_t>() : piece.kept_rows();
    Array<std::uint32_t> marks(rows_of(piece.kept.empty() ? chunk.columns.front() : piece.kept), 0);
    for (const std::uint32_t row : rows) marks[in_piece.empty() ? row : in_piece[row]] = 1;
    return Block{rows.size() == marks.size() ? Buffer() : encode_ids(marks, 1)};
  };
  std::vector<Buffer> kept;
  for (const Piece& piece : table.pieces) kept.push_back(piece.kept);
  const std::vector<Block> marks = map_chunks<"subset.mark">(mark, *this, kept).collect(job, {column_});
  std::vector<Piece> pieces;
  for (std::size_t chunk = 0; chunk < marks.size(); ++chunk) {
    if (!marks[chunk].empty()) pieces.emplace_back(table.pieces[chunk]).kept = marks[chunk].front();
  }
  table.pieces = std::move(pieces);
  return table;
}

KeyFrame RowSubset::replace(Job& job, const KeyFrame& own, std::uint32_t largest) const {
  const KeyFrame replaced = column_.with(column_.numbers(job.new_set()));
  run(job, ReplaceRows{*this, own, largest, replaced.frame.set}, replaced.frame.homes);
  return replaced;
}

}  // namespace cleave::core
