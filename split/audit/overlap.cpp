#include "split/audit/overlap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cereal/types/set.hpp>
#include <cstddef>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/radix_sort.h"
#include "base/random.h"
#include "frame/chunk.h"
#include "frame/value_json.h"
#include "frame/value_order.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/keys/ordinals.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_examples = 3;

struct Mark {
  std::uint64_t high;
  std::uint32_t low;
  std::uint32_t part;

  bool has_key_of(const Mark& other) const { return high == other.high && low == other.low; }
};

struct TimedMark : Mark {
  std::uint64_t time;
};

/// Two hashes for each row, which take in one column after another.
struct RowHashes {
  explicit RowHashes(std::size_t rows) : first(rows, 0), second(rows, 0) {}

  void add(const Buffer& chunk) {
    const Values values = decode_or_factor(chunk);
    Array<std::array<std::uint64_t, 2>> own(values.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (is_missing(values, i)) {
        own[i] = {0, 1};
      } else if (values.storage == Storage::bytes) {
        own[i] = wide_hash_bytes(values.texts[i]);
      } else {
        own[i][0] = own[i][1] = ordinal_at({}, values, i);
      }
    }
    for (std::size_t row = 0; row < first.size(); ++row) {
      const auto& [a, b] = own[choices.empty() ? row : choices[row]];
      first[row] = mix(first[row] ^ a);
      second[row] = mix(second[row] + b + 0x9E3779B97F4A7C15);
    }
  }

  Values decode_or_factor(const Buffer& chunk) {
    Factors factors = factor(chunk);
    choices = std::move(factors.choices);
    return std::move(factors.values);
  }

  Array<std::uint64_t> first;
  Array<std::uint64_t> second;
  Array<std::uint32_t> choices;
};

/// What both passes over the rows work out.
struct Marker {
  Parts parts;
  KeyFrame key;
  std::optional<KeyFrame> times;
  bool with_parts_aside = false;
  bool with_nulls = true;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = key.needs(chunk);
    all.push_back(parts.numbers.need(chunk));
    if (times) all.push_back(times->needs(chunk).front());
    return all;
  }

  /// Calls `visit` with each row that counts, and its mark.
  template <class Visit>
  void for_each_mark(const Block& inputs, Visit visit) const {
    const Array<std::uint32_t> numbers = decode_ids(inputs[key.columns.size()]);
    RowHashes hashes(numbers.size());
    for (const Buffer& chunk : std::span(inputs).first(key.columns.size())) hashes.add(chunk);
    const Values first = with_nulls ? Values{} : decode(inputs.front());
    const auto ordinals =
        times ? std::optional<Ordinals>(std::in_place, times->field().type, inputs.back()) : std::nullopt;
    for (std::uint32_t row = 0; row < numbers.size(); ++row) {
      if ((!with_parts_aside && parts.is_aside(numbers[row])) || (!with_nulls && is_missing(first, row)) ||
          (times && ordinals->is_missing(row)))
        continue;
      visit(row, TimedMark{{hashes.first[row], static_cast<std::uint32_t>(hashes.second[row]), numbers[row]},
                           times ? ordinals->values[row] : 0});
    }
  }

  void serialize(auto& archive) { archive(parts, key, times, with_parts_aside, with_nulls); }
};

struct SendMarks {
  static constexpr std::string_view name = "audit.send_marks";

  Marker marker;
  std::uint32_t receivers = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return marker.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    work.put(set, chunk, marker.times ? marks<TimedMark>(inputs) : marks<Mark>(inputs), Keep::while_few);
  }

  template <class Sent>
  Block marks(const Block& inputs) const {
    Array<Sent> all(rows_of(inputs.front()));
    Array<std::uint32_t> targets(all.size());
    std::size_t count = 0;
    marker.for_each_mark(inputs, [&](std::uint32_t /*row*/, const TimedMark& mark) {
      all[count] = mark;
      targets[count++] = mark.low & (receivers - 1);
    });
    return deal({targets.data(), count}, receivers, [&](std::size_t i) { return all[i]; });
  }

  void serialize(auto& archive) { archive(marker, receivers, set); }
};

struct Clashes {
  std::uint64_t keys = 0;
  std::uint64_t rows = 0;
  /// The least of their hashes, so that the examples do not depend on the chunks.
  std::vector<std::uint64_t> hashes{};

  void add(const Clashes& other) {
    keys += other.keys;
    rows += other.rows;
    std::ranges::copy(other.hashes, std::back_inserter(hashes));
    std::ranges::sort(hashes);
    hashes.resize(std::min(hashes.size(), most_examples));
  }
  void serialize(auto& archive) { archive(keys, rows, hashes); }
};

struct FindClashes {
  static constexpr std::string_view name = "audit.find_clashes";

  Exchange marks;
  bool timed = false;

  struct Seen {
    Mark mark;
    std::uint32_t rows;
    bool clashes;
  };

  std::vector<Need> needs(std::size_t receiver) const { return marks.needs(receiver); }

