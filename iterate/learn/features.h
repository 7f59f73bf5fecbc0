#pragma once

#include "base/json.h"
#include "frame/statistics.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// One entry of a row's features, which a binary column holds end to end. Index 0 is the constant 1.
struct Feature {
  std::uint32_t index;
  float value;
};

template <class Visit>
void for_each_feature(std::string_view row, Visit visit) {
  for (std::size_t at = 0; at < row.size(); at += sizeof(Feature)) visit(load_unaligned<Feature>(row.data() + at));
}

/// A column's mean and deviation, rounded so that they do not depend on its chunks. A constant has the deviation 1.
std::pair<double, double> moments_of(const Summary& summary);

/// How a table's columns become features: numbers are standardised, with null as their mean, and texts one-hot.
struct FeatureMap {
  struct Source {
    std::string column;
    bool is_text = false;
    double mean = 0;
    double deviation = 1;
    std::vector<std::string> values{};

    std::size_t size() const { return is_text ? values.size() : 1; }
  };

  /// Notes the columns that it cannot use.
  static FeatureMap fit(Job& job, const KeyFrame& columns);
  /// The column "features" holds LIBSVM's `index:value` pairs, and index i is feature i + 1.
  static FeatureMap sparse() { return {true}; }

  /// A frame with the one column "features". Throws if the table lacks a column, or has other types.
  KeyFrame encode(Job& job, const FrameInfo& table) const;

  bool is_sparse = false;
  std::vector<Source> sources{};
};

}  // namespace cleave::core
