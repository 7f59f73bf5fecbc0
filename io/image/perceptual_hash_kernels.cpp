// The usual hash keeps the sign of each low frequency. Where many of those are near zero, as in a symmetric or a smooth
// image, their signs are noise. So the frequencies are first turned by a fixed random rotation, which makes every bit
// depend on all of them. The share of bits in which two hashes differ then estimates the angle between the spectra.

#include "base/random.h"
#include "io/image/perceptual_hash.h"

namespace cleave::core {
namespace {

constexpr std::size_t side = Thumbnail::side;
constexpr std::size_t frequencies = 16;
using Spectrum = std::array<std::int64_t, frequencies * frequencies>;

/// 4096 cos(i pi / 128), rounded.
constexpr std::array<std::int16_t, side + 1> quarter_wave{
    4096, 4095, 4091, 4085, 4076, 4065, 4052, 4036, 4017, 3996, 3973, 3948, 3920, 3889, 3857, 3822, 3784,
    3745, 3703, 3659, 3612, 3564, 3513, 3461, 3406, 3349, 3290, 3229, 3166, 3102, 3035, 2967, 2896, 2824,
    2751, 2675, 2598, 2520, 2440, 2359, 2276, 2191, 2106, 2019, 1931, 1842, 1751, 1660, 1567, 1474, 1380,
    1285, 1189, 1092, 995,  897,  799,  700,  601,  501,  401,  301,  201,  101,  0};

constexpr std::int16_t cosine(std::size_t angle) {
  const std::size_t folded = std::min(angle % (4 * side), 4 * side - angle % (4 * side));
  return folded <= side ? quarter_wave[folded] : static_cast<std::int16_t>(-quarter_wave[2 * side - folded]);
}

/// The basis of the DCT-II. The constant wave has the energy of the others.
constexpr auto waves = [] {
  std::array<std::array<std::int16_t, side>, frequencies> all{};
  for (std::size_t frequency = 0; frequency < frequencies; ++frequency) {
    for (std::size_t at = 0; at < side; ++at)
      all[frequency][at] = cosine(frequency == 0 ? side / 2 : (2 * at + 1) * frequency);
  }
  return all;
}();

/// In photos, amplitude falls with frequency. Weighing by 16 times the frequency gives detail its say, without which
/// any two landscapes would be alike.
constexpr auto weights = [] {
  Spectrum all{};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::size_t down = i / frequencies;
    const std::size_t across = i % frequencies;
    std::size_t root = 0;
    while ((root + 1) * (root + 1) <= 256 * (down * down + across * across)) ++root;
    all[i] = static_cast<std::int64_t>(root);
  }
  return all;
}();

/// A wave with the amplitude of one level of 255 has this coefficient.
constexpr std::int64_t one_level = 1024;

Spectrum low_frequencies(const Thumbnail::Levels& levels) {
  std::array<std::array<std::int32_t, side>, frequencies> across{};
  for (std::size_t y = 0; y < side; ++y) {
    for (std::size_t frequency = 0; frequency < frequencies; ++frequency) {
      std::int32_t sum = 0;
      for (std::size_t x = 0; x < side; ++x) sum += levels[y * side + x] * waves[frequency][x];
      across[frequency][y] = sum;
    }
  }
  Spectrum spectrum{};
  for (std::size_t i = 1; i < spectrum.size(); ++i) {
    std::int64_t sum = 0;
    for (std::size_t y = 0; y < side; ++y) sum += std::int64_t{across[i % frequencies][y]} * waves[i / frequencies][y];
    spectrum[i] = sum / (std::int64_t{1} << 28);
  }
  return spectrum;
}

/// Its waves have a standard deviation of less than one level.
bool is_flat(const Spectrum& spectrum) {
  std::int64_t energy = 0;
  for (const std::int64_t coefficient : spectrum) energy += coefficient * coefficient;
  return energy < 4 * one_level * one_level;
}

/// Random signs, and then a Walsh-Hadamard transform.
void rotate(Spectrum& values, std::uint64_t key) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (draw(key, i) % 2 == 1) values[i] = -values[i];
  }
  for (std::size_t half = 1; half < values.size(); half *= 2) {
    for (std::size_t first = 0; first < values.size(); first += 2 * half) {
      for (std::size_t i = first; i < first + half; ++i) {
        const std::int64_t other = values[i + half];
        values[i + half] = values[i] - other;
        values[i] += other;
      }
    }
  }
}

}  // namespace

std::optional<PerceptualHash> perceptual_hash(const Thumbnail::Levels& levels) {
  Spectrum spectrum = low_frequencies(levels);
  if (is_flat(spectrum)) return std::nullopt;
  for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] *= weights[i];
  rotate(spectrum, 1);
  rotate(spectrum, 2);
  PerceptualHash hash{};
  for (std::size_t bit = 0; bit < spectrum.size(); ++bit)
    hash[bit / 64] |= std::uint64_t{spectrum[bit] > 0} << bit % 64;
  return hash;
}

}  // namespace cleave::core
