#include "split/mover.h"

#include "base/random.h"
#include "base/text.h"
#include "mrtask/runtime/task.h"
#include "split/dispatch.h"

namespace cleave::core {
namespace {

struct Report {
  std::vector<Written> files;
  std::uint64_t blank_rows = 0;
  std::string caveat{};
};

struct WriteFiles {
  static constexpr std::string_view name = "split.write";

  Dispatch dispatch{};
  WritePlan plan{};
  std::vector<Destination> destinations{};
  /// A file is finished as soon as it has its rows.
  std::vector<std::uint64_t> rows_left{};
  /// The place among the destinations of each file of the pass, and then of the rows that go nowhere.
  std::vector<std::uint32_t> own_files{};
  /// The other items have no rows for these files.
  Range items{};

  struct Packed {
    std::vector<std::uint32_t> files;
    std::vector<std::uint64_t> rows;
    std::vector<RowBatch> batches;
  };

  std::string staging() const { return std::filesystem::path(destinations.front().draft).parent_path(); }

  void setup(Work& work) {
    const std::string folder = staging();
    if (file_system_of(folder).is_local() && !folder.empty() && stat_file(folder).kind != FileInfo::folder) {
      fail("not every node sees the folder of ", printable(destinations.front().name),
           "; write to a file system that they share, or add ", flag("download"));
    }
    writer = plan.format->make_writer(plan, std::min(destinations.size(), dispatch.files_at_once()));
    sinks.resize(destinations.size());
    written.resize(destinations.size());
    blank_rows.resize(std::min<std::size_t>(destinations.size(), work.threads()));
  }

  void teardown() {
    sinks.clear();
    file_system_of(staging()).settle(staging());
  }

  bool is_for_others(std::size_t item) const {
    if (item < items.begin || item >= items.end) return true;
    const auto file = dispatch.sole_file(item);
    return file && own_files[*file] == Pass::nowhere;
  }

  std::vector<Need> needs(std::size_t item) const {
    return is_for_others(item) ? std::vector<Need>{} : dispatch.needs(item);
  }

  Packed map(Work& work, std::size_t item, Block inputs) const {
    if (is_for_others(item)) return {};
    RowStream::Batch batch = dispatch.read(work, item, std::move(inputs));
    const Grouping grouping(batch.buckets, own_files.size(), batch.order);
    Packed packed;
    std::vector<Selection> selections;
    std::vector<const Destination*> places;
    for (std::size_t i = 0; i < grouping.present.size(); ++i) {
      if (own_files[grouping.present[i]] == Pass::nowhere) continue;
      packed.files.push_back(own_files[grouping.present[i]]);
      places.push_back(&destinations[packed.files.back()]);
      packed.rows.push_back(selections.emplace_back(grouping.rows[i]).size());
    }
    packed.batches = writer->pack_for(work, std::move(batch.rows), selections, places);
    return packed;
  }

  std::size_t lanes() const { return blank_rows.size(); }

  static std::uint64_t weigh(const Packed& packed) {
    std::uint64_t bytes = 0;
    for (const RowBatch& batch : packed.batches) bytes += sizeof batch + bytes_of(batch.content);
    return bytes;
  }

  void deliver(std::size_t lane, const Packed& packed) {
    for (std::size_t i = 0; i < packed.files.size(); ++i) {
      const std::uint32_t file = packed.files[i];
      if (file % lanes() != lane) continue;
      sink(file).append(packed.batches[i]);
      blank_rows[lane] += packed.batches[i].blank_rows;
      rows_left[file] -= packed.rows[i];
      if (rows_left[file] == 0) finish(file);
    }
  }

  void close(std::size_t lane) {
    for (std::size_t file = lane; file < sinks.size(); file += lanes()) {
      if (rows_left[file] != 0) fail(printable(destinations[file].name), " did not get the rows that were planned");
      if (!written[file]) finish(file);
    }
  }

  Report report() const {
    Report all{{}, std::reduce(blank_rows.begin(), blank_rows.end()), writer->caveat()};
    for (const std::optional<Written>& file : written) all.files.push_back(*file);
    return all;
  }

  Sink& sink(std::size_t file) {
    if (!sinks[file]) sinks[file] = writer->open(destinations[file]);
    return *sinks[file];
  }

  void finish(std::size_t file) {
    written[file] = sink(file).finish();
    sinks[file] = nullptr;
  }

  void serialize(auto& archive) { archive(dispatch, plan, destinations, rows_left, own_files, items); }

