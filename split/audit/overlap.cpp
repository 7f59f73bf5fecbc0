#include "split/audit/overlap.h"

#include <cereal/types/map.hpp>

#include "base/radix_sort.h"
#include "base/random.h"
#include "frame/chunk.h"
#include "frame/value_json.h"
#include "io/format.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/audit/key_owners.h"
#include "split/keys/ordinals.h"
#include "split/keys/row_hashes.h"

namespace cleave::core {
namespace {

/// A key's value is its row's part.
struct TimedKey : HashedKey {
  std::uint64_t time;
};

/// Computes the rows' hashed keys, in the pass that counts conflicts and again in the one that finds examples.
struct KeyHasher {
  Parts parts;
  KeyFrame key;
  std::optional<KeyFrame> times;
  bool with_parts_aside = false;
  bool with_nulls = true;
  bool normalize = false;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = key.needs(chunk);
    all.push_back(parts.numbers.need(chunk));
    if (times) all.push_back(times->needs(chunk).front());
    return all;
  }

  /// Calls `visit` with each row that counts, and its hashed key.
  template <class Visit>
  void for_each_key(const Block& inputs, Visit visit) const {
    const Array<std::uint32_t> numbers = decode_ids(inputs[key.columns.size()]);
    RowHashes hashes(numbers.size());
    for (std::size_t i = 0; i < key.columns.size(); ++i)
      hashes.add(inputs[i], normalize && key.field(i).type.kind == Type::text);
    CLEAVE_ASSERT(with_nulls || key.columns.size() == 1);
    const auto ordinals =
        times ? std::optional<Ordinals>(std::in_place, times->field().type, inputs.back()) : std::nullopt;
    for (std::uint32_t row = 0; row < numbers.size(); ++row) {
      if ((!with_parts_aside && parts.is_aside(numbers[row])) || (!with_nulls && hashes.is_lone_null(row)) ||
          (times && ordinals->is_missing(row)))
        continue;
      visit(row, TimedKey{hashes.key(row, numbers[row]), times ? ordinals->values[row] : 0});
    }
  }
};

struct SendHashedKeys {
  static constexpr std::string_view name = "audit.send_keys";
  KeyHasher hasher;
  std::uint32_t receivers = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return hasher.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    work.put(set, chunk, hasher.times ? sections_of<TimedKey>(inputs) : sections_of<HashedKey>(inputs),
             Keep::while_few);
  }

  template <class Sent>
  Block sections_of(const Block& inputs) const {
    Array<Sent> all(rows_of(inputs.front()));
    Array<std::uint32_t> targets(all.size());
    std::size_t count = 0;
    hasher.for_each_key(inputs, [&](std::uint32_t /*row*/, const TimedKey& hashed) {
      all[count] = hashed;
      targets[count++] = hashed.low & (receivers - 1);
    });
    return deal({targets.data(), count}, receivers, [&](std::size_t i) { return all[i]; });
  }
};

struct Conflicts {
  std::uint64_t keys = 0;
  std::uint64_t rows = 0;
  /// The least of their hashes, so that the examples do not depend on the chunks.
  std::vector<std::uint64_t> hashes{};

  void add(const Conflicts& other) {
    keys += other.keys;
    rows += other.rows;
    std::ranges::copy(other.hashes, std::back_inserter(hashes));
    std::ranges::sort(hashes);
    hashes.resize(std::min(hashes.size(), most_examples));
  }
};

struct FindConflicts {
  static constexpr std::string_view name = "audit.find_conflicts";
  Exchange sent;
  bool timed = false;

  std::vector<Need> needs(std::size_t receiver) const { return sent.needs(receiver); }

  Conflicts map(Work& /*work*/, std::size_t /*receiver*/, const Block& sections) const {
    HashedKeyTable table(bytes_of(sections) / (timed ? sizeof(TimedKey) : sizeof(HashedKey)));
    // The key of each row, and the keys that conflict, perhaps several times.
    Array<std::uint32_t> keys;
    Array<std::uint32_t> conflicting;
    if (timed) {
      find_times_out_of_order(sections, table, keys, conflicting);
    } else {
      find_keys_in_two_parts(sections, table, keys, conflicting);
    }

    Conflicts found;
    Array<std::uint32_t> rows(conflicting.empty() ? 0 : table.size(), 0);
    for (std::size_t i = 0; i < keys.size() && !conflicting.empty(); ++i) ++rows[keys[i]];
    for (const std::uint32_t key : conflicting) {
      if (rows[key] == 0) continue;
      const std::uint64_t hash = table.firsts()[key].high;
      const bool is_example = found.hashes.size() < most_examples || hash < found.hashes.back();
      found.add({1, std::exchange(rows[key], 0), std::vector<std::uint64_t>(is_example ? 1 : 0, hash)});
    }
    return found;
  }

