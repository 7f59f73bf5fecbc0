#include "mrtask/store/statistics.h"

#include "mrtask/cluster/node.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct Summarise {
  static constexpr std::string_view name = "frame.summarise";
  FrameInfo frame;

  std::vector<Need> needs(std::size_t chunk) const { return {frame.need(chunk)}; }
  std::vector<Summary> map(Work& /*work*/, std::size_t /*chunk*/, const Block& columns) const {
    std::vector<Summary> summaries;
    for (std::size_t i = 0; i < columns.size(); ++i) summaries.push_back(Summary::of(frame.schema[i].type, columns[i]));
    return summaries;
  }
  void reduce(std::vector<Summary>& left, const std::vector<Summary>& right) const {
    for (std::size_t i = 0; i < left.size(); ++i) left[i].merge(frame.schema[i].type, right[i]);
  }
};

struct CountBins {
  static constexpr std::string_view name = "frame.count_bins";
  FrameInfo frame;
  std::vector<std::pair<double, double>> ranges;

  std::vector<Need> needs(std::size_t chunk) const { return {frame.need(chunk)}; }
  std::vector<Histogram> map(Work& /*work*/, std::size_t /*chunk*/, const Block& columns) const {
    std::vector<Histogram> histograms;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      histograms.push_back(histogram_of(frame.schema[i].type, columns[i], ranges[i].first, ranges[i].second));
    }
    return histograms;
  }
  static void reduce(std::vector<Histogram>& left, const std::vector<Histogram>& right) {
    for (std::size_t i = 0; i < left.size(); ++i)
      std::ranges::transform(left[i], right[i], left[i].begin(), std::plus());
  }
};

}  // namespace

std::vector<Summary> summarise(Job& job, const FrameInfo& frame) {
  job.stage("describing");
  std::vector<Summary> summaries = run(job, Summarise{frame}, frame.homes);
  summaries.resize(frame.schema.size());
  return summaries;
}

std::vector<Statistics> compute_statistics(Job& job, const FrameInfo& frame) {
  const std::vector<Summary> summaries = summarise(job, frame);
  CountBins count_bins{frame, {}};
  for (const Summary& summary : summaries) count_bins.ranges.emplace_back(summary.low, summary.high);
  std::vector<Histogram> histograms = run(job, std::move(count_bins), frame.homes);
  histograms.resize(frame.schema.size());

  std::vector<Statistics> columns;
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    columns.push_back(Statistics::of(frame.schema[i].type, summaries[i]));
    columns.back().histogram = histograms[i];
  }
  return columns;
}

std::vector<Statistics> cached_statistics(const FrameHandle& frame, Observer& observer) {
  if (const auto& cached = frame.entry().statistics) return unpack<std::vector<Statistics>>(*cached);
  std::vector<Statistics> columns;
  run_job(frame.node(), observer, "describe " + frame.entry().name, {&frame, 1},
          [&](Job& job) { columns = compute_statistics(job, job.frame()); });
  frame.node()->ask_coordinator(Method::cache, pack(std::pair(frame.entry().id, pack(columns))));
  return columns;
}

}  // namespace cleave::core
