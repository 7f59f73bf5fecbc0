// `--time` with `--per`. Each key's times meet on one node, and their buckets come back in the order in which they
// left.

#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/keys/batches.h"
#include "split/keys/map_chunks.h"
#include "split/keys/ordinals.h"
#include "split/keys/row_subset.h"
#include "split/methods/giant_keys.h"
#include "split/plan.h"

namespace cleave::core {
namespace {

struct Event {
  std::uint64_t time;
  /// The key's number among those of its receiver.
  std::uint32_t key;
  bool has_time;
};

struct SendTimes {
  static constexpr std::string_view name = "split.send_times";
  FrameInfo keys;
  KeyFrame times;
  std::uint32_t receivers = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {keys.need(chunk), times.needs(chunk).front()}; }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    const Array<std::uint32_t> ids = decode_ids(inputs[0]);
    const Ordinals ordinals(times.field().type, inputs[1]);
    Array<std::uint32_t> targets(ids.size());
    for (std::size_t row = 0; row < ids.size(); ++row) targets[row] = ids[row] & (receivers - 1);
    const int shift = std::countr_zero(receivers);
    work.put(set, chunk,
             deal(targets, receivers,
                  [&](std::size_t row) {
                    return Event{ordinals.values[row], ids[row] >> shift, !ordinals.is_missing(row)};
                  }),
             times.keep);
  }
};

struct CutKeys {
  static constexpr std::string_view name = "split.cut_keys";
  Exchange events;
  KeyCutting cutting;
  SetId set = 0;
  Keep keep = Keep::while_room;

  /// A time, and its place among all that came, which is the order of the rows.
  struct Timed {
    std::uint64_t time;
    std::uint64_t arrival;
    bool operator<(const Timed& other) const {
      return time != other.time ? time < other.time : arrival < other.arrival;
    }
  };

  std::vector<Need> needs(std::size_t receiver) const { return events.needs(receiver); }
  std::vector<TimeRange> map(Work& work, std::size_t receiver, const Block& sections) const {
    Array<std::uint64_t> next;
    for (const Buffer& section : sections) {
      for (const Event& event : section.as<Event>()) {
        if (event.key + std::size_t{2} > next.size()) next.resize(event.key + std::size_t{2}, 0);
        next[event.key + 1] += event.has_time ? 1 : 0;
      }
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    Array<Timed> by_key(bytes_of(sections) / sizeof(Event));
    std::uint64_t arrival = 0;
    for (const Buffer& section : sections) {
      for (const Event& event : section.as<Event>()) {
        if (event.has_time) by_key[next[event.key]++] = {event.time, arrival};
        ++arrival;
      }
    }
    std::vector<TimeRange> found(cutting.timeless() + 1);
    found.back().rows = arrival - (next.empty() ? 0 : next.back());
    Array<std::uint32_t> buckets(arrival, cutting.timeless());
    std::vector<Range> gaps;
    for (std::size_t key = 0, begin = 0; key < next.size(); begin = next[key++])
      cut({&by_key[begin], next[key] - begin}, buckets, found, gaps);

    work.put(set, receiver, in_sections(std::move(buckets), sections, sizeof(Event)), keep);
    return found;
  }

  /// Takes the blocks off the end of one key's rows.
  void cut(std::span<Timed> rows, Array<std::uint32_t>& buckets, std::vector<TimeRange>& found,
           std::vector<Range>& gaps) const {
    const std::size_t all = rows.size();
    const std::uint32_t blocks = cutting.blocks;
    if (blocks > 4) std::sort(rows.begin(), rows.end());
    std::optional<std::uint64_t> next_time;
    gaps.clear();
    for (std::uint32_t block = blocks; block-- > 0 && !rows.empty();) {
      const std::size_t count = block == 0 ? rows.size() : cutting.rows_of(block, all);
      const std::span<Timed> own = rows.last(count);
      if (blocks <= 4 && block > 0) std::nth_element(rows.begin(), own.begin(), rows.end());
      for (const Timed& row : own)
        found[buckets[row.arrival] = cutting.bucket_of(block, row.time, gaps)].add({row.time, row.time, 1});

      if (count > 0) next_time = own.front().time;
      if (cutting.gap && next_time) gaps.push_back({cutting.gap->start_before(*next_time), *next_time});
      rows = rows.first(rows.size() - count);
    }
  }

  static void reduce(std::vector<TimeRange>& left, const std::vector<TimeRange>& right) { add_each(left, right); }
};

struct CollectBuckets {
  static constexpr std::string_view name = "split.collect_buckets";
  FrameInfo keys;
  Exchange answers;
  std::uint32_t largest = 0;
  SetId set = 0;
  Keep keep = Keep::while_room;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = answers.needs(chunk);
    all.push_back(keys.need(chunk));
    return all;
  }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    std::vector<const std::uint32_t*> next;
    for (const Buffer& section : inputs) next.push_back(section.as<std::uint32_t>().data());
    Array<std::uint32_t> numbers = decode_ids(inputs.back());
    for (std::uint32_t& number : numbers) number = *next[number & (answers.senders.size() - 1)]++;
    work.put(set, chunk, {encode_ids(numbers, largest)}, keep);
  }
};

