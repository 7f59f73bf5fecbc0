#include "split/keys/key_index.h"

#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/value_order.h"
#include "mrtask/runtime/task.h"
#include "split/keys/key_counts.h"
#include "split/keys/key_numbering.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

/// Bounds on the table of a run whose keys may be spread instead. In a cluster, the driver merges those of all nodes.
constexpr std::uint64_t smallest_table = std::uint64_t{1} << 18;
constexpr std::uint64_t largest_table = std::uint64_t{256} << 20;
constexpr std::uint64_t largest_tables_of_cluster = std::uint64_t{48} << 20;
constexpr std::uint64_t rows_to_tell_repeats = 100'000;

std::optional<IntegerSpan> span_of(Job& job, const KeyFrame& keys) {
  if (keys.columns.size() > 1 || keys.field().type.storage() != Storage::integers) return std::nullopt;
  constexpr std::uint64_t widest = std::uint64_t{1} << 25;
  const auto survey_chunk = [](ChunkInput& chunk) -> Block {
    return {Buffer::copy_of(std::array{integer_bounds(chunk.columns.front())})};
  };
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  for (const Block& found : map_chunks<"split.find_extremes">(survey_chunk).collect(job, {keys})) {
    least = std::min(least, found.front().as<IntegerBounds>().front().least);
    greatest = std::max(greatest, found.front().as<IntegerBounds>().front().greatest);
  }
  const std::uint64_t width = static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  if (least > greatest || width == UINT64_MAX) return std::nullopt;
  return IntegerSpan{least, width + 1, width < std::min(widest, 4 * keys.frame.layout.rows())};
}

std::size_t rows_in(std::span<const Block> batches) {
  std::size_t rows = 0;
  for (const Block& batch : batches) rows += rows_of(batch.front());
  return rows;
}

/// The keys of some neighbouring runs.
struct KeyBatch {
  struct RunKeys {
    /// For each distinct key of the run: its number in the batch, and its count of rows. Both are encoded as chunks,
    /// since they may cross the network. The first run's `ids` are empty, since its numbers are the batch's.
    Buffer ids;
    Buffer counts;

    Array<std::uint32_t> numbers() const { return ids.empty() ? first_numbers(rows_of(counts)) : decode_ids(ids); }
  };
  /// The table that numbered the keys. It is not serialised, so it exists only on their node.
  struct Numbering {
    /// What passes the run's share is left to the heap, which overflows to a file.
    void hold(std::uint64_t bytes) { held.grow_to(std::min(bytes, share)); }

    KeyNumbering numbers;
    Reservation held;
    const Work& work;
    std::uint64_t share;
  };

  std::vector<Block> keys;
  std::vector<RunKeys> runs;
  std::shared_ptr<Numbering> numbering;

  /// Appends the batch that follows this one. `numbers` must hold exactly the keys of this one.
  void merge(KeyBatch next, KeyNumbering& numbers, const std::function<void()>& throw_if_stopped) {
    CLEAVE_ASSERT(numbers.size() == rows_in(keys));
    next.numbering = nullptr;
    Array<std::uint32_t> ids;
    for (Block& batch : next.keys) {
      throw_if_stopped();
      ids.append(numbers.number(std::exchange(batch, {})));
    }
    const Buffer renumbered = encode_ids(ids, static_cast<std::uint32_t>(numbers.size()));
    for (const RunKeys& run : next.runs)
      runs.push_back({next.runs.size() == 1 ? renumbered : take(renumbered, run.numbers()), run.counts});
    keys = numbers.keys();
  }
  void serialize(auto& archive) { archive(keys, runs); }
};

struct NumberKeys {
  static constexpr std::string_view name = "split.number_keys";
  KeyFrame keys;
  std::optional<IntegerSpan> span;
  std::vector<Run> runs;
  SetId set = 0;
  /// If a run's table passes this, or its share of the node's memory, the result has a batch without runs.
  std::optional<std::uint64_t> most_bytes{};
  /// A run also gives up if nearly all of its first rows have different keys.
  bool needs_repeats = false;

