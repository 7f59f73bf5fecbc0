#include "split/row_stream.h"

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
  if (has_records())
    return {piece.filtered(table->format->copier()->read_records(work, *table, piece, plain_line_ends))};
  Block rows = stored_columns.empty() ? Block() : table->format->read_stored(work, *table, piece, stored_columns);
  if (reads.empty()) return rows;
  ParsedPiece parsed = read_columns(work, *table, piece, reads);
  if (parsed.report.fault) fail_at(InputBytes(work, table->files[piece.file].input), *parsed.report.fault);
  std::ranges::move(parsed.chunks, std::back_inserter(rows));
  return rows;
}

RowStream RowStream::open(Job& job, const RowSource& source, const Plan& plan, std::size_t number) {
  const Pass& pass = plan.passes[number];
  RowStream stream{source, pass.assignment};
  if (pass.copies) {
    stream.repetition = Repetition::of(stream.source, *pass.copies, pass.assignment.layout);
    stream.assignment.layout = stream.source.frame.layout;
  }
  for (const std::string& tag : pass.tags)
    stream.tags.push_back(source.has_records() ? source.table->format->copier()->new_cell(*source.table, *plan.tag, tag)
                                               : tag);
  if (pass.shuffle && source.frame.layout.rows() > 0) stream.segments = scatter_to_segments(job, stream, pass);
  return stream;
}

void RowStream::close(Job& job) const {
  if (segments) job.release(segments->fragments.set);
}

std::vector<Need> RowStream::needs(std::size_t item) const {
  if (segments) return segments->fragments.needs(item);
  std::vector<Need> all = source.needs(item);
  if (repetition) all.push_back(repetition->counts.need(item));
  std::ranges::copy(assignment.needs(item), std::back_inserter(all));
  return all;
}

RowStream::Batch RowStream::read(const Work& work, std::size_t item, Block inputs) const {
  if (segments) {
    FragmentReader reader(inputs);
    Batch batch = open_segment(*segments, reader);
    batch.rows = segments->bundling.unpack(reader.rest(source.has_records()));
    return batch;
  }
  Array<std::uint32_t> buckets = assignment.buckets_of(item, inputs);
  if (repetition) {
    const Buffer counts = std::move(inputs.back());
    inputs.pop_back();
    return {repetition->apply(item, counts, source.read(work, item, std::move(inputs))), std::move(buckets)};
  }
  Block rows = source.read(work, item, std::move(inputs));
  if (!tags.empty() && source.has_records()) {
    rows = {source.table->format->copier()->add_cells(*source.table, rows.front(), tags, buckets)};
  } else if (!tags.empty()) {
    Block padded;
    Values texts{Storage::bytes};
    for (const std::string& tag : tags) texts.texts.push_back(padded.emplace_back(Buffer::copy_of(tag)).view());
    rows.push_back(take(encode(texts), buckets));
  }
  return {std::move(rows), std::move(buckets)};
}

Grouping route(Array<std::uint32_t> buckets, std::span<const std::uint32_t> target_of_bucket, std::uint32_t targets,
               std::span<const std::uint32_t> order) {
  const bool direct =
      target_of_bucket.size() == targets && std::ranges::equal(target_of_bucket, std::views::iota(0U, targets));
  if (direct) return {buckets, targets, order};
  for (std::uint32_t& bucket : buckets) bucket = std::min(target_of_bucket[bucket], targets);
  Grouping grouping(buckets, targets + 1, order);
  grouping.drop(targets);
  return grouping;
}

CLEAVE_SERIALIZE(RowSource, frame, columns, table, reads, plain_line_ends, stored_columns)

CLEAVE_SERIALIZE(RowStream, source, assignment, segments, tags, repetition)

}  // namespace cleave::core
