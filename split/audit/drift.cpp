#include "split/audit/drift.h"

#include <nlohmann/json.hpp>
#include <tuple>

#include "base/hash.h"
#include "base/random.h"
#include "frame/chunk.h"
#include "frame/statistics.h"
#include "frame/value_order.h"
#include "frame/values.h"
#include "mrtask/runtime/task.h"
#include "split/keys/ordinals.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_parts_compared = 12;
constexpr std::size_t most_columns_shown = 5;

/// For each column, a number for each sampled row, in order where the column has one. Null is 0.
using Sampled = std::vector<std::vector<std::uint64_t>>;

struct SampleParts {
  static constexpr std::string_view name = "audit.sample";
  Parts parts;
  /// A row is drawn if its hash lies below its part's limit.
  std::vector<std::uint64_t> limits;

  std::vector<Need> needs(std::size_t chunk) const { return {parts.frame.need(chunk), parts.numbers.need(chunk)}; }

  std::map<std::uint32_t, Sampled> map(Work& /*work*/, std::size_t chunk, const Block& inputs) const {
    const Array<std::uint32_t> numbers = decode_ids(inputs.back());
    Array<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < numbers.size(); ++row) {
      if (draw(0, parts.frame.layout.starts[chunk] + row) < limits[numbers[row]]) rows.push_back(row);
    }
    std::map<std::uint32_t, Sampled> samples;
    for (const std::uint32_t row : rows) samples[numbers[row]].resize(parts.columns.size());
    for (std::size_t i = 0; i < parts.columns.size() && !rows.empty(); ++i) {
      const DataType& type = parts.frame.schema[parts.columns[i]].type;
      const Buffer taken = take(inputs[parts.columns[i]], rows);
      const Values values = decode(taken);
      const auto ordinals = is_measurable(type) ? std::optional<Ordinals>(std::in_place, type, taken) : std::nullopt;
      for (std::size_t j = 0; j < rows.size(); ++j) {
        std::uint64_t& number = samples[numbers[rows[j]]][i].emplace_back(0);
        if (is_missing(values, j)) continue;
        number = ordinals ? std::max<std::uint64_t>(ordinals->values[j], 1) : hash_bytes(values.texts[j]);
      }
    }
    return samples;
  }

  static void reduce(std::map<std::uint32_t, Sampled>& left, const std::map<std::uint32_t, Sampled>& right) {
    for (const auto& [part, sample] : right) {
      left[part].resize(sample.size());
      for (std::size_t i = 0; i < sample.size(); ++i) std::ranges::copy(sample[i], std::back_inserter(left[part][i]));
    }
  }
};

/// Between two sorted samples: the Kolmogorov-Smirnov distance if the values are `ordered`, and otherwise the largest
/// difference in one value's share.
double distance(const std::vector<std::uint64_t>& a, const std::vector<std::uint64_t>& b, bool ordered) {
  CLEAVE_ASSERT(!a.empty() && !b.empty());
  double largest = 0;
  double before = 0;
  for (std::size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const std::uint64_t value = std::min(i < a.size() ? a[i] : UINT64_MAX, j < b.size() ? b[j] : UINT64_MAX);
    while (i < a.size() && a[i] == value) ++i;
    while (j < b.size() && b[j] == value) ++j;
    const double gap =
        static_cast<double>(i) / static_cast<double>(a.size()) - static_cast<double>(j) / static_cast<double>(b.size());
    largest = std::max(largest, std::abs(ordered ? gap : gap - before));
    before = gap;
  }
  return largest;
}

}  // namespace

Json find_drift(Job& job, const Parts& parts) {
  std::vector<std::uint32_t> order;
  for (std::uint32_t part = 0; part < parts.rows.size(); ++part) {
    if (parts.rows[part] > 0 && !parts.is_aside(part)) order.push_back(part);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t part) { return parts.rows[part]; });
  order.resize(std::min(order.size(), most_parts_compared));
  if (order.size() < 2 || parts.columns.empty()) return Json::array();

  job.stage("sampling");
  const std::uint64_t wanted = std::clamp<std::uint64_t>(2'000'000 / order.size() / parts.columns.size(), 200, 20'000);
  SampleParts task{parts, std::vector<std::uint64_t>(parts.rows.size())};
  for (const std::uint32_t part : order)
    task.limits[part] = parts.rows[part] <= wanted ? UINT64_MAX : UINT64_MAX / parts.rows[part] * wanted;
  auto samples = run(job, std::move(task), parts.frame.homes);
  job.in_slices(parts.columns.size(), 1, [&](Range column) {
    for (auto& [part, sample] : samples) std::ranges::sort(sample[column.begin]);
  });

  std::vector<std::tuple<double, std::uint32_t, std::uint32_t>> found;
  for (std::size_t i = 0; i < parts.columns.size(); ++i) {
    auto& farthest = found.emplace_back(1, parts.columns[i], 0);
    for (const std::uint32_t part : std::span(order).subspan(1)) {
      const bool ordered = is_measurable(parts.frame.schema[parts.columns[i]].type);
      farthest = std::min(farthest,
                          {-distance(samples.at(order[0])[i], samples.at(part)[i], ordered), parts.columns[i], part});
    }
  }
  std::ranges::sort(found);
  found.resize(std::min(found.size(), most_columns_shown));
  Json columns = Json::array();
  for (const auto& [negated, column, part] : found) {
    columns.push_back({{"column", parts.frame.schema[column].name},
                       {"distance", std::round(-negated * 1000) / 1000},
                       {"parts", Json::array({parts.names[order[0]], parts.names[part]})}});
  }
  return columns;
}

}  // namespace cleave::core