  Clashes map(Work& /*work*/, std::size_t /*receiver*/, const Block& sections) const {
    // The table grows with the keys, since one heavy key may bring any number of rows.
    Array<Seen> seen;
    Array<std::uint32_t> slots(
        std::bit_ceil(2 * std::min<std::uint64_t>(bytes_of(sections) / sizeof(Mark), 1 << 22) + 2), 0);
    const auto slot_of = [&](const Mark& mark) -> std::uint32_t& {
      std::size_t at = mark.high & (slots.size() - 1);
      while (slots[at] != 0 && !seen[slots[at] - 1].mark.has_key_of(mark)) at = (at + 1) & (slots.size() - 1);
      return slots[at];
    };
    const auto find = [&](const Mark& mark) {
      if (2 * seen.size() >= slots.size()) {
        slots = Array<std::uint32_t>(2 * slots.size(), 0);
        for (std::uint32_t i = 0; i < seen.size(); ++i) slot_of(seen[i].mark) = i + 1;
      }
      std::uint32_t& slot = slot_of(mark);
      if (slot == 0) seen.push_back({mark, 0, false});
      if (slot == 0) slot = static_cast<std::uint32_t>(seen.size());
      ++seen[slot - 1].rows;
      return slot - 1;
    };

    if (timed) {
      Array<TimedMark> all;
      for (const Buffer& section : sections) all.append(section.as<TimedMark>());
      radix_sort(all, [](const TimedMark& mark) { return mark.part; });
      // For each key, the latest time in the parts before the current one, and in all so far.
      Array<std::array<std::uint64_t, 2>> latest(all.size(), {0, 0});
      for (const TimedMark& mark : all) {
        const std::uint32_t key = find(mark);
        auto& [earlier, so_far] = latest[key];
        if (std::exchange(seen[key].mark.part, mark.part) != mark.part) earlier = so_far;
        so_far = std::max(so_far, mark.time);
        seen[key].clashes |= mark.time < earlier;
      }
    } else {
      for (const Buffer& section : sections) {
        for (const Mark& mark : section.as<Mark>()) {
          const std::uint32_t key = find(mark);
          seen[key].clashes |= seen[key].mark.part != mark.part;
        }
      }
    }

    Clashes found;
    for (const Seen& key : seen) {
      if (key.clashes)
        found.add({1, key.rows,
                   found.hashes.size() < most_examples || key.mark.high < found.hashes.back()
                       ? std::vector{key.mark.high}
                       : std::vector<std::uint64_t>{}});
    }
    return found;
  }

  static void reduce(Clashes& left, const Clashes& right) { left.add(right); }
  void serialize(auto& archive) { archive(marks, timed); }
};

struct Example {
  Block values;
  std::set<std::uint32_t> parts;
  void serialize(auto& archive) { archive(values, parts); }
};

struct FindExamples {
  static constexpr std::string_view name = "audit.find_examples";

  Marker marker;
  std::vector<std::uint64_t> hashes;

  std::vector<Need> needs(std::size_t chunk) const { return marker.needs(chunk); }

  std::vector<Example> map(Work& /*work*/, std::size_t /*chunk*/, const Block& inputs) const {
    std::vector<Example> examples(hashes.size());
    marker.for_each_mark(inputs, [&](std::uint32_t row, const Mark& mark) {
      const auto wanted = std::ranges::find(hashes, mark.high);
      if (wanted == hashes.end()) return;
      Example& example = examples[wanted - hashes.begin()];
      example.parts.insert(mark.part);
      while (example.values.size() < marker.key.columns.size())
        example.values.push_back(take(inputs[example.values.size()], {&row, 1}));
    });
    return examples;
  }

  static void reduce(std::vector<Example>& left, std::vector<Example> right) {
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (left[i].values.empty()) left[i].values = right[i].values;
      left[i].parts.merge(right[i].parts);
    }
  }

  void serialize(auto& archive) { archive(marker, hashes); }
};

}  // namespace

Overlap find_overlap(Job& job, const Parts& parts, const KeyFrame& key, const OverlapRules& rules) {
  job.stage("comparing parts");
  const Marker marker{parts, key, rules.times, rules.with_parts_aside, rules.with_nulls};
  const auto receivers = static_cast<std::uint32_t>(receivers_for(parts.frame.layout.rows()));
  const Exchange marks{job.new_set(), parts.frame.homes};
  run(job, SendMarks{marker, receivers, marks.set}, marks.senders);
  const Clashes clashes = run(job, FindClashes{marks, rules.times.has_value()}, spread(receivers, job.nodes()));
  job.release(marks.set);

  Overlap overlap{clashes.keys, clashes.rows};
  if (clashes.keys == 0) return overlap;
  for (const Example& example : run(job, FindExamples{marker, clashes.hashes}, marks.senders)) {
    Json& shown = overlap.examples.emplace_back(Json{{"values", Json::object()}, {"parts", Json::array()}});
    for (std::size_t i = 0; i < example.values.size(); ++i)
      shown["values"][key.field(i).name] = values_json(key.field(i), example.values[i])[0];
    for (const std::uint32_t part : example.parts) shown["parts"].push_back(parts.names[part]);
  }
  return overlap;
}

}  // namespace cleave::core
