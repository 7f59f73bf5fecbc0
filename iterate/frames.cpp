#include "iterate/frames.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>

#include "base/radix_sort.h"
#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/assignment.h"
#include "split/fragments.h"

namespace cleave::core {

namespace {

struct Fetch {
  static constexpr std::string_view name = "iterate.fetch";

  KeyFrame frame;
  /// 1 for every row, 2 for every second, and so on.
  std::uint32_t stride = 1;

  std::vector<Need> needs(std::size_t chunk) const { return frame.needs(chunk); }
  Block map(Work& /*work*/, std::size_t chunk, Block columns) const {
    if (stride == 1) return columns;
    Array<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < frame.frame.layout.rows_in(chunk); row += stride) rows.push_back(row);
    return {take(columns.front(), rows)};
  }
  void serialize(auto& archive) { archive(frame, stride); }
};

struct LookUp {
  static constexpr std::string_view name = "iterate.look_up";

  FrameInfo numbers;
  Buffer values;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {numbers.need(chunk)}; }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    work.put(set, chunk, {take(values, decode_ids(inputs.front()))}, Keep::while_room);
  }
  void serialize(auto& archive) { archive(numbers, values, set); }
};

Array<std::uint32_t> order_of(const Values& keys) {
  Array<std::uint32_t> order = first_numbers(keys.size());
  if (keys.storage == Storage::bytes) {
    std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return keys.texts[row]; });
  } else {
    radix_sort(order, [&](std::uint32_t row) { return ordinal_of({}, keys.integers[row]); });
  }
  return order;
}

struct SendToRanges {
  static constexpr std::string_view name = "iterate.send_to_ranges";

  FrameInfo frame;
  Buffer bounds;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {frame.need(chunk)}; }
  void map(Work& work, std::size_t chunk, const Block& columns) const {
    const Values keys = decode(columns.front());
    const Values starts = decode(bounds);
    Array<std::uint32_t> ranges(keys.size());
    for (std::size_t row = 0; row < ranges.size(); ++row) {
      ranges[row] = keys.storage == Storage::bytes
                        ? std::ranges::upper_bound(starts.texts, keys.texts[row]) - starts.texts.begin()
                        : std::ranges::upper_bound(starts.integers, keys.integers[row]) - starts.integers.begin();
    }
    work.put(set, chunk, make_fragments(columns, Grouping(ranges, starts.size() + 1), starts.size() + 1),
             Keep::while_room);
  }
  void serialize(auto& archive) { archive(frame, bounds, set); }
};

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
  void serialize(auto& archive) { archive(fragments, set); }
};

}  // namespace

Gathered::Gathered(Job& job, const KeyFrame& frame)
    : schema(frame.schema()), blocks(run(job, Fetch{frame}, frame.frame.homes)) {}

Values Gathered::column(std::size_t index) const { return decode_column(blocks, index, schema[index].type.storage()); }

double Gathered::sum(std::size_t index) const {
  const Values values = column(index);
  return std::accumulate(values.floats.begin(), values.floats.end(), 0.0);
}

KeyFrame look_up(Job& job, const FrameInfo& numbers, Field field, const Buffer& values) {
  const KeyFrame column{numbers.beside(job.new_set(), {std::move(field)}), {0}};
  run(job, LookUp{numbers, values, column.frame.set}, numbers.homes);
  return column;
}

FrameInfo sorted_by_first(Job& job, const FrameInfo& frame) {
  constexpr std::uint32_t stride = 2048;
  constexpr std::uint32_t samples_in_a_range = 32;
  const std::vector<Block> blocks = run(job, Fetch{{frame, {0}}, stride}, frame.homes);
  const Values samples = decode_column(blocks, 0, frame.schema.front().type.storage());
  const Array<std::uint32_t> order = order_of(samples);
  Array<std::uint32_t> bounds;
  for (std::size_t at = samples_in_a_range; at < order.size(); at += samples_in_a_range) bounds.push_back(order[at]);
  Values starts = samples.gather(bounds);

  const Exchange fragments{job.new_set(), frame.homes};
  run(job, SendToRanges{frame, encode(starts), fragments.set}, frame.homes);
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
  FrameInfo frame{set, std::move(schema)};
  for (std::size_t item = 0; item < rows.size(); ++item) {
    if (rows[item] > 0) frame.add_chunk(rows[item], item, homes[item]);
  }
  return frame;
}

Array<std::uint32_t> first_numbers(std::size_t count) {
  Array<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace cleave::core
