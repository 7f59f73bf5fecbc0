#include "split/text/equal_rows.h"

#include <bit>

#include "base/hash.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/keys/map_chunks.h"
#include "split/keys/row_hashes.h"
#include "split/text/normalizer.h"

namespace cleave::core {
namespace {

struct Mark {
  std::uint64_t high;
  std::uint32_t low;
  std::uint32_t row;
};

struct Repeat {
  std::uint32_t row;
  std::uint32_t earlier;
};

/// Leaves the first of each set of equal marks, which are in the order of their rows, and returns the others.
Array<Repeat> take_repeats(Array<Mark>& marks) {
  Array<Repeat> repeats;
  Array<std::uint32_t> slots(std::bit_ceil(2 * marks.size() + 1), 0);
  std::uint32_t kept = 0;
  for (const Mark mark : marks) {
    std::size_t at = mark.high & (slots.size() - 1);
    while (slots[at] != 0 && (marks[slots[at] - 1].high != mark.high || marks[slots[at] - 1].low != mark.low))
      at = (at + 1) & (slots.size() - 1);
    if (slots[at] != 0) {
      repeats.push_back({mark.row, marks[slots[at] - 1].row});
    } else {
      marks[kept] = mark;
      slots[at] = ++kept;
    }
  }
  marks.resize(kept);
  return repeats;
}

/// Repeats within a chunk are not sent, so that no receiver gets all copies of a row. They follow the sections.
void send_marks(Work& work, SetId set, std::size_t chunk, std::size_t receivers, Array<Mark> marks) {
  Buffer repeats(take_repeats(marks));
  Array<std::uint32_t> targets(marks.size());
  for (std::size_t i = 0; i < marks.size(); ++i) targets[i] = marks[i].low & (receivers - 1);
  Block sections = deal(targets, receivers, [&](std::size_t i) { return marks[i]; });
  sections.push_back(std::move(repeats));
  work.put(set, chunk, std::move(sections), Keep::while_few);
}

struct MarkRows {
  static constexpr std::string_view name = "text.mark_rows";
  RowSource source;
  /// 1 for each column that is compared normalised.
  std::vector<std::uint8_t> normalized;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return source.needs(chunk); }
  std::uint64_t map(Work& work, std::size_t chunk, Block inputs) const {
    const Layout& layout = source.frame.layout;
    const Block columns = source.read(work, chunk, std::move(inputs));
    RowHashes hashes(layout.rows_in(chunk));
    for (std::size_t i = 0; i < columns.size(); ++i) hashes.add(columns[i], normalized[i] != 0);
    Array<Mark> marks(layout.rows_in(chunk));
    for (std::size_t row = 0; row < marks.size(); ++row) {
      marks[row] = {hashes.first[row], static_cast<std::uint32_t>(hashes.second[row]),
                    static_cast<std::uint32_t>(layout.starts[chunk] + row)};
    }
    send_marks(work, set, chunk, receivers_for(layout.rows()), std::move(marks));
    return 0;
  }
};

struct MarkTexts {
  static constexpr std::string_view name = "text.mark_texts";
  KeyFrame column;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return column.needs(chunk); }
  /// Returns the bytes of the normalised texts.
  std::uint64_t map(Work& work, std::size_t chunk, const Block& inputs) const {
    const Layout& layout = column.frame.layout;
    const Values values = decode(inputs.front());
    Normalizer normalize;
    Array<Mark> marks;
    std::uint64_t bytes = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const std::string_view text = normalize(column.field().type, values, row);
      if (text.empty()) continue;
      const auto [high, low] = wide_hash_bytes(text);
      marks.push_back({high, static_cast<std::uint32_t>(low), static_cast<std::uint32_t>(layout.starts[chunk] + row)});
      bytes += text.size();
    }
    send_marks(work, set, chunk, receivers_for(layout.rows()), std::move(marks));
    return bytes;
  }
};

struct FindRepeats {
  static constexpr std::string_view name = "text.find_repeats";
  Exchange marks;
  Layout layout;
  SetId set = 0;