  static void find_keys_in_two_parts(const Block& sections, HashedKeyTable& table, Array<std::uint32_t>& keys,
                                     Array<std::uint32_t>& conflicting) {
    for (const Buffer& section : sections) {
      const std::span<const HashedKey> own = section.as<HashedKey>();
      const Array<std::uint32_t> ids = table.number(own);
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (std::exchange(table.firsts()[ids[i]].value, own[i].value) != own[i].value) conflicting.push_back(ids[i]);
      }
      keys.append(ids);
    }
  }

  static void find_times_out_of_order(const Block& sections, HashedKeyTable& table, Array<std::uint32_t>& keys,
                                      Array<std::uint32_t>& conflicting) {
    Array<TimedKey> all;
    for (const Buffer& section : sections) all.append(section.as<TimedKey>());
    radix_sort(all, [](const TimedKey& hashed) { return hashed.value; });
    Array<HashedKey> untimed(all.size());
    std::ranges::copy(all, untimed.begin());
    keys = table.number(untimed);
    // For each key, the latest time in the parts before the current one, and in all so far.
    Array<std::array<std::uint64_t, 2>> latest(table.size(), {0, 0});
    for (std::size_t i = 0; i < all.size(); ++i) {
      auto& [earlier, so_far] = latest[keys[i]];
      if (std::exchange(table.firsts()[keys[i]].value, all[i].value) != all[i].value) earlier = so_far;
      so_far = std::max(so_far, all[i].time);
      if (all[i].time < earlier) conflicting.push_back(keys[i]);
    }
  }

  static void reduce(Conflicts& left, const Conflicts& right) { left.add(right); }
};

struct Example {
  Block values;
  /// Each with the name of its first such row, if those are wanted.
  std::map<std::uint32_t, Buffer> parts;
};

struct FindExamples {
  static constexpr std::string_view name = "audit.find_examples";
  KeyHasher hasher;
  std::vector<std::uint64_t> hashes;
  std::optional<KeyFrame> row_names;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = hasher.needs(chunk);
    if (row_names) all.push_back(row_names->needs(chunk).front());
    return all;
  }

  std::vector<Example> map(Work& /*work*/, std::size_t /*chunk*/, const Block& inputs) const {
    std::vector<Example> examples(hashes.size());
    hasher.for_each_key(inputs, [&](std::uint32_t row, const HashedKey& hashed) {
      const auto wanted = std::ranges::find(hashes, hashed.high);
      if (wanted == hashes.end()) return;
      Example& example = examples[wanted - hashes.begin()];
      if (!example.parts.contains(hashed.value))
        example.parts[hashed.value] = row_names ? take(inputs.back(), {&row, 1}) : Buffer();
      while (example.values.size() < hasher.key.columns.size())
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
};

}  // namespace

Overlap find_overlap(Job& job, const Parts& parts, const KeyFrame& key, const OverlapRules& rules) {
  const auto is_text = [](const Field& field) { return field.type.kind == Type::text; };
  const bool is_plain =
      !rules.times && !rules.with_parts_aside && !(rules.normalize && std::ranges::any_of(key.schema(), is_text));
  if (is_plain && has_one_part_for_each_key(job, parts, key)) return {};
  job.stage("comparing parts");
  const KeyHasher hasher{parts, key, rules.times, rules.with_parts_aside, rules.with_nulls, rules.normalize};
  const auto receivers = static_cast<std::uint32_t>(receivers_for(parts.frame.layout.rows()));
  CLEAVE_ASSERT(std::has_single_bit(receivers) && key.frame.layout == parts.frame.layout);
  const Exchange sent{job.new_set(), parts.frame.homes};
  run(job, SendHashedKeys{hasher, receivers, sent.set}, sent.senders);
  const Conflicts conflicts = run(job, FindConflicts{sent, rules.times.has_value()}, spread(receivers, job.nodes()));
  job.release(sent.set);

  CLEAVE_ASSERT(conflicts.rows >= 2 * conflicts.keys);
  Overlap overlap{conflicts.keys, conflicts.rows};
  if (conflicts.keys == 0) return overlap;
  // The content of a file tells a reader nothing, but its names do.
  const auto content = parts.format_column(&FormatTraits::content_column);
  const bool is_content =
      content && !rules.times && content->columns == key.columns && content->frame.set == key.frame.set;
  const auto row_names = is_content ? parts.format_column(&FormatTraits::name_column) : std::nullopt;
  for (const Example& example : run(job, FindExamples{hasher, conflicts.hashes, row_names}, sent.senders)) {
    Json& shown = overlap.examples.emplace_back(Json{{"values", Json::object()}, {"parts", Json::array()}});
    for (std::size_t i = 0; i < example.values.size() && !row_names; ++i)
      shown["values"][key.field(i).name] = values_json(key.field(i), example.values[i])[0];
    for (const auto& [part, row_name] : example.parts) {
      shown["parts"].push_back(parts.names[part]);
      if (row_names) shown["paths"].push_back(values_json(row_names->field(), row_name)[0]);
    }
  }
  return overlap;
}

}  // namespace cleave::core