  std::unique_ptr<FormatWriter> writer{};
  std::vector<std::unique_ptr<Sink>> sinks{};
  std::vector<std::optional<Written>> written{};
  /// One count for each lane.
  std::vector<std::uint64_t> blank_rows{};
};

/// The files of each pass. A part without rows may have no bucket, and goes with the part before it.
std::vector<std::vector<PartFile*>> files_by_pass(const Plan& plan, std::vector<PartFile>& files) {
  std::vector<std::optional<std::size_t>> pass_of_part(plan.parts.size());
  for (std::size_t pass = 0; pass < plan.passes.size(); ++pass) {
    for (const std::uint32_t part : plan.passes[pass].part_of_bucket) {
      if (part != Pass::nowhere) pass_of_part[part] = pass;
    }
  }
  std::vector<std::vector<PartFile*>> by_pass(plan.passes.size());
  std::size_t pass = 0;
  for (PartFile& file : files) by_pass[pass = pass_of_part[file.part].value_or(pass)].push_back(&file);
  return by_pass;
}

/// Lets the columns that are written as they are stored go without being decoded.
void pass_stored_columns(RowSource& source, WritePlan& write) {
  if (!source.table || write.copies_records) return;
  const Table& table = *source.table;
  const std::vector<std::uint64_t> stored = table.format->stored_forms(table);
  const std::vector<std::uint64_t> wanted = stored.empty() ? stored : write.format->wanted_forms(write);
  if (wanted.empty()) return;
  for (std::uint32_t place = 0; const ColumnRead& read : std::exchange(source.reads, {})) {
    const bool is_unchanged = read.column < stored.size() && table.is_typed(read.column) && !read.hashes_images;
    if (is_unchanged && wanted[place] != 0 && wanted[place] == stored[read.column]) {
      source.stored_columns.push_back(read.column);
      write.stored_columns.push_back(place);
    } else {
      source.reads.push_back(read);
    }
    ++place;
  }
}

/// Each file's writer. A writer gets about as many rows as any other, and files whose rows are neighbours, so that it
/// reads only its share of the table if the parts have shards.
std::vector<std::size_t> share_files(const Dispatch& dispatch, std::span<PartFile*> files, std::size_t writers) {
  Array<std::uint32_t> order = first_numbers(files.size());
  std::ranges::stable_sort(order, {}, [&](std::uint32_t file) { return dispatch.items_of_file[file].middle(); });
  Wide left = 0;
  for (const PartFile* file : files) left += file->rows + 1;
  std::vector<std::size_t> owners(files.size());
  std::size_t writer = 0;
  Wide load = 0;
  for (const std::uint32_t file : order) {
    const std::uint64_t rows = files[file]->rows + 1;
    if (load > 0 && (2 * load + rows) * (writers - writer) > 2 * left) {
      left -= std::exchange(load, 0);
      ++writer;
    }
    load += rows;
    owners[file] = writer;
  }
  return owners;
}

std::vector<Report> write_files(Job& job, const Dispatch& dispatch, const WritePlan& write,
                                std::span<const NodeId> writers, Output& output, std::span<PartFile*> files) {
  const std::vector<std::size_t> owners = share_files(dispatch, files, writers.size());
  std::vector<std::pair<NodeId, WriteFiles>> tasks;
  for (const NodeId writer : writers.first(std::ranges::max(owners) + 1)) {
    tasks.emplace_back(writer, WriteFiles{.dispatch = dispatch,
                                          .plan = write,
                                          .own_files = std::vector(files.size() + 1, Pass::nowhere),
                                          .items = {dispatch.items(), 0}});
  }
  for (std::size_t file = 0; file < files.size(); ++file) {
    WriteFiles& task = tasks[owners[file]].second;
    task.own_files[file] = static_cast<std::uint32_t>(task.destinations.size());
    task.destinations.push_back(output.add(files[file]->name));
    task.destinations.back().closes_in_background = true;
    task.rows_left.push_back(files[file]->rows);
    if (const Range own = dispatch.items_of_file[file]; own.size() > 0)
      task.items = {std::min(task.items.begin, own.begin), std::max(task.items.end, own.end)};
  }
  job.stage("writing");
  std::vector<Report> reports = run_ordered(job, tasks, dispatch.items());
  for (std::size_t file = 0; file < files.size(); ++file)
    files[file]->written = reports[owners[file]].files.at(tasks[owners[file]].second.own_files[file]);
  return reports;
}

}  // namespace

std::string move_rows(Job& job, const RowSource& source, const Plan& plan, const WritePlan& write,
                      const FileLayout& layout, std::span<const NodeId> writers, Output& output,
                      std::vector<PartFile>& files) {
  std::uint64_t blank_rows = 0;
  std::string caveat;
  auto by_pass = files_by_pass(plan, files);
  for (std::size_t pass = 0; pass < by_pass.size(); ++pass) {
    if (by_pass[pass].empty()) continue;
    if (write.format->is_tree() && plan.passes[pass].copies) {
      fail_usage("a folder holds a file once, so it cannot take repeated rows; add ", option("to", "FORMAT"),
                 " to write lists of the files");
    }
    Dispatch dispatch =
        Dispatch::open(job, RowStream::open(job, source, plan, pass), plan.passes[pass], layout, by_pass[pass]);
    if (dispatch.files_at_once() > write.most_files_at_once()) dispatch.regroup(job);
    WritePlan own = write;
    if (!dispatch.sorted && !dispatch.stream.segments && !dispatch.stream.repetition)
      pass_stored_columns(dispatch.stream.source, own);
    for (const Report& report : write_files(job, dispatch, own, writers, output, by_pass[pass])) {
      blank_rows += report.blank_rows;
      if (caveat.empty()) caveat = report.caveat;
    }
    dispatch.close(job);
  }
  if (blank_rows > 0)
    job.observer().note(cat("wrote ", count_of(blank_rows, "row"),
                            " of nulls as bare separators; reading them back takes ", flag("keep-blank-rows")));
  return caveat;
}

}  // namespace cleave::core
