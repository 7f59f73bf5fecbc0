#include "split/repetition.h"

#include <algorithm>

#include "frame/chunk.h"
#include "split/row_stream.h"

namespace cleave::core {

Repetition Repetition::of(RowSource& source, const FrameInfo& counts, const Layout& totals) {
  constexpr std::uint64_t most_growth = 4;
  constexpr std::uint64_t fewest_rows = 64;
  const FrameInfo frame = std::exchange(source.frame, {source.frame.set, source.frame.schema});
  const std::vector<Piece> pieces = source.table ? std::exchange(source.table->pieces, {}) : std::vector<Piece>{};
  Repetition repetition{{counts.set, counts.schema}};
  for (std::size_t chunk = 0; chunk < totals.chunks(); ++chunk) {
    const std::uint64_t rows_read = source.table ? pieces[chunk].rows.value_or(0) : frame.layout.rows_in(chunk);
    const std::uint64_t step = std::max(most_growth * rows_read, fewest_rows);
    for (std::uint64_t done = 0; done < totals.rows_in(chunk); done += step) {
      const std::uint64_t rows = std::min<std::uint64_t>(step, totals.rows_in(chunk) - done);
      source.frame.add_chunk(rows, frame.blocks[chunk], frame.homes[chunk]);
      if (source.table) source.table->pieces.push_back(pieces[chunk]);
      repetition.counts.add_chunk(rows, counts.blocks[chunk], counts.homes[chunk]);
      repetition.skipped.push_back(done);
    }
  }
  return repetition;
}

Block Repetition::apply(std::size_t item, const Buffer& chunk, Block rows) const {
  const Values copies = decode(chunk);
  const std::size_t wanted = counts.layout.rows_in(item);
  Array<std::uint32_t> picks;
  std::uint64_t reached = 0;
  for (std::uint32_t row = 0; row < copies.size() && picks.size() < wanted; ++row) {
    reached += copies.integers[row];
    if (reached > skipped[item]) picks.resize(std::min<std::uint64_t>(reached - skipped[item], wanted), row);
  }
  CLEAVE_ASSERT(picks.size() == wanted);
  for (Buffer& column : rows) column = take(column, picks);
  return rows;
}

}  // namespace cleave::core
