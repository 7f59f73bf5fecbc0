#include "split/labels/label_report.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/assert.h"
#include "base/random.h"
#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_labels_listed = 24;

/// The commonest labels, from the commonest down.
std::vector<std::uint32_t> listed_labels(const RowLabels& labels) {
  std::vector<std::uint32_t> listed(std::min(labels.names.size(), most_labels_listed));
  std::iota(listed.rbegin(), listed.rend(), labels.names.size() - listed.size());
  return listed;
}

}  // namespace

Json LabelReport::facts_of_all(const RowLabels& labels) {
  Json facts{{"label_count", labels.names.size()}, {"labels", Json::array()}};
  for (const std::uint32_t label : listed_labels(labels)) facts["labels"].push_back(labels.names[label]);
  return facts;
}

LabelReport::LabelReport(const RowLabels& labels, std::span<const std::uint32_t> counts,
                         std::span<const std::uint64_t> sizes)
    : rows_(std::reduce(sizes.begin(), sizes.end())), parts_(sizes.size()) {
  for (std::uint32_t label = 0; label < labels.names.size(); ++label) {
    bool is_uneven = false;
    for (std::size_t number = 0; number < parts_.size(); ++number) {
      Part& part = parts_[number];
      const std::uint64_t count = counts[label * parts_.size() + number];
      const std::uint64_t share = labels.totals[label] * sizes[number];
      const std::uint64_t distance = std::max(count * rows_, share) - std::min(count * rows_, share);
      is_uneven |= distance >= rows_;
      part.uneven_labels += distance >= rows_ ? 1 : 0;
      if (distance <= part.distance) continue;
      part.furthest = label;
      part.furthest_rows = count;
      part.distance = distance;
    }
    uneven_labels_ += is_uneven ? 1 : 0;
  }
  for (const std::uint32_t label : listed_labels(labels)) {
    for (std::size_t number = 0; number < parts_.size(); ++number)
      parts_[number].label_rows.push_back(counts[label * parts_.size() + number]);
  }
}

std::uint64_t LabelReport::hundredths(const Part& part) const {
  return static_cast<std::uint64_t>(Wide{part.distance} * 100 / rows_);
}

std::string LabelReport::warning(const RowLabels& labels, std::span<const std::string> part_names) const {
  const auto worst = std::ranges::max_element(parts_, {}, &Part::distance);
  const std::uint64_t off = hundredths(*worst);
  return cat(with_commas(uneven_labels_), " of ", count_of(labels.names.size(), "label"),
             uneven_labels_ == 1 ? " is a row or more from its" : " are a row or more from their",
             " share of a part; the furthest is ", quote(labels.names[worst->furthest]), ", which is ",
             with_commas(off / 100), ".", off / 10 % 10, off % 10, " rows off with ", with_commas(worst->furthest_rows),
             " of its ", with_commas(labels.totals[worst->furthest]), " in ",
             printable(part_names[worst - parts_.begin()]));
}

Json LabelReport::facts_of(std::span<const std::uint32_t> parts) const {
  CLEAVE_ASSERT(parts.size() == 1 || parts.size() + 1 == parts_.size());
  std::vector<std::uint64_t> label_rows(parts_.front().label_rows.size());
  for (const std::uint32_t part : parts)
    std::ranges::transform(label_rows, parts_[part].label_rows, label_rows.begin(), std::plus());
  // All parts but one are exactly as far off as that one.
  const std::size_t sum_of_all = parts_.size() * (parts_.size() - 1) / 2;
  const Part& part =
      parts_[parts.size() == 1 ? parts.front() : sum_of_all - std::reduce(parts.begin(), parts.end(), std::size_t{0})];
  return {{"label_rows", label_rows},
          {"uneven_labels", part.uneven_labels},
          {"rows_off", static_cast<double>(hundredths(part)) / 100}};
}

}  // namespace cleave::core
