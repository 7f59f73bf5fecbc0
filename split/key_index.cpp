#include "split/key_index.h"

#include "base/text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "mrtask/task.h"
#include "split/key_numbering.h"

namespace cleave::core {
namespace {

/// The driver merges the runs' keys alone, so more runs would only move work to it.
constexpr std::size_t most_runs_on_a_node = 8;

struct RunSummary {
  Buffer keys;
  Buffer offsets;
  Buffer counts;

  void serialize(auto& archive) { archive(keys, offsets, counts); }
};

struct NumberKeys {
  static constexpr std::string_view name = "split.number_keys";
  KeyFrame keys;
  std::vector<Run> runs;
  SetId set = 0;

  RunSummary map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    KeyNumbering numbering;
    Array<std::uint64_t> counts;
    Reservation held(work.budget(), 0);
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end; ++chunk) {
      work.throw_if_cancelled();
      const Array<std::uint32_t> ids = numbering.number(work.read(keys.needs(chunk)));
      counts.resize(numbering.table().size(), 0);
      for (const std::uint32_t id : ids) ++counts[id];
      held.grow_to(numbering.table().memory() + counts.capacity_bytes());
      work.put(set, chunk, {encode_ids(ids, static_cast<std::uint32_t>(counts.size()))}, keys.keep);
    }
    return {Buffer::copy_of(numbering.table().bytes()), Buffer::copy_of(numbering.table().offsets()),
            Buffer(std::move(counts))};
  }
  void serialize(auto& archive) { archive(keys, runs, set); }
};

struct Translate {
  static constexpr std::string_view name = "split.translate";
  FrameInfo ids;
  std::vector<Run> runs;
  /// For each run, the new number of each of its own.
  Block tables;
  std::uint32_t largest = 0;
  SetId set = 0;
  Keep keep = Keep::while_room;

  std::vector<Need> needs(std::size_t chunk) const { return {ids.need(chunk)}; }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    const auto run = std::ranges::upper_bound(runs, chunk, {}, [](const Run& each) { return each.chunks.end; });
    const auto table = tables[run - runs.begin()].as<std::uint32_t>();
    Array<std::uint32_t> numbers = decode_ids(inputs.front());
    for (std::uint32_t& number : numbers) number = table[number];
    work.put(set, chunk, {encode_ids(numbers, largest)}, keep);
  }
  void serialize(auto& archive) { archive(ids, runs, tables, largest, set, keep); }
};

}  // namespace

std::vector<Run> runs_of(const Job& job, const FrameInfo& frame) {
  std::vector<Run> runs;
  const std::vector<NodeId>& homes = frame.homes;
  for (std::size_t begin = 0, end = 0; begin < homes.size(); begin = end) {
    while (end < homes.size() && homes[end] == homes[begin]) ++end;
    const std::size_t count =
        std::min({end - begin, std::size_t{job.member(homes[begin]).threads}, most_runs_on_a_node});
    for (std::size_t i = 0; i < count; ++i) {
      runs.push_back({{begin + (end - begin) * i / count, begin + (end - begin) * (i + 1) / count}, homes[begin]});
    }
  }
  return runs;
}

std::vector<NodeId> nodes_of(std::span<const Run> runs) {
  std::vector<NodeId> nodes;
  for (const Run& run : runs) nodes.push_back(run.node);
  return nodes;
}

KeyIndex KeyIndex::build(Job& job, const KeyFrame& keys) {
  job.stage("counting keys");
  KeyIndex index{keys.schema(), keys.keep, {}, {}, keys.numbers(job.new_set()), runs_of(job, keys.frame), {}};
  for (RunSummary& summary : run(job, NumberKeys{keys, index.runs, index.run_ids.set}, nodes_of(index.runs))) {
    job.throw_if_stopped();
    const auto offsets = summary.offsets.as<std::uint64_t>();
    const auto counts = summary.counts.as<std::uint64_t>();
    Array<std::string_view> spelled(counts.size());
    for (std::size_t i = 0; i < counts.size(); ++i)
      spelled[i] = {summary.keys.data() + offsets[i], offsets[i + 1] - offsets[i]};
    Array<std::uint32_t> ids(counts.size());
    index.table.intern(spelled, ids.data());
    index.sizes.resize(index.table.size(), 0);
    for (std::size_t i = 0; i < counts.size(); ++i) index.sizes[ids[i]] += counts[i];
    index.run_keys.push_back({std::move(ids), std::exchange(summary, {}).counts});
  }
  return index;
}

std::vector<std::optional<std::string>> KeyIndex::texts_of(std::uint32_t id) const {
  std::vector<std::optional<std::string>> texts;
  for (const Values& value : key_values(schema, table.key(id))) {
    const DataType& type = schema[texts.size()].type;
    texts.push_back(value.is_null(0) ? std::nullopt : std::optional(text_of(type, value, 0)));
  }
  return texts;
}

std::string KeyIndex::label_of(std::uint32_t id) const {
  std::vector<std::string> texts;
  for (const auto& text : texts_of(id)) texts.push_back(text.value_or("(null)"));
  return join(texts, ", ");
}

FrameInfo KeyIndex::translate(Job& job, std::span<const std::uint32_t> by_key) const {
  Translate task{run_ids, runs, {}, by_key.empty() ? 0 : std::ranges::max(by_key), job.new_set(), keep};
  for (const RunKeys& own : run_keys) {
    Array<std::uint32_t> numbers(own.ids.size());
    std::ranges::transform(own.ids, numbers.begin(), [&](std::uint32_t id) { return by_key[id]; });
    task.tables.emplace_back(std::move(numbers));
  }
  FrameInfo translated = run_ids.beside(task.set, run_ids.schema);
  run(job, std::move(task), run_ids.homes);
  return translated;
}

}  // namespace cleave::core
