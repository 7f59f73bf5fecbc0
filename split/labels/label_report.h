#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "split/labels/row_labels.h"

namespace cleave::core {

/// How even the labels of one split have come out. It keeps no reference to its arguments.
class LabelReport {
 public:
  /// What the manifest says whatever the seed: how many labels there are, and the names of the commonest.
  static Json facts_of_all(const RowLabels& labels);

  /// `counts` has the rows of each label in each part, at label × parts + part.
  LabelReport(const RowLabels& labels, std::span<const std::uint32_t> counts, std::span<const std::uint64_t> sizes);

  /// Whether every label is less than one row from its share of every part.
  bool is_even() const { return uneven_labels_ == 0; }
  std::string warning(const RowLabels& labels, std::span<const std::string> part_names) const;
  /// What the manifest says of one part, or of all parts but one together.
  Json facts_of(std::span<const std::uint32_t> parts) const;

 private:
  struct Part {
    /// Of the labels that the manifest lists.
    std::vector<std::uint64_t> label_rows{};
    std::uint64_t uneven_labels = 0;
    /// The label that is furthest from its share: its number, its rows here, and that distance × all rows.
    std::uint32_t furthest = 0;
    std::uint64_t furthest_rows = 0;
    std::uint64_t distance = 0;
  };

  /// Rounded down, so that less than one row never shows as one.
  std::uint64_t hundredths(const Part& part) const;

  std::uint64_t rows_;
  std::vector<Part> parts_;
  std::uint64_t uneven_labels_ = 0;
};

}  // namespace cleave::core
