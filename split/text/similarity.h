#pragma once

// What makes two texts or two images alike. Parsing throws usage errors.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/random.h"

namespace cleave::core {

/// A shingle is so many characters or words in a row.
struct Shingling {
  /// Reads `chars=5` or `words=3`.
  static Shingling parse(std::string_view text);
  std::string text() const;

  bool of_words = false;
  std::uint32_t length = 5;

  bool operator==(const Shingling&) const = default;
};

/// The sizes of the intersection and of the union of two sets.
struct Jaccard {
  static Jaccard of_sizes(std::uint64_t a, std::uint64_t b, std::uint64_t shared) { return {shared, a + b - shared}; }

  std::uint64_t shared = 0;
  std::uint64_t total = 1;

  double value() const { return static_cast<double>(shared) / static_cast<double>(total); }
  bool reaches(const Jaccard& least) const { return Wide{shared} * least.total >= Wide{least.shared} * total; }
  bool operator==(const Jaccard&) const = default;
};

/// Two texts are similar if the Jaccard similarity of their sets of shingles reaches the threshold.
struct Similarity {
  Jaccard threshold{4, 5};
  Shingling shingling{};
  /// Two images are similar if this share of the bits of their hashes is equal. It has a default of its own.
  Jaccard image_threshold{17, 20};
  /// An image that cannot be decoded is compared by its bytes, and is no error.
  bool allows_bad_images = false;

  bool operator==(const Similarity& other) const {
    return threshold == other.threshold && shingling == other.shingling;
  }
};

/// The argument of `--similar`.
struct SimilarColumn {
  /// Reads `COL` or `COL=0.9`.
  static SimilarColumn parse(std::string_view text);

  std::string column{};
  Similarity similarity{};

  bool operator==(const SimilarColumn&) const = default;
};

/// The argument of `--overlap`.
struct OverlapColumn {
  /// Reads `COL` or `COL=8`.
  static OverlapColumn parse(std::string_view text);

  std::string column{};
  std::uint32_t words = 13;
};

}  // namespace cleave::core
