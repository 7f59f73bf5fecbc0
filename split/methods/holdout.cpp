#include "split/methods/holdout.h"

#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

struct TakeOthers {
  static constexpr std::string_view name = "split.take_others";
  KeyFrame on;
  ListedKeys listed;
  bool normalize = false;
  KeyFrame keys;
  SetId marks_set = 0;
  SetId others_set = 0;
  KeySet held{};

  void setup(Work& /*work*/) { held = {on.schema(), listed, normalize}; }
  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = on.needs(chunk);
    std::ranges::copy(keys.needs(chunk), std::back_inserter(all));
    return all;
  }
  std::uint64_t map(Work& work, std::size_t chunk, Block inputs) const {
    const Array<std::uint32_t> marks = held.mark(inputs);
    Array<std::uint32_t> others;
    for (std::uint32_t row = 0; row < marks.size(); ++row) {
      if (marks[row] == 0) others.push_back(row);
    }
    work.put(marks_set, chunk, {encode_ids(marks, 1)}, on.keep);
    inputs.erase(inputs.begin(), inputs.begin() + std::ssize(on.columns));
    if (others.empty()) return 0;
    for (Buffer& column : inputs) column = take(column, others);
    work.put(others_set, chunk, std::move(inputs), on.keep);
    return others.size();
  }
  void serialize(auto& archive) { archive(on, listed, normalize, keys, marks_set, others_set); }
};

struct Widen {
  static constexpr std::string_view name = "split.widen";
  FrameInfo marks;
  Layout kept;
  Assignment of_others;
  SetId set = 0;
  Keep keep = Keep::while_room;

  std::size_t chunk_among_others(std::size_t chunk) const {
    return std::ranges::lower_bound(of_others.layout.starts, kept.starts[chunk]) - of_others.layout.starts.begin();
  }
  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all{marks.need(chunk)};
    if (kept.rows_in(chunk) > 0) std::ranges::copy(of_others.needs(chunk_among_others(chunk)), std::back_inserter(all));
    return all;
  }
  void map(Work& work, std::size_t chunk, Block inputs) const {
    const Array<std::uint32_t> drawn =
        kept.rows_in(chunk) > 0 ? of_others.buckets_of(chunk_among_others(chunk), inputs) : Array<std::uint32_t>();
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
  marks_ = on.numbers(job.new_set());
  others_.frame = {job.new_set(), wanted.schema()};
  const ListedKeys held = spec.holdout.keys.fitted_to(on.schema(), 0);
  const auto rows =
      run(job, TakeOthers{on, held, spec.normalize, wanted, marks_.set, others_.frame.set}, keys.frame.homes);
  for (std::size_t chunk = 0; chunk < rows.size(); ++chunk) {
    kept_.add_chunk(rows[chunk]);
    if (rows[chunk] > 0) others_.frame.add_chunk(rows[chunk], chunk, keys.frame.homes[chunk]);
  }
}

KeyFrame Holdout::narrow(Job& job, const KeyFrame& column) const {
  const auto take_others = [](ChunkInput& chunk) {
    const Array<std::uint32_t> marks = decode_ids(chunk.columns[1]);
    Array<std::uint32_t> rows(marks.size());
    rows.resize(find_rows_with(marks, 0, rows.data()));
    return Block{rows.empty() ? Buffer() : take(chunk.columns[0], rows)};
  };
  KeyFrame others = map_chunks<"split.narrow">(take_others).store(job, {column, {marks_, {0}}}, column.schema());
  const SetId set = std::exchange(others.frame, others_.frame).set;
  others.frame.set = set;
  others.frame.schema = column.schema();
  return others;
}

Pass Holdout::widen(Job& job, const Assignment& of_others) const {
  FrameInfo buckets = marks_.beside(job.new_set(), marks_.schema);
  run(job, Widen{marks_, kept_, of_others, buckets.set, others_.keep}, marks_.homes);
  std::vector<std::uint64_t> sizes = of_others.sizes;
  sizes.push_back(marks_.layout.rows() - kept_.rows());
  return {.assignment = Assignment::stored(std::move(buckets), std::move(sizes)),
          .aside = Aside{static_cast<std::uint32_t>(of_others.sizes.size()), kept_}};
}

}  // namespace cleave::core
