#include "split/mover.h"

#include <numeric>

#include "base/text.h"
#include "mrtask/task.h"

namespace cleave::core {
namespace {

struct Report {
  std::vector<Written> files;
  std::uint64_t blank_rows = 0;

  void serialize(auto& archive) { archive(files, blank_rows); }
};

struct WriteFiles {
  static constexpr std::string_view name = "split.write";
  Feed feed{};
  WritePlan plan{};
  std::vector<Destination> destinations{};
  std::vector<std::uint32_t> file_of_cell{};

  struct Packed {
    std::vector<std::uint32_t> files;
    std::vector<Parcel> parcels;
  };

  void setup(Work& work) {
    const auto folder = std::filesystem::path(destinations.front().path).parent_path();
    if (!folder.empty() && !std::filesystem::exists(folder)) {
      fail("not every node sees the folder of ", printable(destinations.front().name),
           "; write to a file system that they share, or add --download");
    }
    writer = FormatWriter::make(plan, destinations.size());
    sinks.resize(destinations.size());
    written.resize(destinations.size());
    blank_rows.resize(std::min<std::size_t>(destinations.size(), work.threads()));
  }

  std::vector<Need> needs(std::size_t item) const { return feed.needs(item); }
  Packed map(Work& work, std::size_t item, Block inputs) const {
    const auto cell = feed.buckets ? std::nullopt : feed.assignment.sole_cell(item);
    if (cell && file_of_cell[*cell] == Pass::nowhere) return {};
    Feed::Batch batch = feed.read(work, item, std::move(inputs));
    Grouping grouping = route(std::move(batch.cells), file_of_cell, static_cast<std::uint32_t>(destinations.size()));
    return {std::move(grouping.present), writer->pack(batch.rows, grouping.rows)};
  }

  std::size_t lanes() const { return blank_rows.size(); }
  static std::uint64_t weigh(const Packed& packed) {
    std::uint64_t bytes = 0;
    for (const Parcel& parcel : packed.parcels) bytes += sizeof parcel + bytes_of(parcel.content);
    return bytes;
  }
  void deliver(std::size_t lane, const Packed& packed) {
    for (std::size_t i = 0; i < packed.files.size(); ++i) {
      if (packed.files[i] % lanes() != lane) continue;
      sink(packed.files[i]).append(packed.parcels[i]);
      blank_rows[lane] += packed.parcels[i].blank_rows;
    }
  }
  void close(std::size_t lane) {
    for (std::size_t file = lane; file < sinks.size(); file += lanes()) {
      written[file] = sink(file).finish();
      sinks[file] = nullptr;
    }
  }
  Report report() { return {std::move(written), std::reduce(blank_rows.begin(), blank_rows.end())}; }

  Sink& sink(std::size_t file) {
    if (!sinks[file]) sinks[file] = writer->open(destinations[file]);
    return *sinks[file];
  }
  void serialize(auto& archive) { archive(feed, plan, destinations, file_of_cell); }

  std::unique_ptr<FormatWriter> writer{};
  std::vector<std::unique_ptr<Sink>> sinks{};
  std::vector<Written> written{};
  /// One count for each lane.
  std::vector<std::uint64_t> blank_rows{};
};

/// The files of one pass that each writer gets, so that all have about as many rows to write.
std::vector<std::vector<std::uint32_t>> share_files(const Pass& pass, std::span<const PartFile> files,
                                                    std::size_t writers) {
  const std::set<std::uint32_t> parts(pass.part_of_cell.begin(), pass.part_of_cell.end());
  std::vector<std::vector<std::uint32_t>> shares(writers);
  std::vector<std::uint64_t> loads(writers);
  for (std::uint32_t file = 0; file < files.size(); ++file) {
    if (!parts.contains(files[file].part)) continue;
    const auto lightest = std::ranges::min_element(loads);
    *lightest += files[file].rows + 1;
    shares[lightest - loads.begin()].push_back(file);
  }
  std::erase(shares, std::vector<std::uint32_t>{});
  return shares;
}

}  // namespace

void move_rows(Job& job, const RowSource& source, const Plan& plan, const WritePlan& write,
               std::span<const NodeId> writers, Output& output, std::vector<PartFile>& files) {
  std::uint64_t blank_rows = 0;
  for (const Pass& pass : plan.passes) {
    const auto shares = share_files(pass, files, writers.size());
    if (shares.empty()) continue;
    const Feed feed = Feed::open(job, source, pass);
    std::vector<std::pair<NodeId, WriteFiles>> tasks;
    for (const std::vector<std::uint32_t>& share : shares) {
      WriteFiles task{feed, write};
      std::vector<std::uint32_t> file_of_part(plan.parts.size(), Pass::nowhere);
      for (const std::uint32_t file : share) {
        file_of_part[files[file].part] = static_cast<std::uint32_t>(task.destinations.size());
        task.destinations.push_back(output.add(files[file].name));
      }
      for (const std::uint32_t part : pass.part_of_cell)
        task.file_of_cell.push_back(part == Pass::nowhere ? part : file_of_part[part]);
      const NodeId writer = writers[tasks.size()];
      tasks.emplace_back(writer, std::move(task));
    }
    job.stage("writing");
    const std::vector<Report> reports = run_ordered(job, tasks, feed.homes().size());
    feed.close(job);
    for (std::size_t writer = 0; writer < shares.size(); ++writer) {
      for (std::size_t i = 0; i < shares[writer].size(); ++i)
        files[shares[writer][i]].written = reports[writer].files.at(i);
      blank_rows += reports[writer].blank_rows;
    }
  }
  if (blank_rows > 0) {
    job.observer().note(cat("wrote ", count_of(blank_rows, "row"),
                            " of nulls as bare separators; reading them back takes --keep-blank-rows"));
  }
}

}  // namespace cleave::core
