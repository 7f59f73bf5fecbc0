#include "split/labels/row_labels.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/key_table.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/cross_count.h"
#include "split/labels/balance_labels.h"
#include "split/labels/chunk_labels.h"

namespace cleave::core {
namespace {

/// The labels of some chunks.
struct Vocabulary {
  /// Returns the id of each of the chunk's own labels.
  Array<std::uint32_t> add(const ChunkLabels& chunk) {
    const Values own = decode(chunk.names);
    Array<std::uint32_t> ids(own.size());
    names.intern(own.texts, ids.data());
    tallies.resize(names.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      tallies[ids[i]].rows += chunk.tallies.as<ChunkLabels::Tally>()[i].rows;
      tallies[ids[i]].fingerprint += chunk.tallies.as<ChunkLabels::Tally>()[i].fingerprint;
    }
    shortest_list = std::min(shortest_list, chunk.shortest_list);
    longest_list = std::max(longest_list, chunk.longest_list);
    return ids;
  }

  /// As if of one chunk, without its rows.
  ChunkLabels summary() const {
    Array<std::string_view> all(names.size());
    for (std::size_t id = 0; id < all.size(); ++id) all[id] = names.key(id);
    return {encode_plainly(all), Buffer::copy_of(tallies), {}, {}, shortest_list, longest_list};
  }

  /// Lists of one length that hold only 0 and 1 would say nothing as sets of labels.
  bool are_bit_vectors() const {
    for (std::size_t id = 0; id < names.size(); ++id) {
      const std::string_view name = names.key(id);
      if (name != "0" && name != "1" && name != "false" && name != "true") return false;
    }
    return shortest_list == longest_list && longest_list >= 2;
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
  std::uint32_t shortest_list = UINT32_MAX;
  std::uint32_t longest_list = 0;
};

struct ReadLabels {
  static constexpr std::string_view name = "split.read_labels";
  KeyFrame columns;
  std::vector<Run> runs;
  LabelSyntax syntax;
  SetId set = 0;

  /// Also tells whether a row has several.
  std::pair<ChunkLabels, bool> map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    Vocabulary vocabulary;
    bool has_several = false;
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end; ++chunk) {
      work.throw_if_cancelled();
      const ChunkLabels own =
          ChunkLabels::read(syntax, work.read(columns.needs(chunk)), columns.frame.layout.starts[chunk]);
      const Array<std::uint32_t> ids = vocabulary.add(own);
      Array<std::uint32_t> labels(own.labels.as<std::uint32_t>());
      for (std::uint32_t& label : labels) label = ids[label];
      for (std::uint32_t begin = 0; const std::uint32_t end : own.ends.as<std::uint32_t>())
        has_several |= end - std::exchange(begin, end) > 1;
      work.put(set, chunk, {own.ends, Buffer(std::move(labels))}, Keep::while_room);
    }
    return {vocabulary.summary(), has_several};
  }
};

/// The arrays of FreeRows, without the first start.
struct FetchedRows {
  Buffer ends;
  Buffer labels;
  Buffer rows;
  Buffer settled;
};

struct FetchLabels {
  static constexpr std::string_view name = "split.fetch_labels";
  FrameInfo rows;
  std::vector<Run> runs;
  Block numbers;
  /// Without it, all rows are wanted.
  std::optional<Settling> settling;

  FetchedRows map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    FreeRows free;
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end; ++chunk) {
      work.throw_if_cancelled();
      const Block stored = work.read(std::array{rows.need(chunk)});
      LabelTable own;
      LabelTable& table = settling ? own : free.table;
      const std::uint32_t first = table.labels.size();
      std::ranges::transform(stored[0].as<std::uint32_t>(), table.starts.extend(rows.layout.rows_in(chunk)),
                             [first](std::uint32_t end) { return first + end; });
      std::ranges::transform(stored[1].as<std::uint32_t>(), table.labels.extend(stored[1].as<std::uint32_t>().size()),
                             [all = numbers[run].as<std::uint32_t>()](std::uint32_t label) { return all[label]; });
      if (settling) settling->add(own, rows.layout.starts[chunk], free);
    }
    const Buffer starts(std::move(free.table.starts));
    return {starts.slice(sizeof(std::uint32_t), starts.size() - sizeof(std::uint32_t)),
            Buffer(std::move(free.table.labels)), Buffer(std::move(free.rows)), Buffer(std::move(free.settled))};
  }
};

/// Makes two columns with a row for each label of each row: its group, and the label. Every row also has one more.
struct PairWithGroups {
  static constexpr std::string_view name = "split.pair_labels_with_groups";
  FrameInfo rows;
  std::vector<Run> runs;
  Block numbers;
  FrameInfo groups;
  std::uint32_t group_count = 0;
  std::uint32_t added_label = 0;
  SetId first_set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {rows.need(chunk), groups.need(chunk)}; }
  std::uint64_t map(Work& work, std::size_t chunk, const Block& inputs) const {
    const auto run = std::ranges::upper_bound(runs, chunk, {}, [](const Run& own) { return own.chunks.end; });
    const auto ends = inputs[0].as<std::uint32_t>();
    Array<std::uint32_t> owners = decode_ids(inputs[2]);
    Array<std::uint32_t> labels(owners.size(), added_label);
    for (const std::uint32_t label : inputs[1].as<std::uint32_t>())
      labels.push_back(numbers[run - runs.begin()].as<std::uint32_t>()[label]);
    owners.resize(labels.size());
    for (std::size_t row = 0, entry = 0; row < ends.size(); ++row) {
      for (; entry < ends[row]; ++entry) owners[ends.size() + entry] = owners[row];
    }
    work.put(first_set, chunk, {encode_ids(owners, group_count)}, Keep::while_room);
    work.put(first_set + 1, chunk, {encode_ids(labels, added_label)}, Keep::while_room);
    return labels.size();
  }
};

