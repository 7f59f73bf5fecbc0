#include "split/text/fingerprint.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "base/assert.h"
#include "base/radix_sort.h"
#include "base/random.h"
#include "split/text/text_kernels.h"

// Only the four operations and the square root are used on doubles, since they round alike on every machine.

namespace cleave::core {
namespace {

constexpr std::size_t sample_size = 256;
/// Of a longer text only the two ends vote, which is where banners are.
constexpr std::size_t voting_bytes = 16 << 10;
constexpr std::size_t fewest_votes = 8;

constexpr int bin_bits = 10;
constexpr std::size_t bins = std::size_t{1} << bin_bits;
constexpr double miss_chance = 0.001;

/// Each width of band, and the least similarity that it is used for. None of them needs more values than there are
/// bins.
constexpr std::pair<std::uint32_t, double> band_widths[] = {{16, 0.89}, {12, 0.85}, {8, 0.76}, {6, 0.65}, {5, 0.56},
                                                            {4, 0.44},  {3, 0.28},  {2, 0.15}, {1, 0.06}};
/// Below it, all texts share one band of no width.
constexpr double least_banded_threshold = 0.007;
/// Keeps rounding from moving a bound across a floor in the unsafe direction.
constexpr double slack = 1e-9;

constexpr auto bin_multipliers = [] {
  std::array<std::uint32_t, bins> all{};
  for (std::size_t bin = 0; bin < bins; ++bin) all[bin] = static_cast<std::uint32_t>(draw(1, bin)) | 1;
  return all;
}();

/// Similar sets differ in at most this share of the sum of their sizes.
double differing_share(double threshold) { return (1 - threshold) / (1 + threshold); }

std::size_t bands_for(std::uint32_t width, double similarity) {
  double match = 1;
  for (std::uint32_t i = 0; i < width; ++i) match *= similarity;
  std::size_t bands = 0;
  double miss = 1;
  for (; miss > miss_chance; ++bands) miss *= 1 - match;
  return bands;
}

}  // namespace

Array<std::uint32_t> CommonShingles::sample_of(std::uint64_t texts) {
  const std::uint64_t count = std::min<std::uint64_t>(texts, sample_size);
  Array<std::uint32_t> sample;
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t begin = texts * i / count;
    sample.push_back(static_cast<std::uint32_t>(begin + below(draw(0, i), texts * (i + 1) / count - begin)));
  }
  return sample;
}

void CommonShingles::vote(Shingler& shingler, std::string_view text, Array<std::uint64_t>& votes) {
  if (text.size() <= 2 * voting_bytes) return votes.append(shingler.set(text));
  Array<char> ends{std::span<const char>(text.substr(0, voting_bytes))};
  ends.push_back('-');  // Two spaces must not meet.
  ends.append(text.substr(text.size() - voting_bytes));
  votes.append(shingler.set(view_of(ends)));
}

CommonShingles CommonShingles::of_votes(Array<std::uint64_t> votes, std::size_t voters) {
  radix_sort(votes, std::identity());
  const std::size_t enough = std::max(fewest_votes, voters / 3);
  Array<std::uint64_t> common;
  for (std::size_t begin = 0, end = 0; begin < votes.size(); begin = end) {
    while (end < votes.size() && votes[end] == votes[begin]) ++end;
    if (end - begin >= enough) common.push_back(votes[begin]);
  }
  if (common.empty()) return {};
  Array<std::uint64_t> bitmap(std::bit_ceil(common.size()), 0);
  for (const std::uint64_t hash : common) bitmap[hash >> 6 & (bitmap.size() - 1)] |= std::uint64_t{1} << (hash & 63);
  return {Buffer(std::move(bitmap))};
}

std::size_t Sketch::size_for(std::uint32_t shingles, double threshold) {
  constexpr double bits_per_difference = 5;
  const double bits = bits_per_difference * 2 * differing_share(threshold) * shingles;
  return std::bit_ceil(static_cast<std::size_t>(bits / 64) + 1);
}

bool Sketch::may_be_similar(const Sketch& other, double threshold) const {
  const Sketch& smaller = shingles <= other.shingles ? *this : other;
  const Sketch& larger = shingles <= other.shingles ? other : *this;
  const double allowed = differing_share(threshold) * (static_cast<double>(shingles) + other.shingles) + 0.001;
  if (larger.shingles - smaller.shingles > allowed) return false;
  const double distance = folded_distance(smaller.words, larger.words);
  if (distance > allowed) return false;
  // Differences that fall in one bin cancel out. This bounds the mean of what is left, plus 3.7 standard deviations.
  const double bits = 64.0 * static_cast<double>(smaller.words.size());
  return distance <= allowed * (1 + 3.7 * std::sqrt(2 / bits)) / (1 + allowed / bits) + 1;
}

Fingerprinter::Fingerprinter(const Similarity& similarity, CommonShingles common)
    : threshold_(similarity.threshold.value()),
      common_(std::move(common)),
      shingler_(similarity.shingling),
      signature_(bins),
      empty_bins_(bins),
      multipliers_(bins),
      fillings_(bins) {
  for (const auto& [width, floor] : band_widths) {
    if (floor <= threshold_) tiers_.push_back({width, floor});
  }
  const std::uint32_t narrowest = threshold_ >= least_banded_threshold ? 1 : 0;
  tiers_.push_back({tiers_.empty() ? narrowest : tiers_.front().width, threshold_});
}

