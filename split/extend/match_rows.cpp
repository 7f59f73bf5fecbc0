// A partitioned hash join. Both sides send their fingerprints to receivers, which answer the table's chunks.

#include "split/extend/match_rows.h"

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct SentRow {
  std::uint64_t high;
  std::uint32_t low;
  /// An old row's place, or the number in its chunk of a row of the table.
  std::uint32_t value;
};

struct Answer {
  std::uint32_t row;
  std::uint32_t place;
};

struct SendRows {
  static constexpr std::string_view name = "extend.send_rows";
  RowSource source;
  RowFingerprinter printer;
  std::optional<FrameInfo> places;
  std::uint32_t receivers = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = source.needs(chunk);
    if (places) all.push_back(places->need(chunk));
    return all;
  }
  void map(Work& work, std::size_t chunk, Block inputs) const {
    const Array<std::uint32_t> values =
        places ? decode_ids(inputs.back()) : first_numbers(source.frame.layout.rows_in(chunk));
    if (places) inputs.pop_back();
    const Array<RowFingerprint> prints = printer.of(source.read(work, chunk, std::move(inputs)));
    CLEAVE_ASSERT(prints.size() == values.size());
    Array<std::uint32_t> targets(prints.size());
    for (std::size_t row = 0; row < prints.size(); ++row) targets[row] = (prints[row].low >> 32) & (receivers - 1);
    const auto sent = [&](std::size_t row) {
      return SentRow{prints[row].high, static_cast<std::uint32_t>(prints[row].low), values[row]};
    };
    work.put(set, chunk, deal(targets, receivers, sent), Keep::while_room);
  }
};

/// The old rows of one receiver. Each slot leads to a list of twins, in their order.
class OldRows {
 public:
  explicit OldRows(std::span<const Buffer> sections) {
    rows_.reserve(bytes_of(sections) / sizeof(SentRow));
    for (const Buffer& section : sections) rows_.append(section.as<SentRow>());
    CLEAVE_ASSERT(rows_.size() < none);
    slots_.resize(std::bit_ceil(2 * rows_.size() + 1), none);
    next_.resize(rows_.size());
    for (auto row = static_cast<std::uint32_t>(rows_.size()); row-- > 0;) {
      next_[row] = std::exchange(slot_of(rows_[row]), row);
      if (next_[row] != none && rows_[next_[row]].value != rows_[row].value) ++scattered_twins;
    }
  }

  /// The place of the first twin that has not been taken yet.
  std::optional<std::uint32_t> take(const SentRow& row) {
    std::uint32_t& slot = slot_of(row);
    if (slot == none || rows_[slot].value == none) return std::nullopt;
    // The last twin stays in its slot, since other rows may have been put behind it.
    const std::uint32_t place = std::exchange(rows_[slot].value, none);
    if (next_[slot] != none) slot = next_[slot];
    return place;
  }

  std::uint64_t scattered_twins = 0;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  std::uint32_t& slot_of(const SentRow& row) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = row.high & mask;
    while (slots_[at] != none && (rows_[slots_[at]].high != row.high || rows_[slots_[at]].low != row.low))
      at = (at + 1) & mask;
    return slots_[at];
  }

  Array<SentRow> rows_;
  Array<std::uint32_t> next_;
  Array<std::uint32_t> slots_;
};

struct Found {
  std::vector<std::uint64_t> kept{};
  std::uint64_t scattered_twins = 0;
};

struct PairRows {
  static constexpr std::string_view name = "extend.pair_rows";
  Exchange old_rows;
  Exchange table_rows;
  Places places;
  SetId set = 0;

  std::vector<Need> needs(std::size_t receiver) const {
    std::vector<Need> all = old_rows.needs(receiver);
    std::ranges::copy(table_rows.needs(receiver), std::back_inserter(all));
    return all;
  }
  Found map(Work& work, std::size_t receiver, const Block& sections) const {
    OldRows old({sections.data(), old_rows.senders.size()});
    Found found{std::vector<std::uint64_t>(places.count()), old.scattered_twins};
    const auto asked = std::span(sections).subspan(old_rows.senders.size());
    Array<Answer> answers;
    answers.reserve(bytes_of(asked) / sizeof(SentRow));
    std::vector<std::size_t> ends;
    for (const Buffer& section : asked) {
      for (const SentRow& row : section.as<SentRow>()) {
        const std::optional<std::uint32_t> place = old.take(row);
        if (!place) continue;
        answers.push_back({row.value, *place});
        ++found.kept[*place];
      }
      ends.push_back(answers.size() * sizeof(Answer));
    }
    const Buffer all(std::move(answers));
    Block block;
    for (std::size_t i = 0, begin = 0; i < ends.size(); begin = ends[i++])
      block.push_back(all.slice(begin, ends[i] - begin));
    work.put(set, receiver, std::move(block), Keep::while_room);
    return found;
  }
  static void reduce(Found& left, const Found& right) {
    std::ranges::transform(left.kept, right.kept, left.kept.begin(), std::plus());
    left.scattered_twins += right.scattered_twins;
  }
};

struct CollectPlaces {
  static constexpr std::string_view name = "extend.collect_places";
  Exchange answers;
  Places places;
  FrameInfo column;

  std::vector<Need> needs(std::size_t chunk) const { return answers.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& sections) const {
    Array<std::uint32_t> own(column.layout.rows_in(chunk), places.none());
    for (const Buffer& section : sections) {
      for (const auto& [row, place] : section.as<Answer>()) own[row] = place;
    }
    work.put(column.set, chunk, {encode_ids(own, places.none())}, Keep::while_few);
  }
};

}  // namespace

RowMatch match_rows(Job& job, const TypedRows& table, const TypedRows& old, const FrameInfo& old_places,
                    Places places) {
  job.stage("finding old rows");
  const FrameInfo& frame = table.source.frame;
  const auto receivers =
      static_cast<std::uint32_t>(receivers_for(std::max(frame.layout.rows(), old_places.layout.rows())));
  const auto send = [&](const TypedRows& own, const TypedRows& other, const std::optional<FrameInfo>& own_places) {
    const Exchange sent{job.new_set(), own.source.frame.homes};
    run(job, SendRows{own.source, RowFingerprinter::against(own.schema, other.schema), own_places, receivers, sent.set},
        sent.senders);
    return sent;
  };
  const Exchange old_rows = send(old, table, old_places);
  const Exchange table_rows = send(table, old, std::nullopt);
  const Exchange answers{job.new_set(), spread(receivers, job.nodes())};
  Found found = run(job, PairRows{old_rows, table_rows, places, answers.set}, answers.senders);
  job.release(old_rows.set);
  job.release(table_rows.set);

  const KeyFrame column{KeyFrame{frame}.numbers(job.new_set()), {0}, Keep::while_few};
  run(job, CollectPlaces{answers, places, column.frame}, frame.homes);
  job.release(answers.set);
  return {column, std::move(found.kept), found.scattered_twins};
}

}  // namespace cleave::core
