#include "split/methods/quotas.h"

#include <numeric>

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/methods/rounding.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

struct Stratum {
  std::uint64_t size;
  std::uint64_t key;
  /// The rank, among the stratum's rows, of the next one.
  std::uint64_t rank;
  std::uint32_t size_class;
  std::uint32_t turn;
};

struct DrawStrata {
  static constexpr std::string_view name = "split.draw_strata";
  FrameInfo ids;
  std::vector<Run> runs;
  /// For each run, a Stratum for each of its numbers.
  Block run_strata;
  std::vector<std::uint32_t> members;
  std::vector<std::uint64_t> slot_ends;
  std::uint32_t parts = 0;
  SetId set = 0;
  Keep keep = Keep::while_room;

  void map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    Array<Stratum> strata(run_strata[run].as<Stratum>());
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end; ++chunk) {
      work.throw_if_cancelled();
      Array<std::uint32_t> numbers = decode_ids(work.read(std::array{ids.need(chunk)}).front());
      // Vector code pays only where a stratum has several rows in the chunk.
      strata.size() * 8 <= numbers.size() ? draw_by_stratum(strata, numbers) : draw_by_row(strata, numbers);
      work.put(set, chunk, {encode_ids(numbers, parts - 1)}, keep);
    }
  }

  std::span<const std::uint64_t> ends_of_class(const Stratum& stratum) const {
    return std::span(slot_ends).subspan(std::size_t{stratum.size_class} * parts, parts - 1);
  }

  /// Both turn each row's stratum into its part.
  void draw_by_row(Array<Stratum>& strata, Array<std::uint32_t>& numbers) const {
    constexpr std::size_t lookahead = 16;
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      if (row + lookahead < numbers.size()) __builtin_prefetch(&strata[numbers[row + lookahead]]);
      Stratum& stratum = strata[numbers[row]];
      const std::uint64_t place = Permutation(stratum.size, stratum.key)(stratum.rank++);
      const auto ends = ends_of_class(stratum);
      numbers[row] = std::ranges::upper_bound(ends, place * members[stratum.size_class] + stratum.turn) - ends.begin();
    }
  }

  void draw_by_stratum(Array<Stratum>& strata, Array<std::uint32_t>& numbers) const {
    Array<std::uint32_t> next(strata.size(), 0);
    for (const std::uint32_t number : numbers) ++next[number];
    Array<std::uint32_t> drawn(numbers.size());
    Array<std::uint64_t> slots;
    std::uint32_t first = 0;
    for (std::size_t number = 0; number < strata.size(); ++number) {
      Stratum& stratum = strata[number];
      slots.resize(std::exchange(next[number], first));
      if (slots.empty()) continue;
      Permutation(stratum.size, stratum.key).fill(stratum.rank, slots);
      if (const std::uint64_t hands = members[stratum.size_class]; hands > 1) {
        for (std::uint64_t& slot : slots) slot = slot * hands + stratum.turn;
      }
      find_parts(ends_of_class(stratum), slots, &drawn[first]);
      stratum.rank += slots.size();
      first += slots.size();
    }
    for (std::uint32_t& number : numbers) number = drawn[next[number]++];
  }
};

}  // namespace

Quotas::Quotas(std::span<const std::uint64_t> strata, std::span<const std::uint64_t> parts, std::uint64_t seed)
    : parts_(parts.begin(), parts.end()), seed_(seed), classes_(strata.size()), turns_(strata.size()) {
  // Classes are numbered as their first strata come.
  std::unordered_map<std::uint64_t, std::uint32_t> class_of_size;
  std::vector<std::uint64_t> class_rows;
  for (std::size_t i = 0; i < strata.size(); ++i) {
    const auto [entry, added] = class_of_size.try_emplace(strata[i], members_.size());
    if (added) {
      members_.push_back(0);
      class_rows.push_back(0);
    }
    classes_[i] = entry->second;
    turns_[i] = members_[entry->second]++;
    class_rows[entry->second] += strata[i];
  }
  slot_ends_ = round_table(class_rows, parts, key_for(seed, Purpose::rounding));
  std::vector<Array<std::uint64_t>> orders;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const auto ends = std::span(slot_ends_).subspan(i * parts.size(), parts.size());
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    Permutation(members_[i], draw(key_for(seed, Purpose::dealing), i)).fill(0, orders.emplace_back(members_[i]));
  }
  for (std::size_t i = 0; i < strata.size(); ++i)
    turns_[i] = static_cast<std::uint32_t>(orders[classes_[i]][turns_[i]]);
}

std::vector<std::uint64_t> Quotas::of(std::uint32_t stratum) const {
  const std::uint64_t hands = members_[classes_[stratum]];
  std::vector<std::uint64_t> dealt;
  for (const std::uint64_t end : std::span(slot_ends_).subspan(classes_[stratum] * parts_.size(), parts_.size())) {
    dealt.push_back((end + hands - 1 - turns_[stratum]) / hands);
  }
  std::adjacent_difference(dealt.begin(), dealt.end(), dealt.begin());
  return dealt;
}

Assignment Quotas::assign(Job& job, const KeyIndex& strata) const {
  job.stage("assigning");
  DrawStrata task{strata.run_ids, strata.runs, {}, members_, slot_ends_, static_cast<std::uint32_t>(parts_.size()),
                  job.new_set(),  strata.keep};
  const std::uint64_t key = key_for(seed_, Purpose::strata);
  Array<std::uint64_t> ranks(strata.size(), 0);
  for (const auto& [ids, counts] : strata.run_classes) {
    Array<Stratum> own(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const std::uint32_t id = ids[i];
      own[i] = {strata.sizes[id], draw(key, id), ranks[id], classes_[id], turns_[id]};
      ranks[id] += counts.as<std::uint64_t>()[i];
    }
    task.run_strata.emplace_back(std::move(own));
  }
  FrameInfo buckets = strata.run_ids.beside(task.set, strata.run_ids.schema);
  run(job, std::move(task), nodes_of(strata.runs));
  return Assignment::stored(std::move(buckets), parts_);
}

}  // namespace cleave::core
