#include "split/text/overlapping_rows.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/integer_table.h"
#include "base/radix_sort.h"
#include "frame/chunk.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/text/equal_rows.h"
#include "split/text/normalizer.h"
#include "split/text/shingler.h"

namespace cleave::core {
namespace {

/// A row has a run of words with this hash.
struct [[gnu::packed, gnu::aligned(4)]] Occurrence {
  std::uint64_t hash;
  std::uint32_t row;
};

struct MeasureTexts {
  static constexpr std::string_view name = "text.measure_texts";
  KeyFrame column;

  std::vector<Need> needs(std::size_t chunk) const { return column.needs(chunk); }
  static std::uint64_t map(Work& /*work*/, std::size_t /*chunk*/, const Block& inputs) {
    std::uint64_t bytes = 0;
    for (const std::string_view text : decode(inputs.front()).texts) bytes += text.size();
    return bytes;
  }
  static void reduce(std::uint64_t& left, std::uint64_t right) { left += right; }
};

struct SendRuns {
  static constexpr std::string_view name = "text.send_runs";
  KeyFrame column;
  Buffer parts;
  std::uint32_t words = 0;
  std::uint64_t receivers = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return column.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    const Values values = decode(inputs.front());
    Normalizer normalize;
    Shingler shingler({true, words});
    Array<Occurrence> all;
    Array<std::uint32_t> targets;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto row = static_cast<std::uint32_t>(column.frame.layout.starts[chunk] + i);
      if (parts.as<std::uint32_t>()[row] == no_part) continue;
      for (const std::uint64_t hash : shingler.runs(normalize(column.field().type, values, i))) {
        all.push_back({hash, row});
        targets.push_back(static_cast<std::uint32_t>(below(hash, receivers)));
      }
    }
    work.put(set, chunk, deal(targets, receivers, [&](std::size_t i) { return all[i]; }), Keep::while_few);
  }
};

struct FindSharedRuns {
  static constexpr std::string_view name = "text.find_shared_runs";
  Exchange runs;
  Buffer parts;

  std::uint32_t part_of(std::uint32_t row) const { return parts.as<std::uint32_t>()[row]; }
  bool comes_before(std::uint32_t a, std::uint32_t b) const {
    return std::pair(part_of(a), a) < std::pair(part_of(b), b);
  }

  /// One pair for each row, in the order of the rows.
  Buffer earliest_of_each(Array<RowPair> pairs) const {
    radix_sort(pairs, [](const RowPair& pair) { return pair.row; });
    Array<RowPair> kept;
    for (const RowPair& pair : pairs) {
      if (kept.empty() || kept.back().row != pair.row) kept.push_back(pair);
      if (comes_before(pair.other, kept.back().other)) kept.back() = pair;
    }
    return Buffer(std::move(kept));
  }

  std::vector<Need> needs(std::size_t receiver) const { return runs.needs(receiver); }
  Buffer map(Work& /*work*/, std::size_t /*receiver*/, const Block& sections) const {
    Array<std::int64_t> hashes;
    Array<std::uint32_t> rows;
    for (const Buffer& section : sections) {
      for (const Occurrence& occurrence : section.as<Occurrence>()) {
        hashes.push_back(static_cast<std::int64_t>(occurrence.hash));
        rows.push_back(occurrence.row);
      }
    }
    IntegerTable table;
    table.reserve(std::min<std::size_t>(hashes.size() + 1, 1 << 20));
    Array<std::uint32_t> ids(hashes.size());
    table.intern(hashes, ids.data());

    Array<std::uint32_t> earliest;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] == earliest.size()) earliest.push_back(rows[i]);
      if (comes_before(rows[i], earliest[ids[i]])) earliest[ids[i]] = rows[i];
    }
    Array<RowPair> pairs;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (part_of(earliest[ids[i]]) < part_of(rows[i])) pairs.push_back({rows[i], earliest[ids[i]]});
    }
    return earliest_of_each(std::move(pairs));
  }
  void reduce(Buffer& left, const Buffer& right) const {
    Array<RowPair> both(left.as<RowPair>());
    both.append(right.as<RowPair>());
    left = earliest_of_each(std::move(both));
  }
};

}  // namespace

Array<Match> find_overlapping_rows(Job& job, const KeyFrame& column, std::span<const std::uint32_t> parts,
                                   std::uint32_t words) {
  // A receiver gets about 400,000 runs.
  constexpr int text_bits_per_receiver = 21;
  if (checked_row_count(column.frame.layout) == 0) return {};
  job.stage("finding shared words");
  const std::uint64_t bytes = run(job, MeasureTexts{column}, column.frame.homes);
  const std::uint64_t receivers = std::clamp<std::uint64_t>(bytes >> text_bits_per_receiver, 1, 4096);
  const Buffer shared_parts = Buffer::copy_of(parts);
  const Exchange runs{job.new_set(), column.frame.homes};
  run(job, SendRuns{column, shared_parts, words, receivers, runs.set}, runs.senders);
  const Buffer found = run(job, FindSharedRuns{runs, shared_parts}, spread(receivers, job.nodes()));
  job.release(runs.set);

  const auto pairs = found.as<RowPair>();
  const Array<std::uint32_t> counts = shared_word_counts(job, column, pairs, words, bytes / parts.size());
  Array<Match> matches;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (counts[i] > 0) matches.push_back({pairs[i].row, pairs[i].other, static_cast<double>(counts[i])});
  }
  return matches;
}

}  // namespace cleave::core
