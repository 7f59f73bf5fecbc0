#include "split/feed.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/serialize.h"
#include "frame/chunk.h"
#include "frame/values.h"
#include "split/shuffle.h"

namespace cleave::core {

RowSource RowSource::of_frame(FrameInfo frame) {
  std::vector<std::uint32_t> columns(frame.schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  return {std::move(frame), std::move(columns)};
}

Block RowSource::read(const Work& work, std::size_t chunk, Block inputs) const {
  if (!table) return inputs;
  const Piece& piece = table->pieces[chunk];
  if (reads.empty()) return {table->format->copier()->read_records(work, *table, piece, plain_line_ends)};
  ParsedPiece parsed = read_columns(work, *table, piece, reads);
  if (parsed.report.fault) fail_at(InputBytes(work, table->files[piece.file].input), *parsed.report.fault);
  return std::move(parsed.chunks);
}

Feed Feed::open(Job& job, const RowSource& source, const Plan& plan, std::size_t number) {
  const Pass& pass = plan.passes[number];
  Feed feed{source, pass.assignment};
  for (const std::string& tag : pass.tags)
    feed.tags.push_back(source.has_records() ? source.table->format->copier()->new_cell(*source.table, *plan.tag, tag)
                                             : tag);
  if (pass.shuffle && source.frame.layout.rows() > 0) feed.buckets = scatter_to_buckets(job, feed, pass);
  return feed;
}

void Feed::close(Job& job) const {
  if (buckets) job.release(buckets->fragments.set);
}

std::vector<Need> Feed::needs(std::size_t item) const {
  if (buckets) return buckets->fragments.needs(item);
  std::vector<Need> all = source.needs(item);
  std::ranges::copy(assignment.needs(item), std::back_inserter(all));
  return all;
}

Feed::Batch Feed::read(const Work& work, std::size_t item, Block inputs) const {
  if (buckets) return gather_bucket(inputs, source.has_records());
  Array<std::uint32_t> cells = assignment.cells_of(item, inputs);
  Block rows = source.read(work, item, std::move(inputs));
  if (!tags.empty() && source.has_records()) {
    rows = {source.table->format->copier()->add_cells(rows.front(), tags, cells)};
  } else if (!tags.empty()) {
    Block padded;
    Values texts{Storage::bytes};
    for (const std::string& tag : tags) texts.texts.push_back(padded.emplace_back(Buffer::copy_of(tag)).view());
    rows.push_back(take(encode(texts), cells));
  }
  return {std::move(rows), std::move(cells)};
}

Grouping route(Array<std::uint32_t> cells, std::span<const std::uint32_t> target_of_cell, std::uint32_t targets) {
  const bool direct =
      target_of_cell.size() == targets && std::ranges::equal(target_of_cell, std::views::iota(0U, targets));
  if (direct) return {cells, targets};
  for (std::uint32_t& cell : cells) cell = std::min(target_of_cell[cell], targets);
  Grouping grouping(cells, targets + 1);
  grouping.drop(targets);
  return grouping;
}

CLEAVE_SERIALIZE(RowSource, frame, columns, table, reads, plain_line_ends)

CLEAVE_SERIALIZE(Feed, source, assignment, buckets, tags)

}  // namespace cleave::core