  std::vector<Need> needs(std::size_t receiver) const { return marks.needs(receiver); }
  void map(Work& work, std::size_t receiver, Block sections) const {
    Array<Mark> all;
    all.reserve(bytes_of(sections) / sizeof(Mark));
    for (const Buffer& section : std::exchange(sections, {})) all.append(section.as<Mark>());
    const Array<Repeat> repeats = take_repeats(all);
    Array<std::uint32_t> chunks(repeats.size());
    for (std::uint32_t i = 0, chunk = 0; i < repeats.size(); chunks[i++] = chunk) {
      while (repeats[i].row >= layout.starts[chunk + 1]) ++chunk;
    }
    work.put(set, receiver, deal(chunks, layout.chunks(), [&](std::size_t i) { return repeats[i]; }), Keep::while_few);
  }
};

struct StoreDistances {
  static constexpr std::string_view name = "text.store_distances";
  Exchange marks;
  Exchange repeats;
  FrameInfo distances;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = repeats.needs(chunk);
    all.push_back(marks.needs(repeats.senders.size(), {chunk, chunk + 1}).front());
    return all;
  }
  /// Returns the repeats. Those within the chunk come last, since the rows that they repeat may be repeats too.
  std::uint64_t map(Work& work, std::size_t chunk, const Block& sections) const {
    const std::uint64_t first = distances.layout.starts[chunk];
    Values own{.integers = Array<std::int64_t>(distances.layout.rows_in(chunk), 0)};
    for (const Buffer& section : sections) {
      for (const auto& [row, earlier] : section.as<Repeat>())
        own.integers[row - first] = row - earlier + (earlier >= first ? own.integers[earlier - first] : 0);
    }
    work.put(distances.set, chunk, {encode(own)}, Keep::while_few);
    return bytes_of(sections) / sizeof(Repeat);
  }
  static void reduce(std::uint64_t& left, std::uint64_t right) { left += right; }
};

template <class Sender>
EqualRows find_firsts(Job& job, const FrameInfo& frame, Sender sender) {
  EqualRows found{{frame.beside(job.new_set(), {{"", {Type::integer}}}), {0}, Keep::while_few}};
  const std::uint32_t rows = checked_row_count(frame.layout);
  if (rows == 0) return found;

  job.stage("finding equal rows");
  const Exchange marks{sender.set = job.new_set(), frame.homes};
  for (const std::uint64_t bytes : run(job, std::move(sender), marks.senders)) found.text_bytes += bytes;
  const Exchange repeats{job.new_set(), spread(receivers_for(rows), job.nodes())};
  run(job, FindRepeats{marks, frame.layout, repeats.set}, repeats.senders);
  found.repeats = run(job, StoreDistances{marks, repeats, found.distances.frame}, frame.homes);
  job.release(marks.set);
  job.release(repeats.set);
  return found;
}

}  // namespace

std::uint32_t checked_row_count(const Layout& layout) {
  if (layout.rows() >= UINT32_MAX) {
    fail("at most ", with_commas(UINT32_MAX - 1), " rows can be compared with each other, but there are ",
         with_commas(layout.rows()));
  }
  return static_cast<std::uint32_t>(layout.rows());
}

EqualRows EqualRows::of(Job& job, const RowSource& columns, const Schema& schema, bool normalize) {
  MarkRows task{columns, {}};
  for (const Field& field : schema) task.normalized.push_back(normalize && field.type.kind == Type::text ? 1 : 0);
  return find_firsts(job, columns.frame, std::move(task));
}

EqualRows EqualRows::of_texts(Job& job, const KeyFrame& column) {
  return find_firsts(job, column.frame, MarkTexts{column});
}

Array<std::uint32_t> EqualRows::fetch_firsts(Job& job) const {
  Array<std::uint32_t> firsts = fetch_numbers(job, distances);
  job.release(distances.frame.set);
  for (std::uint32_t row = 0; row < firsts.size(); ++row) firsts[row] = row - firsts[row];
  return firsts;
}

}  // namespace cleave::core