Fingerprint Fingerprinter::operator()(std::string_view text) {
  const std::span<const std::uint64_t> shingles = shingler_.set(text);
  if (shingles.empty()) return {};
  const std::span<const std::uint64_t> rare = rare_among(shingles);
  const ShingleCounts counts{static_cast<std::uint32_t>(shingles.size()), static_cast<std::uint32_t>(rare.size())};

  sketch_.clear();
  sketch_.resize(Sketch::size_for(counts.all, threshold_), 0);
  std::uint64_t* __restrict words = sketch_.data();
  const std::size_t mask = sketch_.size() - 1;
  for (const std::uint64_t hash : shingles) words[hash >> 38 & mask] ^= std::uint64_t{1} << (hash >> 32 & 63);

  band_keys_.clear();
  add_band_keys(shingles, rare);
  return {counts, {sketch_, counts.all}, band_keys_};
}

std::span<const std::uint64_t> Fingerprinter::rare_among(std::span<const std::uint64_t> shingles) {
  const auto bitmap = common_.bitmap.as<std::uint64_t>();
  if (bitmap.empty()) return shingles;
  rare_.resize(shingles.size());
  std::uint64_t* __restrict rare = rare_.data();
  std::size_t count = 0;
  for (const std::uint64_t hash : shingles) {
    rare[count] = hash;
    count += ~bitmap[hash >> 6 & (bitmap.size() - 1)] >> (hash & 63) & 1;
  }
  return {rare, count};
}

// If two sets are similar, and the lesser of their shares of rare shingles is r, then the similarity of their rare
// shingles alone is at least (r - d) / (r + d), where d is differing_share().
std::size_t Fingerprinter::tier_for(double rare_share) const {
  const double differing = differing_share(threshold_);
  const double least = rare_share > differing ? (rare_share - differing) / (rare_share + differing) : 0;
  std::size_t tier = 0;
  while (tier + 1 < tiers_.size() && tiers_[tier].floor > least) ++tier;
  return tier;
}

// A pair meets in the tier of the text with the lesser share of rare shingles. So a text is at home in its own tier,
// and a guest in each narrower one that a text similar to it could have.
void Fingerprinter::add_band_keys(std::span<const std::uint64_t> shingles, std::span<const std::uint64_t> rare) {
  const std::size_t whole = tiers_.size() - 1;
  std::size_t home = whole;
  std::size_t last = whole;
  if (!common_.bitmap.empty()) {
    const double share = static_cast<double>(rare.size()) / static_cast<double>(shingles.size());
    home = tier_for(share);
    last = tier_for(std::min((share - (1 - threshold_)) / threshold_, share * threshold_) - slack);
    // This bound holds for the rare shingles whatever the other text is, and may save bands.
    const double least = rare.empty() ? 0 : threshold_ - (1 - threshold_) * (1 - share) / share;
    std::array<std::size_t, std::size(band_widths)> bands{};
    std::size_t values = 0;
    for (std::size_t tier = home; tier <= last && tier < whole; ++tier) {
      bands[tier] = bands_for(tiers_[tier].width, std::max(tiers_[tier].floor, least));
      values = std::max(values, bands[tier] * tiers_[tier].width);
    }
    if (values > 0) sign(rare, values);
    for (std::size_t tier = home; tier <= last && tier < whole; ++tier) cut_bands(tier, bands[tier], tier != home);
  }
  if (last != whole) return;
  const std::size_t bands = bands_for(tiers_[whole].width, threshold_);
  sign(shingles, bands * tiers_[whole].width);
  cut_bands(whole, bands, home != whole);
}

// One hash sorts the shingles into bins, and each bin keeps its least. A bin that stays empty takes the least of all
// shingles under a hash of its own. Either way, two sets agree in a bin with a chance equal to their similarity.
void Fingerprinter::sign(std::span<const std::uint64_t> shingles, std::size_t values) {
  CLEAVE_ASSERT(values <= bins);
  std::uint32_t* __restrict signature = signature_.data();
  std::fill_n(signature, bins, UINT32_MAX);
  for (const std::uint64_t hash : shingles) {
    std::uint32_t& least = signature[hash >> (64 - bin_bits)];
    least = std::min(least, static_cast<std::uint32_t>(hash));
  }
  std::size_t empty = 0;
  for (std::uint32_t bin = 0; bin < values; ++bin) {
    empty_bins_[empty] = bin;
    multipliers_[empty] = bin_multipliers[bin];
    empty += signature[bin] == UINT32_MAX ? 1 : 0;
  }
  least_products(shingles, {multipliers_.data(), empty}, fillings_.data());
  for (std::size_t i = 0; i < empty; ++i) signature[empty_bins_[i]] = fillings_[i];
}

void Fingerprinter::cut_bands(std::size_t tier, std::size_t bands, bool as_guest) {
  const std::uint32_t width = tiers_[tier].width;
  std::uint64_t* keys = band_keys_.extend(bands);
  for (std::size_t band = 0; band < bands; ++band) {
    std::uint64_t key = (tier * bins + band) << 32;
    for (std::size_t i = 0; i < width; ++i)
      key = std::rotl((key ^ signature_[band * width + i]) * 0x9E3779B97F4A7C15, 32);
    keys[band] = (mix(key) & ~std::uint64_t{1}) | (as_guest ? 1 : 0);
  }
}

}  // namespace cleave::core
