#include "split/text/equal_rows.h"

#include <bit>
#include <numeric>

#include "base/hash.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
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

struct Repeats {
  Buffer repeats;
  std::uint64_t text_bytes = 0;
};

/// Leaves the first of each set of equal marks, which are in the order of their rows, and returns the others.
Buffer take_repeats(Array<Mark>& marks) {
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
  return Buffer(std::move(repeats));
}

/// Repeats within a chunk are not sent, so that no receiver gets all copies of a row.
Buffer send_marks(Work& work, SetId set, std::size_t chunk, std::size_t receivers, Array<Mark> marks) {
  Buffer repeats = take_repeats(marks);
  Array<std::uint32_t> targets(marks.size());
  for (std::size_t i = 0; i < marks.size(); ++i) targets[i] = marks[i].low & (receivers - 1);
  work.put(set, chunk, deal(targets, receivers, [&](std::size_t i) { return marks[i]; }), Keep::while_few);
  return repeats;
}

struct MarkRows {
  static constexpr std::string_view name = "text.mark_rows";
  RowSource source;
  /// 1 for each column that is compared normalised.
  std::vector<std::uint8_t> normalized;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return source.needs(chunk); }
  Repeats map(Work& work, std::size_t chunk, Block inputs) const {
    const Layout& layout = source.frame.layout;
    const Block columns = source.read(work, chunk, std::move(inputs));
    RowHashes hashes(layout.rows_in(chunk));
    for (std::size_t i = 0; i < columns.size(); ++i) hashes.add(columns[i], normalized[i] != 0);
    Array<Mark> marks(layout.rows_in(chunk));
    for (std::size_t row = 0; row < marks.size(); ++row) {
      marks[row] = {hashes.first[row], static_cast<std::uint32_t>(hashes.second[row]),
                    static_cast<std::uint32_t>(layout.starts[chunk] + row)};
    }
    return {send_marks(work, set, chunk, receivers_for(layout.rows()), std::move(marks))};
  }
};

struct MarkTexts {
  static constexpr std::string_view name = "text.mark_texts";
  KeyFrame column;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return column.needs(chunk); }
  Repeats map(Work& work, std::size_t chunk, const Block& inputs) const {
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
    return {send_marks(work, set, chunk, receivers_for(layout.rows()), std::move(marks)), bytes};
  }
};

struct FindRepeats {
  static constexpr std::string_view name = "text.find_repeats";
  Exchange marks;

  std::vector<Need> needs(std::size_t receiver) const { return marks.needs(receiver); }
  static Buffer map(Work& /*work*/, std::size_t /*receiver*/, const Block& sections) {
    Array<Mark> all;
    for (const Buffer& section : sections) all.append(section.as<Mark>());
    return take_repeats(all);
  }
};

template <class Sender>
EqualTexts find_firsts(Job& job, const FrameInfo& frame, Sender sender) {
  EqualTexts found{Array<std::uint32_t>(checked_row_count(frame.layout))};
  Array<std::uint32_t>& firsts = found.firsts;
  if (firsts.empty()) return found;
  std::iota(firsts.begin(), firsts.end(), 0);
  const auto note = [&](const Buffer& repeats) {
    for (const auto& [row, earlier] : repeats.as<Repeat>()) firsts[row] = earlier;
  };

  job.stage("finding equal rows");
  const Exchange marks{sender.set = job.new_set(), frame.homes};
  std::uint64_t bytes = 0;
  for (const Repeats& own : run(job, std::move(sender), marks.senders)) {
    note(own.repeats);
    bytes += own.text_bytes;
  }
  for (const Buffer& repeats : run(job, FindRepeats{marks}, spread(receivers_for(firsts.size()), job.nodes())))
    note(repeats);
  job.release(marks.set);
  for (std::uint32_t& first : firsts) first = firsts[first];
  found.mean_bytes = bytes / firsts.size();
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

Array<std::uint32_t> first_equal_rows(Job& job, const RowSource& columns, const Schema& schema, bool normalize) {
  MarkRows task{columns, {}};
  for (const Field& field : schema) task.normalized.push_back(normalize && field.type.kind == Type::text ? 1 : 0);
  return find_firsts(job, columns.frame, std::move(task)).firsts;
}

EqualTexts first_equal_texts(Job& job, const KeyFrame& column) {
  return find_firsts(job, column.frame, MarkTexts{column});
}

}  // namespace cleave::core