KeyBuckets cut_on_receivers(Job& job, const KeyFrame& times, const FrameInfo& ids, const KeyCutting& cutting) {
  const auto receivers = static_cast<std::uint32_t>(receivers_for(ids.layout.rows()));
  const Exchange events{job.new_set(), ids.homes};
  run(job, SendTimes{ids, times, receivers, events.set}, ids.homes);
  const Exchange answers{job.new_set(), spread(receivers, job.nodes())};
  KeyBuckets cut{times.with(times.numbers(job.new_set())),
                 run(job, CutKeys{events, cutting, answers.set, times.keep}, answers.senders)};
  job.release(events.set);
  run(job, CollectBuckets{ids, answers, cutting.timeless(), cut.buckets.frame.set, times.keep}, ids.homes);
  job.release(answers.set);
  return cut;
}

/// Each giant key costs some passes over the rows, so only a few count as such.
KeyBuckets cut_all_keys(Job& job, const KeyFrame& times, const Classes& keys, const KeyCutting& cutting) {
  constexpr std::uint64_t most_giants = 64;
  constexpr std::uint64_t room_for_a_row = 128;
  const KeyFrame ids = times.with(keys.numbers(job));
  const std::vector<std::uint32_t> giants =
      keys.larger_than(job, std::max(keys.rows() / most_giants, memory_of_a_thread(job) / room_for_a_row));
  if (giants.empty()) return cut_on_receivers(job, times, ids.frame, cutting);

  // Until they get their buckets, the rows of each giant have a number past those, and the other rows the next.
  const std::uint32_t first_mark = cutting.timeless() + 1;
  const auto other_mark = static_cast<std::uint32_t>(first_mark + giants.size());
  const auto mark = [](ChunkInput& chunk, const std::vector<std::uint32_t>& all, std::uint32_t first) {
    Array<std::uint32_t> numbers = decode_ids(chunk.columns.front());
    for (std::uint32_t& number : numbers) number = first + (std::ranges::find(all, number) - all.begin());
    return Block{encode_ids(numbers, first + all.size())};
  };
  KeyBuckets all{map_chunks<"split.mark_giants">(mark, giants, first_mark).store(job, {ids}, ids.schema()),
                 std::vector<TimeRange>(first_mark)};
  for (std::uint32_t number = first_mark; number <= other_mark; ++number) {
    const RowSubset rows = RowSubset::with(job, all.buckets, number);
    if (rows.rows() == 0) continue;
    const KeyFrame own = rows.narrow(job, times);
    const KeyBuckets cut = number == other_mark ? cut_on_receivers(job, own, rows.narrow(job, ids).frame, cutting)
                                                : cut_giant_key(job, own, cutting);
    all.buckets = rows.replace(job, cut.buckets, other_mark);
    add_each(all.found, cut.found);
    for (const KeyFrame& used : {rows.column(), own, cut.buckets}) job.release(used.frame.set);
  }
  return all;
}

}  // namespace

TimeBuckets cut_each_key(Job& job, const KeyFrame& times, const KeyFrame& per, const TimeOptions& options,
                         const SplitSpec& spec) {
  const auto gap = options.gap ? std::optional(gap_in(times.field(), *options.gap)) : std::nullopt;
  const Classes keys = Classes::of(job, per);
  job.stage("cutting each key");
  const auto blocks = static_cast<std::uint32_t>(spec.sizes.parts());
  const std::uint32_t reaches = !gap ? 1 : spec.pairs ? blocks : 2;
  auto [buckets, found] = cut_all_keys(job, times, keys, {*spec.sizes.shares(), options.last, gap, blocks, reaches});

  std::vector<std::uint64_t> sizes;
  std::vector<TimeBucket> meanings;
  for (std::uint32_t bucket = 0; bucket < found.size(); ++bucket) {
    sizes.push_back(found[bucket].rows);
    meanings.push_back({bucket / reaches, bucket % reaches, found[bucket]});
  }
  meanings.back() = {Pass::nowhere};
  return {Assignment::stored(std::move(buckets.frame), std::move(sizes)), std::move(meanings),
          cat("no key has enough rows to give it one; change the sizes", gap ? " or the gap" : "")};
}

}  // namespace cleave::core
