#include "split/methods/quotas.h"

#include <bit>
#include <numeric>

#include "frame/chunk.h"
#include "frame/kernels.h"
#include "mrtask/runtime/task.h"
#include "split/bit_planes.h"
#include "split/methods/rounding.h"

namespace cleave::core {
namespace {

std::span<const std::uint64_t> ends_of_class(const Slots& slots, const Stratum& stratum) {
  return std::span(slots.ends).subspan(std::size_t{stratum.size_class} * slots.parts, slots.parts - 1);
}

/// These turn each row's stratum into its part.
void draw_by_row(const Slots& slots, std::span<Stratum> strata, Array<std::uint32_t>& numbers) {
  constexpr std::size_t lookahead = 16;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (row + lookahead < numbers.size()) __builtin_prefetch(&strata[numbers[row + lookahead]]);
    Stratum& stratum = strata[numbers[row]];
    const std::uint64_t place = Permutation(stratum.size, stratum.key)(stratum.rank++);
    const auto ends = ends_of_class(slots, stratum);
    numbers[row] =
        std::ranges::upper_bound(ends, place * slots.members[stratum.size_class] + stratum.turn) - ends.begin();
  }
}

/// So few rows that their places stay in the cache.
constexpr std::size_t drawn_at_once = 4096;

/// The next rows of a stratum, in vector code.
void draw_next(const Slots& slots, Stratum& stratum, std::span<std::uint32_t> parts) {
  std::array<std::uint64_t, drawn_at_once> room;
  for (std::size_t first = 0; first < parts.size(); first += room.size()) {
    const auto places = std::span(room).first(std::min(room.size(), parts.size() - first));
    Permutation(stratum.size, stratum.key).fill(std::exchange(stratum.rank, stratum.rank + places.size()), places);
    if (const std::uint64_t hands = slots.members[stratum.size_class]; hands > 1) {
      for (std::uint64_t& slot : places) slot = slot * hands + stratum.turn;
    }
    find_parts(ends_of_class(slots, stratum), places, &parts[first]);
  }
}

/// For few strata and parts. A stratum's rows are marks, and its draws are dealt to them bit by bit.
void draw_by_planes(const Slots& slots, std::span<Stratum> strata, Array<std::uint32_t>& numbers) {
  const std::size_t words = (numbers.size() + 63) / 64;
  const int planes = std::bit_width(slots.parts - 1);
  Array<std::uint64_t> of_rows(planes * words, 0);
  Array<std::uint64_t> of_draws(planes * words, 0);
  Array<std::uint32_t> drawn(drawn_at_once);
  for (std::uint32_t number = 0; number < strata.size(); ++number) {
    Array<std::uint64_t> marks(words, 0);
    const std::size_t rows = mark_equal(numbers.data(), numbers.size(), number, marks.data());
    for (std::size_t first = 0; first < rows; first += drawn_at_once) {
      const std::span some(drawn.data(), std::min(drawn_at_once, rows - first));
      draw_next(slots, strata[number], some);
      for (int plane = 0; plane < planes; ++plane) extract_plane(some, plane, &of_draws[plane * words + first / 64]);
    }
    for (int plane = 0; plane < planes; ++plane) deposit_bits(&of_draws[plane * words], marks, &of_rows[plane * words]);
  }
  join_planes(of_rows.data(), planes, numbers);
}

void draw_by_stratum(const Slots& slots, std::span<Stratum> strata, Array<std::uint32_t>& numbers) {
  if (constexpr std::size_t few = 8; strata.size() <= few && slots.parts <= few)
    return draw_by_planes(slots, strata, numbers);
  Array<std::uint32_t> next(strata.size(), 0);
  for (const std::uint32_t number : numbers) ++next[number];
  Array<std::uint32_t> drawn(numbers.size());
  for (std::uint32_t number = 0, first = 0; number < strata.size(); ++number) {
    const std::uint32_t rows = std::exchange(next[number], first);
    draw_next(slots, strata[number], std::span(drawn).subspan(first, rows));
    first += rows;
  }
  for (std::uint32_t& number : numbers) number = drawn[next[number]++];
}

struct DrawStrata {
  static constexpr std::string_view name = "split.draw_strata";
  FrameInfo ids;
  std::vector<Run> runs;
  /// For each run, a Stratum for each of its numbers.
  Block run_strata;
  Slots slots;
  SetId set = 0;
  Keep keep = Keep::while_room;