FreeRows fetch_rows(Job& job, const RowLabels& labels, std::optional<Settling> settling) {
  FreeRows free;
  for (FetchedRows& each :
       run(job, FetchLabels{labels.rows, labels.runs, labels.numbers, std::move(settling)}, nodes_of(labels.runs))) {
    const FetchedRows own = std::move(each);
    const auto ends = own.ends.as<std::uint32_t>();
    std::ranges::transform(ends, free.table.starts.extend(ends.size()),
                           [first = free.table.labels.size()](std::uint32_t end) { return first + end; });
    free.table.labels.append(own.labels.as<std::uint32_t>());
    free.rows.append(own.rows.as<std::uint32_t>());
    free.settled.resize(own.settled.as<std::uint32_t>().size(), 0);
    std::ranges::transform(free.settled, own.settled.as<std::uint32_t>(), free.settled.begin(), std::plus());
  }
  return free;
}

}  // namespace

RowLabels RowLabels::read(Job& job, const KeyFrame& columns, const std::string& separator) {
  const Layout& layout = columns.frame.layout;
  if (layout.rows() > most_labelled_rows)
    fail(option("labels"), " takes at most ", with_commas(most_labelled_rows), " rows, but the table has ",
         with_commas(layout.rows()));
  job.stage("reading labels");
  RowLabels out{.rows = columns.frame.beside(job.new_set(), Schema(2)), .runs = runs_of(job, columns.frame)};
  ReadLabels task{columns, out.runs, {columns.schema(), separator}, out.rows.set};
  Vocabulary vocabulary;
  std::vector<Array<std::uint32_t>> ids_in_run;
  const auto read_all = [&] {
    vocabulary = {};
    ids_in_run.clear();
    out.has_several_in_a_row = false;
    for (const auto& [labels, has_several] : run(job, task, nodes_of(out.runs))) {
      ids_in_run.push_back(vocabulary.add(labels));
      out.has_several_in_a_row |= has_several;
    }
  };
  read_all();
  if (columns.columns.size() == 1 && vocabulary.are_bit_vectors()) {
    job.observer().note(
        cat("column ", quote(columns.field().name), " holds vectors of 0 and 1, so each position is a label"));
    task.syntax.by_position = true;
    read_all();
  }

  std::vector<std::uint32_t> number_of_id(vocabulary.names.size());
  for (const std::uint32_t id : vocabulary.by_rarity()) {
    number_of_id[id] = out.names.size();
    out.names.emplace_back(vocabulary.names.key(id));
    out.totals.push_back(vocabulary.tallies[id].rows);
  }
  if (const std::uint64_t entries = std::reduce(out.totals.begin(), out.totals.end()); entries > most_label_entries) {
    fail("the rows have ", with_commas(entries), " labels in all, which is more than the limit of ",
         with_commas(most_label_entries));
  }
  for (Array<std::uint32_t>& ids : ids_in_run) {
    for (std::uint32_t& id : ids) id = number_of_id[id];
    out.numbers.emplace_back(std::move(ids));
  }
  return out;
}

LabelTable RowLabels::fetch_all(Job& job) const {
  LabelTable table = fetch_rows(job, *this, std::nullopt).table;
  table.totals = totals;
  return table;
}

LabelTable RowLabels::fetch_groups(Job& job, const FrameInfo& group_of_row, std::size_t groups) const {
  const auto added_label = static_cast<std::uint32_t>(names.size());
  FrameInfo owners{job.new_sets(2), {{"", {Type::integer}}}};
  const PairWithGroups task{rows,        runs,      numbers, group_of_row, static_cast<std::uint32_t>(groups),
                            added_label, owners.set};
  for (std::size_t chunk = 0; const std::uint64_t pairs : run(job, task, rows.homes)) {
    owners.add_chunk(pairs, chunk, rows.homes[chunk]);
    ++chunk;
  }
  const CrossCount counts = CrossCount::of(job, {owners, {0}}, groups, owners.beside(owners.set + 1, owners.schema));
  job.release(owners.set, 2);

  LabelTable table{.totals = totals};
  for (std::size_t group = 0; group < groups; ++group) {
    for (const auto& [label, count] : counts.of(group)) {
      (label == added_label ? table.sizes : table.entry_rows).push_back(count);
      if (label != added_label) table.labels.push_back(label);
    }
    table.starts.push_back(table.labels.size());
  }
  return table;
}

FreeRows RowLabels::fetch_free(Job& job, const Settling& settling) const { return fetch_rows(job, *this, settling); }

}  // namespace cleave::core
