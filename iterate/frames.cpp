#include "iterate/frames.h"

#include "base/radix_sort.h"
#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/assignment.h"
#include "split/fragments.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

Array<std::uint32_t> order_of(const Values& keys) {
  CLEAVE_ASSERT(keys.storage != Storage::floats);
  Array<std::uint32_t> order = first_numbers(keys.size());
  if (keys.storage == Storage::bytes) {
    std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return keys.texts[row]; });
  } else {
    radix_sort(order, [&](std::uint32_t row) { return ordinal_of({}, keys.integers[row]); });
  }
  return order;
}

/// A chunk's block for an Exchange. `bounds` has the first key of each range but the first.
Block send_to_ranges(const Block& columns, const Buffer& bounds) {
  const Values keys = decode(columns.front());
  const Values starts = decode(bounds);
  Array<std::uint32_t> ranges(keys.size());
  for (std::size_t row = 0; row < ranges.size(); ++row) {
    ranges[row] = keys.storage == Storage::bytes
                      ? std::ranges::upper_bound(starts.texts, keys.texts[row]) - starts.texts.begin()
                      : std::ranges::upper_bound(starts.integers, keys.integers[row]) - starts.integers.begin();
  }
  return make_fragments(columns, Grouping(ranges, starts.size() + 1), starts.size() + 1);
}

struct SortRange {
  static constexpr std::string_view name = "iterate.sort_range";
  Exchange fragments;
  SetId set = 0;

  std::vector<Need> needs(std::size_t range) const { return fragments.needs(range); }
  std::uint64_t map(Work& work, std::size_t range, const Block& inputs) const {
    FragmentReader reader(inputs);
    if (reader.at_end()) return 0;
    const Values keys = reader.next_column();
    const Array<std::uint32_t> order = order_of(keys);
    Block columns{encode(keys.gather(order))};
    while (!reader.at_end()) columns.push_back(take(reader.next_chunk(), order));
    work.put(set, range, std::move(columns), Keep::in_memory);
    return order.size();
  }
};

}  // namespace

Gathered::Gathered(Job& job, const KeyFrame& frame)
    : schema(frame.schema()),
      blocks(map_chunks<"iterate.fetch">([](ChunkInput& chunk) { return chunk.columns; }).collect(job, {frame})) {}

Values Gathered::column(std::size_t index) const { return decode_column(blocks, index, schema[index].type.storage()); }

double Gathered::sum(std::size_t index) const {
  const Values values = column(index);
  CLEAVE_ASSERT(values.storage == Storage::floats);
  return std::accumulate(values.floats.begin(), values.floats.end(), 0.0);
}

KeyFrame look_up(Job& job, const FrameInfo& numbers, Field field, const Buffer& values) {
  const auto look_up_chunk = [](ChunkInput& chunk, const Buffer& table) {
    return Block{take(table, decode_ids(chunk.columns.front()))};
  };
  return map_chunks<"iterate.look_up">(look_up_chunk, values).store(job, {{numbers, {0}}}, {std::move(field)});
}

FrameInfo sorted_by_first(Job& job, const FrameInfo& frame) {
  constexpr std::uint32_t stride = 2048;
  constexpr std::uint32_t samples_in_a_range = 32;
  const auto sample = [](ChunkInput& chunk) {
    Array<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < rows_of(chunk.columns.front()); row += stride) rows.push_back(row);
    return Block{take(chunk.columns.front(), rows)};
  };
  const std::vector<Block> blocks = map_chunks<"iterate.sample">(sample).collect(job, {{frame, {0}}});
  const Values samples = decode_column(blocks, 0, frame.schema.front().type.storage());
  const Array<std::uint32_t> order = order_of(samples);
  Array<std::uint32_t> bounds;
  for (std::size_t at = samples_in_a_range; at < order.size(); at += samples_in_a_range) bounds.push_back(order[at]);

  const auto send = [](ChunkInput& chunk, const Buffer& starts) { return send_to_ranges(chunk.columns, starts); };
  const ChunkCall call = map_chunks<"iterate.send_to_ranges">(send, encode(samples.gather(bounds)));
  const Exchange fragments{call.store(job, {KeyFrame::whole(frame)}, {}).frame.set, frame.homes};
  job.release(frame.set);
  const SetId set = job.new_set();
  const std::vector<NodeId> homes = spread(bounds.size() + 1, job.nodes());
  FrameInfo sorted = frame_of_items(set, frame.schema, run(job, SortRange{fragments, set}, homes), homes);
  job.release(fragments.set);
  return sorted;
}

Buffer as_texts(const DataType& type, const Buffer& chunk) {
  if (type.kind == Type::text) return chunk;
  const Values values = decode(chunk);
  Array<char> bytes(0);
  Array<std::size_t> ends;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!is_missing(values, row)) append_text(type, values, row, bytes);
    ends.push_back(bytes.size());
  }
  Values texts{Storage::bytes};
  texts.resize(ends.size());
  for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++]) {
    texts.texts[row] = {&bytes[begin], ends[row] - begin};
    if (is_missing(values, row)) texts.set_null(row);
  }
  return encode(texts);
}

FrameInfo frame_of_items(SetId set, Schema schema, std::span<const std::uint64_t> rows, std::span<const NodeId> homes) {
  CLEAVE_ASSERT(rows.size() == homes.size());
  FrameInfo frame{set, std::move(schema)};
  for (std::size_t item = 0; item < rows.size(); ++item) {
    if (rows[item] > 0) frame.add_chunk(rows[item], item, homes[item]);
  }
  return frame;
}

}  // namespace cleave::core
