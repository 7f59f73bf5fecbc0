#include "split/methods/holdout.h"

#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/batches.h"

namespace cleave::core {
namespace {

struct MarkHeldRows {
  static constexpr std::string_view name = "split.mark_held_rows";
  KeyFrame on;
  ListedKeys listed;
  bool normalize = false;
  SetId set = 0;
  /// The marks of the keys that were listed before these.
  std::optional<FrameInfo> earlier{};
  KeySet held{};

  void setup(Work& /*work*/) { held = {on.schema(), listed, normalize}; }
  std::vector<Need> needs(std::size_t chunk) const { return on.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    Array<std::uint32_t> marks = held.mark(inputs);
    if (earlier)
      std::ranges::transform(marks, decode_ids(work.read(std::array{earlier->need(chunk)}).front()), marks.begin(),
                             std::bit_or());
    work.put(set, chunk, {encode_ids(marks, 1)}, on.keep);
  }
  void serialize(auto& archive) { archive(on, listed, normalize, set, earlier); }
};

/// A pass over the rows for each share of the listed keys that fits the memory.
KeyFrame mark_held_rows(Job& job, const KeyFrame& on, const ListedKeys& listed, bool normalize) {
  constexpr std::uint64_t room_for_a_key = 128;
  constexpr std::uint64_t most_shares = 32;
  const auto room_for = [](const Block& batch) {
    return room_for_a_key * rows_of(batch.front()) + 2 * bytes_of(batch);
  };
  std::uint64_t all = 0;
  for (const Block& batch : listed.batches) all += room_for(batch);
  const std::uint64_t share = std::max(all / most_shares, memory_of_a_thread(job) / 2);
  std::optional<FrameInfo> marks;
  auto next = listed.batches.begin();
  do {
    ListedKeys some{listed.schema};
    for (std::uint64_t room = 0; next != listed.batches.end() && room <= share; ++next)
      room += room_for(some.batches.emplace_back(*next));
    const SetId set = job.new_set();
    run(job, MarkHeldRows{on, std::move(some), normalize, set, marks}, on.frame.homes);
    if (marks) job.release(marks->set);
    marks = on.numbers(set);
  } while (next != listed.batches.end());
  return on.with(*marks);
}

struct Widen {
  static constexpr std::string_view name = "split.widen";
  RowSubset rest;
  Assignment of_others;
  SetId set = 0;
  Keep keep = Keep::while_room;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = rest.column().needs(chunk);
    if (rest.counts().rows_in(chunk) > 0)
      std::ranges::copy(of_others.needs(rest.chunk_of(chunk, of_others.layout)), std::back_inserter(all));
    return all;
  }
  void map(Work& work, std::size_t chunk, Block inputs) const {
    const Array<std::uint32_t> drawn = rest.counts().rows_in(chunk) > 0
                                           ? of_others.buckets_of(rest.chunk_of(chunk, of_others.layout), inputs)
                                           : Array<std::uint32_t>();
    const auto held_bucket = static_cast<std::uint32_t>(of_others.sizes.size());
    Array<std::uint32_t> buckets = decode_ids(inputs.front());
    const std::uint32_t* next = drawn.data();
    for (std::uint32_t& bucket : buckets) bucket = bucket == 1 ? held_bucket : *next++;
    work.put(set, chunk, {encode_ids(buckets, held_bucket)}, keep);
  }
};

}  // namespace

Holdout::Holdout(Job& job, const Keys& keys, const SplitSpec& spec)
    : others_{keys.names, {}, spec.key_columns(keys.names), keys.keep} {
  job.stage("holding out");
  const KeyFrame on = keys.find(spec.holdout.on);
  if (on.columns.size() != spec.holdout.keys.width())
    fail(option("on"), " names other columns in the table than in the file of ", option("holdout"));
  KeyFrame wanted{keys.frame, {}, keys.keep};
  for (const KeyColumn& column : others_.held) wanted.columns.push_back(keys.place_of(column));
  rest_ = RowSubset::with(job, mark_held_rows(job, on, spec.holdout.keys.fitted_to(on.schema(), 0), spec.normalize), 0);
  others_.frame = rest_.narrow(job, wanted).frame;
}

Pass Holdout::widen(Job& job, const Assignment& of_others) const {
  FrameInfo buckets = rest_.column().numbers(job.new_set());
  run(job, Widen{rest_, of_others, buckets.set, others_.keep}, buckets.homes);
  std::vector<std::uint64_t> sizes = of_others.sizes;
  sizes.push_back(buckets.layout.rows() - rest_.rows());
  const Aside held{static_cast<std::uint32_t>(of_others.sizes.size()), rest_.counts()};
  return {.assignment = Assignment::stored(std::move(buckets), std::move(sizes)), .aside = held};
}

}  // namespace cleave::core
