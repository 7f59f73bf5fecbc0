#include "split/labels/row_labels.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/key_table.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/labels/balance_labels.h"
#include "split/labels/chunk_labels.h"

namespace cleave::core {
namespace {

struct ReadLabels {
  static constexpr std::string_view name = "split.read_labels";
  KeyFrame columns;
  LabelSyntax syntax;

  std::vector<Need> needs(std::size_t chunk) const { return columns.needs(chunk); }
  ChunkLabels map(Work& /*work*/, std::size_t chunk, const Block& inputs) const {
    return ChunkLabels::read(syntax, inputs, columns.frame.layout.starts[chunk]);
  }
};

/// The labels of all chunks.
struct Vocabulary {
  explicit Vocabulary(std::span<const ChunkLabels> chunks) {
    for (const ChunkLabels& chunk : chunks) {
      const Values own = decode(chunk.names);
      Array<std::uint32_t>& ids = ids_in_chunk.emplace_back(own.size());
      names.intern(own.texts, ids.data());
      tallies.resize(names.size());
      for (std::size_t i = 0; i < ids.size(); ++i) {
        tallies[ids[i]].rows += chunk.tallies.as<ChunkLabels::Tally>()[i].rows;
        tallies[ids[i]].fingerprint += chunk.tallies.as<ChunkLabels::Tally>()[i].fingerprint;
      }
    }
  }

  /// The labels that have rows, from the rarest on. Names decide only between labels that have the same rows.
  std::vector<std::uint32_t> by_rarity() const {
    std::vector<std::uint32_t> ids(names.size());
    std::iota(ids.begin(), ids.end(), 0);
    std::erase_if(ids, [this](std::uint32_t id) { return tallies[id].rows == 0; });
    std::ranges::sort(ids, {}, [this](std::uint32_t id) {
      return std::tuple(tallies[id].rows, tallies[id].fingerprint, names.key(id));
    });
    return ids;
  }

  KeyTable names;
  std::vector<ChunkLabels::Tally> tallies;
  /// For each chunk, the id of each of its own labels.
  std::vector<Array<std::uint32_t>> ids_in_chunk;
};

/// Lists of one length that hold only 0 and 1 would say nothing as sets of labels.
bool are_bit_vectors(std::span<const ChunkLabels> chunks) {
  std::uint32_t shortest = UINT32_MAX;
  std::uint32_t longest = 0;
  for (const ChunkLabels& chunk : chunks) {
    shortest = std::min(shortest, chunk.shortest_list);
    longest = std::max(longest, chunk.longest_list);
    for (const Values names = decode(chunk.names); const std::string_view name : names.texts) {
      if (name != "0" && name != "1" && name != "false" && name != "true") return false;
    }
  }
  return shortest == longest && longest >= 2;
}

std::vector<ChunkLabels> read_chunks(Job& job, const KeyFrame& columns, const std::string& separator) {
  ReadLabels task{columns, {columns.schema(), separator}};
  std::vector<ChunkLabels> chunks = run(job, task, columns.frame.homes);
  if (columns.columns.size() > 1 || !are_bit_vectors(chunks)) return chunks;
  job.observer().note(
      cat("column ", quote(columns.field().name), " holds vectors of 0 and 1, so each position is a label"));
  task.syntax.by_position = true;
  return run(job, task, columns.frame.homes);
}

}  // namespace

RowLabels RowLabels::read(Job& job, const KeyFrame& columns, const std::string& separator) {
  const Layout& layout = columns.frame.layout;
  if (layout.rows() > most_labelled_rows)
    fail(option("labels"), " takes at most ", with_commas(most_labelled_rows), " rows, but the table has ",
         with_commas(layout.rows()));
  job.stage("reading labels");
  std::vector<ChunkLabels> chunks = read_chunks(job, columns, separator);
  std::vector<std::uint64_t> first_entries{0};
  for (const ChunkLabels& chunk : chunks)
    first_entries.push_back(first_entries.back() + chunk.labels.as<std::uint32_t>().size());
  if (first_entries.back() > most_label_entries) {
    fail("the rows have ", with_commas(first_entries.back()), " labels in all, which is more than the limit of ",
         with_commas(most_label_entries));
  }

  const Vocabulary vocabulary(chunks);
  RowLabels out{{Array<std::uint32_t>(layout.rows() + 1), Array<std::uint32_t>(first_entries.back())}, {}};
  std::vector<std::uint32_t> number_of_id(vocabulary.names.size());
  for (const std::uint32_t id : vocabulary.by_rarity()) {
    number_of_id[id] = out.names.size();
    out.names.emplace_back(vocabulary.names.key(id));
    out.table.totals.push_back(vocabulary.tallies[id].rows);
  }
  out.table.starts[0] = 0;
  job.in_slices(chunks.size(), 1, [&](Range slice) {
    const ChunkLabels chunk = std::move(chunks[slice.begin]);
    const std::uint32_t first_entry = first_entries[slice.begin];
    std::vector<std::uint32_t> numbers;
    for (const std::uint32_t id : vocabulary.ids_in_chunk[slice.begin]) numbers.push_back(number_of_id[id]);
    std::ranges::transform(chunk.labels.as<std::uint32_t>(), &out.table.labels[first_entry],
                           [&](std::uint32_t own) { return numbers[own]; });
    std::ranges::transform(chunk.ends.as<std::uint32_t>(), &out.table.starts[layout.starts[slice.begin] + 1],
                           [&](std::uint32_t end) { return first_entry + end; });
  });
  return out;
}

}  // namespace cleave::core
