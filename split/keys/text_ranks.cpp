// A sample sort: each batch of rows sends its distinct values to the receivers of their ranges, and hears their ranks.

#include "split/keys/text_ranks.h"

#include "base/key_table.h"
#include "frame/chunk.h"
#include "frame/join.h"
#include "frame/value_order.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/keys/batches.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

auto order_of(const DataType& type) {
  return [&type](std::string_view a, std::string_view b) { return bytes_before(type, a, b); };
}

/// The value at which each receiver's range but the first starts.
std::vector<std::string> find_text_splitters(Job& job, const KeyFrame& column) {
  const auto [chunks, step] = sample_for_splitters(job, column);
  const Values values = decode_column(chunks, 0, Storage::bytes);
  std::vector<std::string_view> sample;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values.is_null(i)) sample.push_back(values.texts[i]);
  }
  std::ranges::sort(sample, order_of(column.field().type));
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  std::vector<std::string> splitters;
  for (std::size_t i = step; i < sample.size(); i += step) splitters.emplace_back(sample[i]);
  return splitters;
}

/// What all steps know. Each step's blocks are a set of their own.
struct TextSort {
  KeyFrame column;
  std::vector<Run> batches;
  std::vector<NodeId> receivers;
  SetId first_set = 0;

  enum Step : std::uint8_t {
    local_numbers,  ///< For each chunk: its rows' values as their batch numbers them, from 1. Null is 0.
    receivers_of_values,
    sent_values,
    answers,  ///< For each value that came: its rank among the receiver's.
    sorted_values,
    row_ranks,
    steps
  };
  SetId set(Step step) const { return first_set + step; }
  Buffer read_own(const Work& work, Step step, std::size_t number) const {
    return work.read(std::array{Need{work.node(), set(step), number, 0, 1}}).front();
  }
};

struct SendTexts {
  static constexpr std::string_view name = "ranks.send_texts";
  TextSort all;
  std::vector<std::string> splitters;

  void map(Work& work, std::size_t batch, const Block& /*inputs*/) const {
    KeyTable table;
    for (std::size_t chunk = all.batches[batch].chunks.begin; chunk < all.batches[batch].chunks.end; ++chunk) {
      const Block inputs = work.read(all.column.needs(chunk));
      const Values values = decode(inputs.front());
      Array<std::string_view> present;
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (!values.is_null(row)) present.push_back(values.texts[row]);
      }
      Array<std::uint32_t> ids(values.size());
      table.intern(present, ids.data());
      for (std::size_t row = values.size(), left = present.size(); row-- > 0;)
        ids[row] = values.is_null(row) ? 0 : ids[--left] + 1;
      work.put(all.set(TextSort::local_numbers), chunk, {encode_ids(ids, table.size())}, Keep::while_room);
    }
    Array<std::uint32_t> receivers(table.size());
    for (std::size_t id = 0; id < table.size(); ++id)
      receivers[id] =
          std::ranges::upper_bound(splitters, table.key(id), order_of(all.column.field().type)) - splitters.begin();
    Block sections = deal(receivers, all.receivers.size(), [&](std::size_t id) { return table.key(id); });
    for (Buffer& section : sections)
      section = section.empty() ? section : encode_plainly(section.as<std::string_view>());
    work.put(all.set(TextSort::sent_values), batch, std::move(sections), Keep::while_room);
    work.put(all.set(TextSort::receivers_of_values), batch, {encode_ids(receivers, all.receivers.size())},
             Keep::while_room);
  }
};

struct SortTexts {
  static constexpr std::string_view name = "ranks.sort_texts";
  TextSort all;