  void map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    Array<Stratum> strata(run_strata[run].as<Stratum>());
    slots.draw_rows(work, ids, runs[run].chunks, strata, set, keep);
  }
};

}  // namespace

std::pair<std::uint32_t, std::uint32_t> Slots::add(std::uint64_t size, std::uint32_t strata) {
  const auto [entry, added] = class_of_size.try_emplace(size, sizes.size());
  if (added) {
    sizes.push_back(size);
    members.push_back(0);
  }
  return {entry->second, std::exchange(members[entry->second], members[entry->second] + strata)};
}

void Slots::round(std::span<const std::uint64_t> part_sizes, std::uint64_t new_seed) {
  seed = new_seed;
  parts = static_cast<std::uint32_t>(part_sizes.size());
  std::vector<std::uint64_t> rows(sizes.size());
  std::ranges::transform(sizes, members, rows.begin(), std::multiplies());
  ends = round_table(rows, part_sizes, key_for(seed, Purpose::rounding));
  for (auto own = ends.begin(); own != ends.end(); own += parts) std::partial_sum(own, own + parts, own);
}

Permutation Slots::turns_of(std::uint32_t size_class) const {
  return {members[size_class], draw(key_for(seed, Purpose::dealing), size_class)};
}

Stratum Slots::stratum(std::uint32_t number, std::uint32_t size_class, std::uint32_t turn) const {
  return {sizes[size_class], draw(key_for(seed, Purpose::strata), number), 0, size_class, turn};
}

void Slots::draw_rows(Work& work, const FrameInfo& ids, Range chunks, std::span<Stratum> strata, SetId parts_set,
                      Keep keep) const {
  for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
    work.throw_if_cancelled();
    Array<std::uint32_t> numbers = decode_ids(work.read(std::array{ids.need(chunk)}).front());
    // Vector code pays only where a stratum has several rows in the chunk.
    strata.size() * 8 <= numbers.size() ? draw_by_stratum(*this, strata, numbers) : draw_by_row(*this, strata, numbers);
    work.put(parts_set, chunk, {encode_ids(numbers, parts - 1)}, keep);
  }
}

CLEAVE_SERIALIZE(Slots, seed, parts, sizes, members, ends)

Quotas::Quotas(std::span<const std::uint64_t> strata, std::span<const std::uint64_t> parts, std::uint64_t seed)
    : parts_(parts.begin(), parts.end()), classes_(strata.size()), turns_(strata.size()) {
  for (std::size_t i = 0; i < strata.size(); ++i) std::tie(classes_[i], turns_[i]) = slots_.add(strata[i], 1);
  slots_.round(parts, seed);
  std::vector<Array<std::uint64_t>> orders;
  for (std::uint32_t i = 0; i < slots_.members.size(); ++i)
    slots_.turns_of(i).fill(0, orders.emplace_back(slots_.members[i]));
  for (std::size_t i = 0; i < strata.size(); ++i)
    turns_[i] = static_cast<std::uint32_t>(orders[classes_[i]][turns_[i]]);
}

std::vector<std::uint64_t> Quotas::of(std::uint32_t stratum) const {
  const std::uint64_t hands = slots_.members[classes_[stratum]];
  std::vector<std::uint64_t> dealt;
  for (const std::uint64_t end : std::span(slots_.ends).subspan(classes_[stratum] * parts_.size(), parts_.size())) {
    dealt.push_back((end + hands - 1 - turns_[stratum]) / hands);
  }
  std::adjacent_difference(dealt.begin(), dealt.end(), dealt.begin());
  return dealt;
}

Assignment Quotas::assign(Job& job, const KeyIndex& strata) const {
  job.stage("assigning");
  DrawStrata task{strata.run_ids, strata.runs, {}, slots_, job.new_set(), strata.keep};
  Array<std::uint64_t> ranks(strata.size(), 0);
  for (const auto& [ids, counts] : strata.run_classes) {
    Array<Stratum> own(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const std::uint32_t id = ids[i];
      own[i] = slots_.stratum(id, classes_[id], turns_[id]);
      own[i].rank = std::exchange(ranks[id], ranks[id] + counts.as<std::uint64_t>()[i]);
    }
    task.run_strata.emplace_back(std::move(own));
  }
  FrameInfo buckets = strata.run_ids.beside(task.set, strata.run_ids.schema);
  run(job, std::move(task), nodes_of(strata.runs));
  return Assignment::stored(std::move(buckets), parts_);
}

}  // namespace cleave::core
