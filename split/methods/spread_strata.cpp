// The nodes that hold the strata's sizes find their turns, and send them to the receivers of the strata's rows. A
// receiver tells each batch where in a stratum its rows start, and the batch then draws them.

#include "split/methods/spread_strata.h"

#include "base/integer_table.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

struct Turn {
  std::uint32_t size_class;
  std::uint32_t turn;
};

/// The strata of a chunk of sizes, numbered by their size in the order in which the sizes first come.
struct EqualSizes {
  explicit EqualSizes(const Buffer& sizes) : ids(rows_of(sizes)) {
    table.intern(decode(sizes).integers, ids.data());
    counts.resize(table.size(), 0);
    for (const std::uint32_t id : ids) ++counts[id];
  }

  IntegerTable table;
  Array<std::uint32_t> ids;
  Array<std::uint32_t> counts;
};

struct SendTurns {
  static constexpr std::string_view name = "strata.send_turns";
  FrameInfo sizes;
  Slots slots;
  std::vector<std::vector<SpreadStrata::Cohort>> cohorts;
  std::uint32_t receivers = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {sizes.need(chunk)}; }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    const EqualSizes equal(inputs.front());
    const std::vector<SpreadStrata::Cohort>& own = cohorts[chunk];
    Array<std::uint64_t> turns(equal.ids.size());
    std::vector<std::size_t> next;
    for (std::size_t id = 0, first = 0; id < own.size(); first += equal.counts[id++]) {
      slots.turns_of(own[id].size_class).fill(own[id].place, {&turns[first], equal.counts[id]});
      next.push_back(first);
    }
    Array<std::uint32_t> targets(equal.ids.size());
    for (std::size_t i = 0; i < targets.size(); ++i) targets[i] = (sizes.layout.starts[chunk] + i) % receivers;
    const auto turn_of = [&](std::size_t i) {
      return Turn{own[equal.ids[i]].size_class, static_cast<std::uint32_t>(turns[next[equal.ids[i]]++])};
    };
    work.put(set, chunk, deal(targets, receivers, turn_of), Keep::while_room);
  }
};

struct RankBatches {
  static constexpr std::string_view name = "strata.rank_batches";
  ClassExchange rows;
  Exchange turns;
  Slots slots;
  SetId set = 0;

  std::vector<Need> needs(std::size_t receiver) const {
    std::vector<Need> all = rows.entries_for(receiver);
    std::ranges::copy(turns.needs(receiver), std::back_inserter(all));
    return all;
  }
  void map(Work& work, std::size_t receiver, const Block& inputs) const {
    const auto stride = static_cast<std::uint32_t>(rows.receivers.size());
    Array<Stratum> strata;
    for (const Buffer& section : std::span(inputs).subspan(rows.batches.size())) {
      for (const auto& [size_class, turn] : section.as<Turn>())
        strata.push_back(slots.stratum(receiver + strata.size() * stride, size_class, turn));
    }
    const auto asked = std::span(inputs).first(rows.batches.size());
    Array<Stratum> answers;
    answers.reserve(bytes_of(asked) / sizeof(ClassExchange::Entry));
    for (const Buffer& section : asked) {
      for (const ClassExchange::Entry& entry : section.as<ClassExchange::Entry>()) {
        Stratum& stratum = strata[entry.number / stride];
        answers.push_back(stratum);
        stratum.rank += entry.rows;
      }
    }
    work.put(set, receiver, in_sections(std::move(answers), asked, sizeof(ClassExchange::Entry)), Keep::while_room);
  }
};

struct DrawBatches {
  static constexpr std::string_view name = "strata.draw_batches";
  ClassExchange rows;
  Exchange answers;
  Slots slots;
  SetId set = 0;
  Keep keep = Keep::while_room;

  std::vector<Need> needs(std::size_t batch) const { return answers.needs(batch); }
  void map(Work& work, std::size_t batch, const Block& inputs) const {
    Array<Stratum> strata = in_own_order<Stratum>(rows.receivers_of(work, batch), inputs);
    slots.draw_rows(work, rows.entry_of_row, rows.batches[batch].chunks, strata, set, keep);
  }
};

}  // namespace

SpreadStrata::SpreadStrata(Job& job, const SpreadClasses& strata)
    : strata_(strata), rows_(ClassExchange::send(job, strata.numbers, nullptr)) {
  const auto count_sizes = [](ChunkInput& chunk) {
    EqualSizes equal(chunk.columns.front());
    return Block{Buffer::copy_of(equal.table.keys()), Buffer(std::move(equal.counts))};
  };
  for (const Block& found : map_chunks<"strata.count_sizes">(count_sizes).collect(job, {{strata.sizes, {0}}})) {
    std::vector<Cohort>& own = cohorts_.emplace_back();
    for (const std::uint64_t size : found[0].as<std::uint64_t>()) {
      const auto [size_class, place] = slots_.add(size, found[1].as<std::uint32_t>()[own.size()]);
      own.push_back({size_class, place});
    }
  }
}

Assignment SpreadStrata::assign(Job& job, const std::vector<std::uint64_t>& parts, std::uint64_t seed) const {
  job.stage("assigning");
  Slots slots = slots_;
  slots.round(parts, seed);
  const Exchange turns{job.new_set(), strata_.sizes.homes};
  run(job, SendTurns{strata_.sizes, slots, cohorts_, static_cast<std::uint32_t>(rows_.receivers.size()), turns.set},
      turns.senders);
  const Exchange answers{job.new_set(), rows_.receivers};
  run(job, RankBatches{rows_, turns, slots, answers.set}, answers.senders);
  job.release(turns.set);
  FrameInfo buckets = strata_.numbers.numbers(job.new_set());
  run(job, DrawBatches{rows_, answers, slots, buckets.set, strata_.numbers.keep}, nodes_of(rows_.batches));
  job.release(answers.set);
  return Assignment::stored(std::move(buckets), parts);
}

}  // namespace cleave::core
