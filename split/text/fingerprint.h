#pragma once

// What stands for a text while candidates for similar pairs are sought. docs/architecture.md explains the method.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/array.h"
#include "base/buffer.h"
#include "split/text/shingler.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// The shingles that many texts have, such as those of a banner. Which they are decides only how long a search takes,
/// so a sample finds them, and a bitmap of their hashes holds them.
struct CommonShingles {
  /// The numbers of the texts that are to be the sample, ascending.
  static Array<std::uint32_t> sample_of(std::uint64_t texts);
  /// Appends the shingles that one text of the sample votes for.
  static void vote(Shingler& shingler, std::string_view text, Array<std::uint64_t>& votes);
  static CommonShingles of_votes(Array<std::uint64_t> votes, std::size_t voters);

  /// A power of two of words, or none.
  Buffer bitmap{};
};

struct ShingleCounts {
  std::uint32_t all = 0;
  /// Those that are not common.
  std::uint32_t rare = 0;

  double rare_share() const { return static_cast<double>(rare) / all; }
};

/// The parity of a set's shingles in each of some bins. What two sets share cancels out, however much it is.
struct Sketch {
  /// The words of the sketch of so many shingles.
  static std::size_t size_for(std::uint32_t shingles, double threshold);

  /// False only if the sets are not similar, but for about one in 10,000 of the pairs just at the threshold.
  bool may_be_similar(const Sketch& other, double threshold) const;

  std::span<const std::uint64_t> words;
  std::uint32_t shingles = 0;
};

/// With a chance of 99.9% or more, two similar texts have a band key in common that is no guest's key to both.
struct Fingerprint {
  static bool is_guest(std::uint64_t band_key) { return (band_key & 1) != 0; }

  ShingleCounts counts{};
  Sketch sketch{};
  /// The lowest bit is not part of the key. It says that the text is only a guest there.
  std::span<const std::uint64_t> band_keys{};
};

/// Belongs to one thread.
class Fingerprinter {
 public:
  Fingerprinter(const Similarity& similarity, CommonShingles common);

  /// Of normalised text, and valid until the next call. The empty text has no band keys.
  Fingerprint operator()(std::string_view text);

 private:
  /// MinHash bands of one width, which find the pairs whose similarity is at least `floor`.
  struct Tier {
    std::uint32_t width;
    double floor;
  };

  std::span<const std::uint64_t> rare_among(std::span<const std::uint64_t> shingles);
  std::size_t tier_for(double rare_share) const;
  void add_band_keys(std::span<const std::uint64_t> shingles, std::span<const std::uint64_t> rare);
  void sign(std::span<const std::uint64_t> shingles, std::size_t values);
  void cut_bands(std::size_t tier, std::size_t bands, bool as_guest);

  double threshold_;
  CommonShingles common_;
  Shingler shingler_;
  /// From the widest to the narrowest, for rare shingles. The last one is for all shingles.
  std::vector<Tier> tiers_;
  Array<std::uint64_t> rare_;
  Array<std::uint64_t> sketch_;
  Array<std::uint64_t> band_keys_;
  Array<std::uint32_t> signature_;
  Array<std::uint32_t> empty_bins_;
  Array<std::uint32_t> multipliers_;
  Array<std::uint32_t> fillings_;
};

}  // namespace cleave::core