  std::vector<Need> needs(std::size_t receiver) const {
    return Exchange{all.set(TextSort::sent_values), nodes_of(all.batches)}.needs(receiver);
  }
  /// Returns its number of distinct values.
  std::uint64_t map(Work& work, std::size_t receiver, const Block& sections) const {
    Values values{Storage::bytes};
    std::vector<std::size_t> ends;
    for (const Buffer& section : sections) {
      if (!section.empty()) decode_onto(section, values);
      ends.push_back(values.size());
    }
    Array<std::uint32_t> order = first_numbers(values.size());
    std::ranges::sort(order, order_of(all.column.field().type), [&](std::uint32_t i) { return values.texts[i]; });
    Array<std::string_view> distinct;
    Array<std::uint32_t> ranks(order.size());
    for (const std::uint32_t i : order) {
      if (distinct.empty() || distinct.back() != values.texts[i]) distinct.push_back(values.texts[i]);
      ranks[i] = distinct.size() - 1;
    }
    const Buffer answered(std::move(ranks));
    Block answers;
    for (std::size_t i = 0, begin = 0; i < ends.size(); begin = ends[i++])
      answers.push_back(answered.slice(begin * sizeof(std::uint32_t), (ends[i] - begin) * sizeof(std::uint32_t)));
    work.put(all.set(TextSort::answers), receiver, std::move(answers), Keep::while_room);
    if (!distinct.empty())
      work.put(all.set(TextSort::sorted_values), receiver, {encode_plainly(distinct)}, Keep::while_few);
    return distinct.size();
  }
};

struct RankRows {
  static constexpr std::string_view name = "ranks.rank_rows";
  TextSort all;
  /// For each receiver, the rank of its first value.
  std::vector<std::uint64_t> firsts;

  std::vector<Need> needs(std::size_t batch) const {
    return Exchange{all.set(TextSort::answers), all.receivers}.needs(batch);
  }
  void map(Work& work, std::size_t batch, const Block& answers) const {
    const Array<std::uint32_t> receivers = decode_ids(all.read_own(work, TextSort::receivers_of_values, batch));
    const Array<std::uint32_t> own = in_own_order<std::uint32_t>(receivers, answers);
    Values ranks{.integers = Array<std::int64_t>(1, 0)};
    for (std::size_t id = 0; id < own.size(); ++id)
      ranks.integers.push_back(static_cast<std::int64_t>(firsts[receivers[id]] + own[id]));
    for (std::size_t chunk = all.batches[batch].chunks.begin; chunk < all.batches[batch].chunks.end; ++chunk) {
      const Array<std::uint32_t> ids = decode_ids(all.read_own(work, TextSort::local_numbers, chunk));
      work.put(all.set(TextSort::row_ranks), chunk, {encode(ranks.gather(ids))}, all.column.keep);
    }
  }
};

}  // namespace

TextRanks::TextRanks(Job& job, const KeyFrame& column) : job_(&job) {
  job.stage("sorting keys");
  std::vector<std::string> splitters = find_text_splitters(job, column);
  const TextSort all{column, batches_of(column.frame), spread(splitters.size() + 1, job.nodes()),
                     job.new_sets(TextSort::steps)};
  run(job, SendTexts{all, std::move(splitters)}, nodes_of(all.batches));
  sorted_ = {all.set(TextSort::sorted_values), column.schema()};
  std::vector<std::uint64_t> firsts;
  for (const std::uint64_t count : run(job, SortTexts{all}, all.receivers)) {
    const std::size_t receiver = firsts.size();
    firsts.push_back(size());
    if (count > 0) sorted_.add_chunk(count, receiver, all.receivers[receiver]);
  }
  job.release(all.set(TextSort::sent_values));
  run(job, RankRows{all, std::move(firsts)}, nodes_of(all.batches));
  job.release(all.first_set, TextSort::sorted_values);
  ranks_ = column.with(column.numbers(all.set(TextSort::row_ranks)));
}

std::vector<std::string> TextRanks::values_of(std::span<const std::uint64_t> ranks) const {
  const auto pick = [](ChunkInput& chunk, const std::vector<std::uint64_t>& wanted) {
    const Values values = decode(chunk.columns.front());
    Block found;
    for (auto rank = std::ranges::lower_bound(wanted, chunk.first_row);
         rank != wanted.end() && *rank - chunk.first_row < values.size(); ++rank)
      found.push_back(Buffer::copy_of(values.texts[*rank - chunk.first_row]));
    return found;
  };
  std::vector<std::string> values;
  const ChunkCall call = map_chunks<"ranks.pick_values">(pick, std::vector(ranks.begin(), ranks.end()));
  for (const Block& found : call.collect(*job_, {{sorted_, {0}}})) {
    for (const Buffer& value : found) values.emplace_back(value.view());
  }
  return values;
}

}  // namespace cleave::core