  std::vector<KeyBatch> map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    // Merging the tables, and whatever a method then does with each key, takes a few times as much.
    const std::uint64_t share = work.budget()->limit() / 4 / std::ranges::count(runs, work.node(), &Run::node);
    const std::uint64_t limit = most_bytes ? std::min(*most_bytes, std::max(share, smallest_table)) : UINT64_MAX;
    if (span && span->is_dense && span->count * sizeof(std::uint32_t) > limit) return std::vector<KeyBatch>(1);
    const auto numbering =
        std::make_shared<KeyBatch::Numbering>(KeyBatch::Numbering{KeyNumbering(span), {work.budget(), 0}, work, share});
    KeyNumbering& numbers = numbering->numbers;
    KeyCounts counts;
    std::uint64_t rows = 0;
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end; ++chunk) {
      work.throw_if_cancelled();
      const Array<std::uint32_t> ids = numbers.number(work.read(keys.needs(chunk)));
      counts.add(ids, numbers.size());
      const std::uint64_t bytes = numbers.memory() + counts.memory();
      rows += ids.size();
      const bool hardly_repeats = rows > rows_to_tell_repeats && numbers.size() > rows / 16 * 15;
      if (bytes > limit || (needs_repeats && hardly_repeats)) return std::vector<KeyBatch>(1);
      numbering->hold(bytes);
      work.put(set, chunk, {encode_ids(ids, static_cast<std::uint32_t>(numbers.size()))}, keys.keep);
    }
    return {{numbers.keys(), {{{}, encode(Values{.integers = std::move(counts).totals()})}}, numbering}};
  }
  /// On a node, this merges runs into the table of the leftmost. On the driver, it only lists them for build().
  static void reduce(std::vector<KeyBatch>& left, std::vector<KeyBatch> right) {
    const auto own = left.back().numbering;
    for (KeyBatch& next : right) {
      if (!own || next.runs.empty() || left.back().runs.empty()) {
        left.push_back(std::move(next));
        continue;
      }
      left.back().merge(std::move(next), own->numbers, [&] { own->work.throw_if_cancelled(); });
      own->hold(own->numbers.memory());
    }
  }
};

std::optional<KeyIndex> index_keys(Job& job, const KeyFrame& keys, std::optional<std::uint64_t> most_bytes,
                                   bool needs_repeats) {
  job.stage("counting keys");
  KeyIndex index{{keys.keep, keys.numbers(job.new_set()), runs_of(job, keys.frame)}, keys.schema()};
  const auto span = span_of(job, keys);
  std::vector<KeyBatch> batches =
      run(job, NumberKeys{keys, span, index.runs, index.run_ids.set, most_bytes, needs_repeats}, nodes_of(index.runs));
  if (std::ranges::any_of(batches, [](const KeyBatch& batch) { return batch.runs.empty(); })) {
    job.release(index.run_ids.set);
    return std::nullopt;
  }
  if (batches.empty()) return index;
  KeyBatch& all = batches.front();
  if (batches.size() > 1) {
    KeyNumbering numbers(span);
    numbers.expect(rows_in(all.keys));
    for (const Block& batch : all.keys) {
      job.throw_if_stopped();
      numbers.number(batch);
    }
    for (KeyBatch& next : std::span(batches).subspan(1))
      all.merge(std::move(next), numbers, [&] { job.throw_if_stopped(); });
  }
  CLEAVE_ASSERT(all.runs.size() == index.runs.size());
  index.keys = std::move(all.keys);
  index.run_classes.resize(all.runs.size());
  job.in_slices(all.runs.size(), 1, [&](Range run) {
    const KeyBatch::RunKeys own = std::move(all.runs[run.begin]);
    index.run_classes[run.begin] = {own.numbers(), Buffer(decode(own.counts).integers)};
  });
  index.sizes.resize(rows_in(index.keys), 0);
  for (const RowClasses::RunClasses& run : index.run_classes) {
    // No two keys of a run have one number.
    job.in_slices(run.ids.size(), Job::cheap_items, [&](Range slice) {
      for (std::size_t i = slice.begin; i < slice.end; ++i)
        index.sizes[run.ids[i]] += run.counts.as<std::uint64_t>()[i];
    });
  }
  return index;
}

std::uint64_t most_table_bytes(const Job& job) {
  const bool is_embedded = job.nodes() == std::vector{job.self()};
  return is_embedded ? largest_table : largest_tables_of_cluster / job.nodes().size();
}

}  // namespace

KeyIndex KeyIndex::build(Job& job, const KeyFrame& keys) { return index_keys(job, keys, std::nullopt, false).value(); }

std::optional<KeyIndex> KeyIndex::build_if_few(Job& job, const KeyFrame& keys) {
  return index_keys(job, keys, most_table_bytes(job), false);
}

std::optional<KeyIndex> KeyIndex::build_if_repeating(Job& job, const KeyFrame& keys) {
  return index_keys(job, keys, most_table_bytes(job), true);
}

Values KeyIndex::values(std::size_t column) const { return decode_column(keys, column, schema[column].type.storage()); }

Array<std::uint32_t> KeyIndex::sorted() const {
  Array<std::uint32_t> order = first_numbers(size());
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
