// A partitioned hash join. Both sides send their fingerprints to receivers, which answer the table's chunks.

#include "split/extend/match_rows.h"

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/row_subset.h"

namespace cleave::core {
namespace {

/// A fingerprint in 16 bytes. Its last bits give way to the row's number in its chunk, and to an old row's place.
struct SentRow {
  std::uint64_t high;
  std::uint64_t tail;
};

/// How a SentRow's tail is divided.
struct TailBits {
  std::uint32_t of_place = 0;
  /// Those of the place and the row together.
  std::uint32_t of_both = 0;

  std::uint64_t join(std::uint64_t hash, std::uint64_t row, std::uint32_t place) const {
    return hash << of_both | row << of_place | place;
  }
  std::uint32_t place(const SentRow& sent) const { return sent.tail & ((std::uint64_t{1} << of_place) - 1); }
  std::uint32_t row(const SentRow& sent) const { return (sent.tail & ((std::uint64_t{1} << of_both) - 1)) >> of_place; }
  bool are_twins(const SentRow& a, const SentRow& b) const {
    return a.high == b.high && (a.tail ^ b.tail) >> of_both == 0;
  }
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
  TailBits bits;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = source.needs(chunk);
    if (places) all.push_back(places->need(chunk));
    return all;
  }
  void map(Work& work, std::size_t chunk, Block inputs) const {
    const Array<std::uint32_t> own_places = places ? decode_ids(inputs.back()) : Array<std::uint32_t>();
    if (places) inputs.pop_back();
    const Array<RowFingerprint> prints = printer.of(source.read(work, chunk, std::move(inputs)));
    CLEAVE_ASSERT(prints.size() == source.frame.layout.rows_in(chunk));
    Array<std::uint32_t> targets(prints.size());
    // The tail has no room for these bits.
    for (std::size_t row = 0; row < prints.size(); ++row) targets[row] = (prints[row].low >> 52) & (receivers - 1);
    const auto sent = [&](std::size_t row) {
      return SentRow{prints[row].high, bits.join(prints[row].low, row, places ? own_places[row] : 0)};
    };
    work.put(set, chunk, deal(targets, receivers, sent), Keep::while_room);
  }
};

/// The old rows of one receiver. Each slot leads to a list of twins, in their order.
class OldRows {
 public:
  OldRows(std::span<const Buffer> sections, TailBits bits) : bits_(bits) {
    rows_.reserve(bytes_of(sections) / sizeof(SentRow));
    for (const Buffer& section : sections) rows_.append(section.as<SentRow>());
    CLEAVE_ASSERT(rows_.size() < taken);
    slots_.resize(std::bit_ceil(3 * rows_.size() + 1), none);
    next_.resize(rows_.size());
    for (auto row = static_cast<std::uint32_t>(rows_.size()); row-- > 0;) {
      __builtin_prefetch(&slots_[rows_[row - std::min(row, 16U)].high & (slots_.size() - 1)]);
      next_[row] = std::exchange(slot_of(rows_[row]), row);
      if (next_[row] != none && bits_.place(rows_[next_[row]]) != bits_.place(rows_[row])) ++scattered_twins;
    }
  }

  /// The first twin that has not been taken yet, or null.
  const SentRow* take(const SentRow& row) {
    std::uint32_t& slot = slot_of(row);
    if (slot == none || next_[slot] == taken) return nullptr;
    const SentRow* twin = &rows_[slot];
    // The last twin stays in its slot, since other rows may have been put behind it.
    if (const std::uint32_t next = std::exchange(next_[slot], taken); next != none) slot = next;
    return twin;
  }
  /// Brings what take() will look at for these rows into the cache, all at once and not one miss after another.
  void prefetch(std::span<const SentRow> rows) const {
    const std::size_t mask = slots_.size() - 1;
    for (const SentRow& row : rows) __builtin_prefetch(&slots_[row.high & mask]);
    for (const SentRow& row : rows) {
      const std::size_t first = std::min<std::size_t>(slots_[row.high & mask], rows_.size());
      __builtin_prefetch(rows_.data() + first);
      __builtin_prefetch(next_.data() + first);
    }
  }
  /// `row` counts through all sections.
  bool is_taken(std::size_t row) const { return next_[row] == taken; }

