#pragma once

#include <array>
#include <limits>

#include "base/buffer.h"
#include "frame/distinct.h"
#include "frame/schema.h"

namespace cleave::core {

/// Whether a type has a mean and a histogram.
bool is_measurable(const DataType& type);

/// What one pass tells about some chunks of a column.
struct Summary {
  std::uint64_t nulls = 0;
  std::uint64_t values = 0;
  std::uint64_t bytes = 0;
  /// Chunks of one row each; empty where there is no value or the type has no order.
  Buffer least{};
  Buffer greatest{};
  double mean = 0;
  /// The sum of the squared distances from the mean.
  double spread = 0;
  /// The range of the finite values.
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  DistinctCounter distinct{};

  static Summary of(const DataType& type, const Buffer& chunk);
  void merge(const DataType& type, const Summary& other);
  void serialize(auto& archive) { archive(nulls, values, bytes, least, greatest, mean, spread, low, high, distinct); }
};

/// Counts in bins of equal width from a summary's `low` to its `high`.
using Histogram = std::array<std::uint64_t, 10>;
Histogram histogram_of(const DataType& type, const Buffer& chunk, double low, double high);

/// A column's statistics as they are shown and cached.
struct Statistics {
  std::uint64_t nulls = 0;
  std::uint64_t bytes = 0;
  std::uint64_t distinct = 0;
  bool distinct_is_exact = true;
  Buffer least{};
  Buffer greatest{};
  /// NaN where there is none. The deviation is that of a sample.
  double mean = 0;
  double deviation = 0;
  Histogram histogram{};

  static Statistics of(const DataType& type, const Summary& summary);
  void serialize(auto& archive) {
    archive(nulls, bytes, distinct, distinct_is_exact, least, greatest, mean, deviation, histogram);
  }
};

}  // namespace cleave::core
