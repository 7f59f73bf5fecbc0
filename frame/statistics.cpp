#include "frame/statistics.h"

#include <tuple>

#include "base/hash.h"
#include "base/random.h"
#include "frame/chunk.h"
#include "frame/value_order.h"

namespace cleave::core {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The values of a chunk that are not missing, and how many rows have each. Without weights, each has one.
struct Counted {
  explicit Counted(const Buffer& chunk) {
    Factors factors = factor(chunk);
    Array<std::uint32_t> counts(factors.choices.empty() ? 0 : factors.values.size(), 0);
    for (const std::uint32_t choice : factors.choices) ++counts[choice];
    Array<std::uint32_t> present(factors.values.size());
    std::size_t kept = 0;
    for (std::uint32_t i = 0; i < present.size(); ++i) {
      present[kept] = i;
      kept += !is_missing(factors.values, i) && (counts.empty() || counts[i] > 0) ? 1 : 0;
    }
    values = kept == present.size() ? std::move(factors.values) : factors.values.gather({present.data(), kept});
    rows = counts.empty() ? kept : 0;
    for (std::size_t i = 0; i < kept && !counts.empty(); ++i) {
      weights.push_back(counts[present[i]]);
      rows += weights.back();
    }
  }

  std::uint32_t weight(std::size_t index) const { return weights.empty() ? 1 : weights[index]; }

  Values values;
  Array<std::uint32_t> weights;
  std::uint64_t rows = 0;
};

bool comes_before(const DataType& type, const Buffer& a, const Buffer& b) {
  const Values left = decode(a);
  const Values right = decode(b);
  CLEAVE_ASSERT(left.size() == 1 && right.size() == 1);
  if (left.storage == Storage::bytes) return bytes_before(type, left.texts[0], right.texts[0]);
  return ordinal_at(type, left, 0) < ordinal_at(type, right, 0);
}

void find_extremes_and_distinct(const DataType& type, const Values& values, Summary& summary) {
  Array<std::uint64_t> hashes(values.size());
  std::uint32_t least = 0;
  std::uint32_t greatest = 0;
  if (values.storage == Storage::bytes) {
    for (std::uint32_t row = 0; row < hashes.size(); ++row) {
      hashes[row] = hash_bytes(values.texts[row]);
      if (bytes_before(type, values.texts[row], values.texts[least])) least = row;
      if (bytes_before(type, values.texts[greatest], values.texts[row])) greatest = row;
    }
  } else {
    std::uint64_t low = UINT64_MAX;
    std::uint64_t high = 0;
    for (std::uint32_t row = 0; row < hashes.size(); ++row) {
      const std::uint64_t ordinal = ordinal_at(type, values, row);
      hashes[row] = mix(ordinal);
      if (ordinal < low) least = row;
      if (ordinal > high) greatest = row;
      low = std::min(low, ordinal);
      high = std::max(high, ordinal);
    }
  }
  summary.distinct.add(hashes);
  if (type.kind == Type::opaque) return;
  summary.least = encode(values.gather({&least, 1}));
  summary.greatest = encode(values.gather({&greatest, 1}));
}

void find_moments(const Array<double>& numbers, const Counted& counted, Summary& summary) {
  CLEAVE_ASSERT(counted.rows > 0 && numbers.size() == counted.values.size());
  double sum = 0;
  double low = summary.low;
  double high = summary.high;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    sum += numbers[i] * counted.weight(i);
    if (!std::isfinite(numbers[i])) continue;
    low = std::min(low, numbers[i]);
    high = std::max(high, numbers[i]);
  }
  const double mean = sum / static_cast<double>(counted.rows);
  double spread = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i)
    spread += (numbers[i] - mean) * (numbers[i] - mean) * counted.weight(i);
  std::tie(summary.mean, summary.spread, summary.low, summary.high) = std::tuple(mean, spread, low, high);
}

}  // namespace

bool is_measurable(const DataType& type) { return type.is_number() || type.is_time() || type.kind == Type::boolean; }

Summary Summary::of(const DataType& type, const Buffer& chunk) {
  const Counted counted(chunk);
  Summary summary{.nulls = rows_of(chunk) - counted.rows, .values = counted.rows, .bytes = chunk.size()};
  if (counted.rows == 0) return summary;
  find_extremes_and_distinct(type, counted.values, summary);
  if (is_measurable(type)) find_moments(as_doubles(type, counted.values), counted, summary);
  return summary;
}

void Summary::merge(const DataType& type, const Summary& other) {
  nulls += other.nulls;
  bytes += other.bytes;
  if (other.values == 0) return;
  if (!other.least.empty()) {
    if (least.empty() || comes_before(type, other.least, least)) least = other.least;
    if (greatest.empty() || comes_before(type, greatest, other.greatest)) greatest = other.greatest;
  }
  const double share = static_cast<double>(other.values) / static_cast<double>(values + other.values);
  const double shift = other.mean - mean;
  spread += other.spread + shift * shift * share * static_cast<double>(values);
  mean = std::isfinite(shift) ? mean + shift * share : mean + other.mean;
  values += other.values;
  low = std::min(low, other.low);
  high = std::max(high, other.high);
  distinct.merge(other.distinct);
}

Histogram histogram_of(const DataType& type, const Buffer& chunk, double low, double high) {
  Histogram counts{};
  if (!is_measurable(type) || low > high) return counts;
  const Counted counted(chunk);
  const Array<double> numbers = as_doubles(type, counted.values);
  // Halves keep the width finite for values at both ends of the range of doubles.
  const double bins_per_half = high > low ? static_cast<double>(counts.size()) / (high / 2 - low / 2) : 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double bin = (numbers[i] / 2 - low / 2) * bins_per_half;
    counts[bin > 0 ? static_cast<int>(std::min(bin, counts.size() - 1.0)) : 0] += counted.weight(i);
  }
  return counts;
}

Statistics Statistics::of(const DataType& type, const Summary& summary) {
  const bool has_mean = type.is_number() || type.kind == Type::boolean;
  const auto values = static_cast<double>(summary.values);
  return {.nulls = summary.nulls,
          .bytes = summary.bytes,
          .distinct = std::min(summary.distinct.count(), summary.values),
          .distinct_is_exact = summary.distinct.is_exact(),
          .least = summary.least,
          .greatest = summary.greatest,
          .mean = has_mean && values > 0 ? summary.mean : not_a_number,
          .deviation = has_mean && values > 1 ? std::sqrt(summary.spread / (values - 1)) : not_a_number};
}

}  // namespace cleave::core
