#include "split/keys/key_index.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/kernels.h"
#include "frame/value_order.h"
#include "mrtask/task.h"
#include "split/keys/key_numbering.h"

namespace cleave::core {
namespace {

struct FindExtremes {
  static constexpr std::string_view name = "split.find_extremes";
  using Extremes = std::pair<std::int64_t, std::int64_t>;
  KeyFrame keys;

  std::vector<Need> needs(std::size_t chunk) const { return keys.needs(chunk); }
  static Extremes map(Work& /*work*/, std::size_t /*chunk*/, const Block& inputs) {
    const Values values = decode(inputs.front());
    const IntegerSurvey found =
        survey(values.integers.data(), values.nulls.empty() ? nullptr : values.nulls.data(), values.size());
    return {found.least, found.greatest};
  }
  static void reduce(Extremes& left, const Extremes& right) {
    left = {std::min(left.first, right.first), std::max(left.second, right.second)};
  }
  void serialize(auto& archive) { archive(keys); }
};

std::optional<IntegerSpan> span_of(Job& job, const KeyFrame& keys) {
  if (keys.columns.size() > 1 || keys.field().type.storage() != Storage::integers) return std::nullopt;
  constexpr std::uint64_t widest = std::uint64_t{1} << 25;
  const auto [least, greatest] = run(job, FindExtremes{keys}, keys.frame.homes);
  const std::uint64_t width = static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  if (least > greatest || width == UINT64_MAX) return std::nullopt;
  return IntegerSpan{least, width + 1, width < std::min(widest, 4 * keys.frame.layout.rows())};
}

void count_each(std::span<const std::uint32_t> ids, std::span<std::int64_t> counts) {
  constexpr std::size_t lookahead = 32;
  constexpr std::size_t cached_counts = 4096;
  std::size_t row = 0;
  for (; counts.size() > cached_counts && row + lookahead < ids.size(); ++row) {
    __builtin_prefetch(&counts[ids[row + lookahead]]);
    ++counts[ids[row]];
  }
  for (; row < ids.size(); ++row) ++counts[ids[row]];
}

struct RunSummary {
  std::vector<Block> keys;
  /// A chunk, since most counts are small and they may cross the network.
  Buffer counts;

  void serialize(auto& archive) { archive(keys, counts); }
};

struct NumberKeys {
  static constexpr std::string_view name = "split.number_keys";
  KeyFrame keys;
  std::optional<IntegerSpan> span;
  std::vector<Run> runs;
  SetId set = 0;

  RunSummary map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    KeyNumbering numbering(span);
    Array<std::int64_t> counts;
    Reservation held(work.budget(), 0);
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end; ++chunk) {
      work.throw_if_cancelled();
      const Array<std::uint32_t> ids = numbering.number(work.read(keys.needs(chunk)));
      counts.resize(numbering.size(), 0);
      count_each(ids, counts);
      held.grow_to(numbering.memory() + counts.capacity_bytes());
      work.put(set, chunk, {encode_ids(ids, static_cast<std::uint32_t>(counts.size()))}, keys.keep);
    }
    return {std::move(numbering).keys(), encode(Values{.integers = std::move(counts)})};
  }
  void serialize(auto& archive) { archive(keys, span, runs, set); }
};

}  // namespace

KeyIndex KeyIndex::build(Job& job, const KeyFrame& keys) {
  job.stage("counting keys");
  KeyIndex index{{keys.keep, keys.numbers(job.new_set()), runs_of(job, keys.frame)}, keys.schema()};
  const auto span = span_of(job, keys);
  KeyNumbering numbering(span);
  std::vector<RunSummary> summaries =
      run(job, NumberKeys{keys, span, index.runs, index.run_ids.set}, nodes_of(index.runs));
  for (const RunSummary& summary : summaries) numbering.expect(rows_of(summary.counts));
  for (RunSummary& summary : summaries) {
    Array<std::uint32_t> ids;
    ids.reserve(rows_of(summary.counts));
    for (Block& batch : summary.keys) {
      job.throw_if_stopped();
      ids.append(numbering.number(std::exchange(batch, {})));
    }
    index.add_run(std::move(ids), Buffer(decode(summary.counts).integers), numbering.size());
  }
  index.keys = std::move(numbering).keys();
  return index;
}

Values KeyIndex::values(std::size_t column) const { return decode_column(keys, column, schema[column].type.storage()); }

Array<std::uint32_t> KeyIndex::sorted() const {
  Array<std::uint32_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t column = schema.size(); column-- > 0;) {
    const Values all = values(column);
    std::ranges::stable_sort(order, [&](std::uint32_t a, std::uint32_t b) {
      if (is_missing(all, a) || is_missing(all, b)) return !is_missing(all, a);
      const DataType& type = schema[column].type;
      return all.storage == Storage::bytes ? bytes_before(type, all.texts[a], all.texts[b])
                                           : ordinal_at(type, all, a) < ordinal_at(type, all, b);
    });
  }
  return order;
}

}  // namespace cleave::core
