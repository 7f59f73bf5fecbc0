#include "split/sizes.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "base/text.h"

namespace cleave::core {
namespace {

std::string ratio_forms() {
  return cat("write ", option("ratios", "0.8"),
             ", 80% or 0.7,0.15 (one more part gets the rest), a list that sums to 1 or 100 such as 70,15,15, or "
             "weights such as 8:1:1");
}

std::uint64_t narrow(Wide number) {
  if (number > UINT64_MAX) fail_usage("the ratios have too many digits to be held exactly; shorten them");
  return static_cast<std::uint64_t>(number);
}

Fraction reduced(Wide above, Wide below) {
  Wide divisor = above;
  for (Wide rest = below; rest != 0;) rest = std::exchange(divisor, rest) % rest;
  return {narrow(above / divisor), narrow(below / divisor)};
}

Wide power_of_ten(std::uint64_t exponent) {
  Wide power = 1;
  for (; exponent > 0; --exponent) power = Wide{narrow(power)} * 10;
  return narrow(power);
}

/// Reads 0.25, .25, 25 or 2.5e-1.
std::optional<Fraction> parse_decimal_fraction(std::string_view text) {
  const std::size_t exponent_at = lower(text).find("e-");
  const auto shift = exponent_at == std::string::npos ? 0 : parse_count(text.substr(exponent_at + 2));
  text = text.substr(0, exponent_at);
  const std::size_t point = std::min(text.find('.'), text.size());
  while (text.size() > point + 2 && text.ends_with('0')) text.remove_suffix(1);
  const std::string_view places = text.substr(std::min(point + 1, text.size()));
  const auto digits = parse_count(cat(text.substr(0, point), places));
  if (!digits || *digits == 0 || !shift) return std::nullopt;
  return reduced(*digits, power_of_ten(places.size()) * power_of_ten(*shift));
}

Shares over_common_denominator(const std::vector<Fraction>& fractions) {
  Shares shares;
  for (const Fraction& fraction : fractions) {
    shares.total = narrow(Wide{shares.total / std::gcd(shares.total, fraction.below)} * fraction.below);
  }
  for (const Fraction& fraction : fractions)
    shares.weights.push_back(narrow(Wide{fraction.above} * (shares.total / fraction.below)));
  return shares;
}

std::uint64_t sum_of_weights(const std::vector<std::uint64_t>& numbers) {
  return narrow(std::accumulate(numbers.begin(), numbers.end(), Wide{0}));
}

}  // namespace

std::optional<Fraction> parse_fraction(std::string_view text) {
  text = trim(text);
  const bool percent = text.ends_with('%');
  const std::size_t cut = percent ? text.size() - 1 : text.find('/');
  const auto above = parse_decimal_fraction(trim(text.substr(0, cut)));
  if (!above || cut == std::string_view::npos) return above;
  const auto below = percent ? Fraction{100} : parse_decimal_fraction(trim(text.substr(cut + 1)));
  if (!below) return std::nullopt;
  return reduced(Wide{above->above} * below->below, Wide{above->below} * below->above);
}

void check_part_count(std::uint64_t parts) {
  if (parts > most_parts) fail_usage(with_commas(parts), " parts are more than the limit of ", with_commas(most_parts));
}

std::uint64_t Shares::floor_of(std::size_t part, std::uint64_t rows) const {
  return static_cast<std::uint64_t>(Wide{rows} * weights[part] / total);
}

Sizes Sizes::ratios(std::string_view text) {
  const bool weighted = text.find(':') != std::string_view::npos;
  std::vector<Fraction> fractions;
  for (const std::string& item : split_at(text, weighted ? ':' : ',')) {
    const auto fraction = parse_fraction(item);
    if (!fraction) fail_usage(quote(item), " is not a ratio above 0; ", ratio_forms());
    fractions.push_back(*fraction);
  }
  auto [weights, one] = over_common_denominator(fractions);
  const std::uint64_t sum = sum_of_weights(weights);
  const bool percentages = sum == Wide{one} * 100 && text.find('%') == std::string_view::npos;
  Sizes sizes;
  sizes.total_ = weighted || percentages ? sum : one;
  if (sum < sizes.total_) {
    weights.push_back(one - sum);
    sizes.tiny_rest_ = weights.back() * Wide{50} < one;
  }
  if (sum > sizes.total_)
    fail_usage("the ratios ", quote(text), " sum to more than 1, but not to 100; ", ratio_forms());
  if (weights.size() < 2) fail_usage("the ratios ", quote(text), " give a single part; ", ratio_forms());
  check_part_count(weights.size());
  for (const std::uint64_t weight : weights) sizes.amounts_.push_back({Rule::floor, weight});
  sizes.amounts_.back().rule = Rule::rest;
  return sizes;
}

Sizes Sizes::counts(std::string_view text) {
  const std::string forms =
      cat("write ", option("sizes", "rest,1000,1000"), " with one rest, or counts that sum to the rows");
  Sizes sizes;
  for (const std::string& item : split_at(text, ',')) {
    const auto count = parse_count(trim(item));
    if (!count && lower(trim(item)) != "rest") fail_usage(quote(item), " is not a count of rows; ", forms);
    sizes.amounts_.push_back({count ? Rule::count : Rule::rest, count.value_or(0)});
  }
  if (std::ranges::count(sizes.amounts_, Rule::rest, &Amount::rule) > 1)
    fail_usage("rest stands more than once; ", forms);
  if (sizes.parts() < 2) fail_usage("the sizes ", quote(text), " give a single part; ", forms);
  check_part_count(sizes.parts());
  return sizes;
}

Sizes Sizes::test(std::string_view test, std::optional<std::string_view> valid) {
  const std::string forms =
      cat("write ", option("test", "0.2"), ", 20% or a count of rows such as 1000, and ", option("valid"), " likewise");
  Sizes sizes;
  sizes.amounts_.emplace_back();
  std::vector<Fraction> fractions;
  for (const auto& text : {valid, std::optional(test)}) {
    if (!text) continue;
    const auto count = parse_count(trim(*text));
    const auto fraction = parse_fraction(*text);
    if (!fraction || (!count && fraction->above >= fraction->below)) {
      fail_usage(quote(*text), " is neither a ratio between 0 and 1 nor a count of rows; ", forms);
    }
    sizes.amounts_.push_back({count ? Rule::count : Rule::ceiling, count.value_or(0)});
    fractions.push_back(count ? Fraction{} : *fraction);
  }
  const Shares shares = over_common_denominator(fractions);
  if (sum_of_weights(shares.weights) >= shares.total)
    fail_usage(option("test"), " and ", option("valid"), " leave nothing to train on; ", forms);
  sizes.total_ = shares.total;
  sizes.amounts_[0].value = shares.total - sum_of_weights(shares.weights);
  for (std::size_t i = 0; i < fractions.size(); ++i) sizes.amounts_[i + 1].value += shares.weights[i];
  return sizes;
}

Sizes Sizes::equal(std::uint64_t parts) {
  check_part_count(parts);
  Sizes sizes;
  sizes.amounts_.resize(parts, {Rule::equal, 1});
  sizes.total_ = parts;
  return sizes;
}

std::vector<std::uint64_t> Sizes::resolve(std::uint64_t rows) const {
  std::vector<std::uint64_t> sizes;
  Wide given = 0;
  for (const auto& [rule, value] : amounts_) {
    const Wide product = Wide{rows} * value;
    switch (rule) {
      case Rule::floor: sizes.push_back(static_cast<std::uint64_t>(product / total_)); break;
      case Rule::ceiling: sizes.push_back(static_cast<std::uint64_t>((product + total_ - 1) / total_)); break;
      case Rule::count: sizes.push_back(value); break;
      case Rule::rest: sizes.push_back(0); break;
      case Rule::equal: sizes.push_back(rows / total_ + (sizes.size() < rows % total_ ? 1 : 0)); break;
    }
    given += sizes.back();
  }
  const auto rest = std::ranges::find(amounts_, Rule::rest, &Amount::rule);
  if (given > rows || (given < rows && rest == amounts_.end())) {
    fail("the sizes come to ", count_of(static_cast<std::uint64_t>(std::min<Wide>(given, UINT64_MAX)), "row"),
         ", but the table has ", with_commas(rows), given < rows ? "; write rest for one of them" : "");
  }
  if (rest != amounts_.end()) sizes[rest - amounts_.begin()] = rows - static_cast<std::uint64_t>(given);
  return sizes;
}

std::optional<Shares> Sizes::shares() const {
  Shares shares{{}, total_};
  for (const auto& [rule, value] : amounts_) {
    if (rule == Rule::count) return std::nullopt;
    shares.weights.push_back(value);
  }
  return shares;
}

std::uint64_t sum_of(std::span<const std::uint64_t> counts) { return std::reduce(counts.begin(), counts.end()); }

std::vector<std::uint64_t> ends_of(std::vector<std::uint64_t> sizes) {
  std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());
  return sizes;
}

}  // namespace cleave::core