  std::uint64_t scattered_twins = 0;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  static constexpr std::uint32_t taken = none - 1;

  std::uint32_t& slot_of(const SentRow& row) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = row.high & mask;
    while (slots_[at] != none && !bits_.are_twins(rows_[slots_[at]], row)) at = (at + 1) & mask;
    return slots_[at];
  }

  TailBits bits_;
  Array<SentRow> rows_;
  Array<std::uint32_t> next_;
  Array<std::uint32_t> slots_;
};

/// One section of answers for each section of rows. `place_of` gives a row's answer, if it gets one.
Block answer(std::span<const Buffer> asked, TailBits bits, auto prepare, auto place_of) {
  Array<Answer> answers;
  answers.reserve(bytes_of(asked) / sizeof(SentRow));
  std::vector<std::size_t> ends;
  for (const Buffer& section : asked) {
    prepare(section.as<SentRow>());
    for (const SentRow& row : section.as<SentRow>()) {
      if (const std::optional<std::uint32_t> place = place_of(row)) answers.push_back({bits.row(row), *place});
    }
    ends.push_back(answers.size() * sizeof(Answer));
  }
  const bool is_sparse = answers.size() < bytes_of(asked) / sizeof(SentRow) / 2;
  const Buffer all(is_sparse ? Array<Answer>(std::span<const Answer>(answers)) : std::move(answers));
  Block block;
  for (std::size_t i = 0, begin = 0; i < ends.size(); begin = ends[i++])
    block.push_back(all.slice(begin, ends[i] - begin));
  return block;
}

struct Found {
  std::vector<std::uint64_t> kept{};
  std::uint64_t scattered_twins = 0;
};

struct PairRows {
  static constexpr std::string_view name = "extend.pair_rows";
  Exchange old_rows;
  Exchange table_rows;
  TailBits bits;
  RowPlaces places;
  /// For the table's rows that are old, and for the old rows that the table lacks.
  SetId found_set = 0;
  SetId lost_set = 0;

