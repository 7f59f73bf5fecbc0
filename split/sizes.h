#pragma once

// How many rows each part gets. Parsing throws usage errors, which show the forms.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::core {

inline constexpr std::uint64_t most_parts = 100'000;

void check_part_count(std::uint64_t parts);

struct Fraction {
  std::uint64_t above = 0;
  std::uint64_t below = 1;
};

/// Reads 0.25, 25% or 1/4. Nothing for zero.
std::optional<Fraction> parse_fraction(std::string_view text);

/// Exact ratios that sum to 1: part i has weights[i] / total.
struct Shares {
  std::vector<std::uint64_t> weights;
  std::uint64_t total = 1;

  /// floor(rows × the ratio of one part).
  std::uint64_t floor_of(std::size_t part, std::uint64_t rows) const;
};

class Sizes {
 public:
  Sizes() = default;
  static Sizes ratios(std::string_view text);
  static Sizes counts(std::string_view text);
  static Sizes test(std::string_view test, std::optional<std::string_view> valid);
  /// Equal parts, the first of them one row longer.
  static Sizes equal(std::uint64_t parts);

  std::size_t parts() const { return amounts_.size(); }
  /// Throws if the counts do not fit the rows.
  std::vector<std::uint64_t> resolve(std::uint64_t rows) const;
  /// Nothing if any part is given as a count of rows.
  std::optional<Shares> shares() const;
  /// The ratios left a rest so small that it was probably not meant.
  bool has_tiny_rest() const { return tiny_rest_; }

 private:
  enum class Rule : std::uint8_t { floor, ceiling, count, rest, equal };
  struct Amount {
    Rule rule = Rule::rest;
    /// A count of rows, or a weight.
    std::uint64_t value = 0;
  };

  std::vector<Amount> amounts_;
  std::uint64_t total_ = 1;
  bool tiny_rest_ = false;
};

std::uint64_t sum_of(std::span<const std::uint64_t> counts);
/// The running sums, without the leading 0.
std::vector<std::uint64_t> ends_of(std::vector<std::uint64_t> sizes);

}  // namespace cleave::core