  std::vector<Need> needs(std::size_t receiver) const {
    std::vector<Need> all = old_rows.needs(receiver);
    std::ranges::copy(table_rows.needs(receiver), std::back_inserter(all));
    return all;
  }
  Found map(Work& work, std::size_t receiver, const Block& sections) const {
    const auto old_sections = std::span(sections).first(old_rows.senders.size());
    OldRows old(old_sections, bits);
    Found found{std::vector<std::uint64_t>(places.count()), old.scattered_twins};
    const auto place_of_twin = [&](const SentRow& row) -> std::optional<std::uint32_t> {
      const SentRow* twin = old.take(row);
      if (twin == nullptr) return std::nullopt;
      ++found.kept[bits.place(*twin)];
      return bits.place(*twin);
    };
    const auto prefetch = [&](std::span<const SentRow> rows) { old.prefetch(rows); };
    work.put(found_set, receiver,
             answer(std::span(sections).subspan(old_sections.size()), bits, prefetch, place_of_twin), Keep::while_room);
    const auto place_if_lost = [&, next = std::size_t{0}](const SentRow& row) mutable {
      return old.is_taken(next++) ? std::nullopt : std::optional(bits.place(row));
    };
    Block lost(old_sections.size());
    if (std::reduce(found.kept.begin(), found.kept.end()) < bytes_of(old_sections) / sizeof(SentRow))
      lost = answer(old_sections, bits, [](auto /*rows*/) {}, place_if_lost);
    work.put(lost_set, receiver, std::move(lost), Keep::while_room);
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
  RowPlaces places;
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

KeyFrame collect_places(Job& job, const Exchange& answers, const FrameInfo& beside, RowPlaces places) {
  const KeyFrame column{KeyFrame{beside}.numbers(job.new_set()), {0}, Keep::while_few};
  run(job, CollectPlaces{answers, places, column.frame}, beside.homes);
  job.release(answers.set);
  return column;
}

TailBits bits_for(const Layout& table, const Layout& old, RowPlaces places) {
  std::uint64_t most_rows = 0;
  for (const Layout* layout : {&table, &old}) {
    for (std::size_t chunk = 0; chunk < layout->chunks(); ++chunk)
      most_rows = std::max<std::uint64_t>(most_rows, layout->rows_in(chunk));
  }
  const auto of_place = static_cast<std::uint32_t>(std::bit_width(places.count()));
  return {of_place, of_place + static_cast<std::uint32_t>(std::bit_width(most_rows))};
}

/// `lost` answers the old rows that the table lacks.
struct Join {
  RowMatch match;
  Exchange lost;
};

Join join_rows(Job& job, const TypedRows& table, TypedRows old, const FrameInfo& old_places, RowPlaces places) {
  job.stage("finding old rows");
  for (std::size_t i = 0; i < table.schema.size(); ++i) old.schema[i].name = table.schema[i].name;
  const FrameInfo& frame = table.source.frame;
  const auto receivers =
      static_cast<std::uint32_t>(receivers_for(std::max(frame.layout.rows(), old_places.layout.rows())));
  const TailBits bits = bits_for(frame.layout, old_places.layout, places);
  const auto send = [&](const TypedRows& own, const TypedRows& other, const std::optional<FrameInfo>& own_places) {
    const Exchange sent{job.new_set(), own.source.frame.homes};
    const RowFingerprinter printer = RowFingerprinter::against(own.schema, other.schema);
    run(job, SendRows{own.source, printer, own_places, receivers, bits, sent.set}, sent.senders);
    if (own.is_stored) job.release(own.source.frame.set);
    return sent;
  };
  const Exchange old_rows = send(old, table, old_places);
  const Exchange table_rows = send(table, old, std::nullopt);
  const Exchange answers{job.new_set(), spread(receivers, job.nodes())};
  const Exchange lost{job.new_set(), answers.senders};
  Found found = run(job, PairRows{old_rows, table_rows, bits, places, answers.set, lost.set}, answers.senders);
  job.release(old_rows.set);
  job.release(table_rows.set);
  const KeyFrame row_places = collect_places(job, answers, frame, places);
  return {{row_places, std::move(found.kept), found.scattered_twins}, lost};
}

TypedRows values_of(Job& job, const ComparedRows& side, const RowSubset& subset) {
  const RowSource rows{.frame = subset.narrow(job, KeyFrame{side.rows.frame}).frame,
                       .table = subset.narrow(job, *side.rows.table)};
  return TypedRows::of(job, rows, side.columns, true);
}

}  // namespace

RowMatch match_values(Job& job, const ComparedRows& table, const ComparedRows& old, const FrameInfo& old_places,
                      RowPlaces places) {
  const TypedRows values = TypedRows::of(job, table.rows, table.columns, true);
  Join joined = join_rows(job, values, TypedRows::of(job, old.rows, old.columns, true), old_places, places);
  job.release(joined.lost.set);
  // Stored values may lie on other nodes than the table's keys.
  if (values.is_stored)
    joined.match.places = side_by_side(job, {KeyFrame{table.rows.frame, {}, Keep::while_few}, joined.match.places});
  return std::move(joined.match);
}

RowMatch match_records(Job& job, const ComparedRows& table, const ComparedRows& old, const FrameInfo& old_places,
                       RowPlaces places) {
  const auto records_of = [](const RowSource& rows) { return TypedRows{{.frame = rows.frame, .table = rows.table}}; };
  auto [match, lost] = join_rows(job, records_of(table.rows), records_of(old.rows), old_places, places);
  const std::uint64_t kept = std::reduce(match.kept.begin(), match.kept.end());
  if (kept == old_places.layout.rows() || kept == table.rows.frame.layout.rows()) {
    job.release(lost.set);
    return std::move(match);
  }
  const RowSubset unknown = RowSubset::with(job, match.places, places.none());
  const RowSubset missing = RowSubset::without(job, collect_places(job, lost, old_places, places), places.none());
  const TypedRows unknown_values = values_of(job, table, unknown);
  const TypedRows missing_values = values_of(job, old, missing);
  const Join rest = join_rows(job, unknown_values, missing_values, missing.narrow(job, missing.column()).frame, places);
  job.release(rest.lost.set);
  std::ranges::transform(match.kept, rest.match.kept, match.kept.begin(), std::plus());
  match.places = unknown.replace(job, rest.match.places, places.none());
  return std::move(match);
}

}  // namespace cleave::core
