#pragma once

// Moving a row costs about the same for each column, whatever its width. So narrow columns travel through a shuffle
// side by side, as bit fields of a column of 64-bit words: a bundle. Rows from any chunks then mix without being
// recoded, since a bundled column has the same codes in all. All functions are thread-safe.

#include <string>

#include "base/message.h"
#include "frame/chunk_format.h"

namespace cleave::core {

/// What it would take to give some chunks of a column the same codes.
struct CodeSurvey {
  /// Mostly, it needs only the chunk's header and dictionary.
  static CodeSurvey of(const Buffer& chunk);
  void add(const CodeSurvey& other);

  enum class Verdict : std::uint8_t { only_nulls, shareable, unshareable };
  Verdict verdict = Verdict::only_nulls;
  Meaning meaning = Meaning::offset;
  std::uint8_t exponent = 0;
  bool has_nulls = false;
  /// Bounds of base + code, or the sorted texts.
  std::int64_t least = 0;
  std::int64_t greatest = 0;
  std::vector<std::string> texts{};
  /// The rows of sparse chunks, less those of the others.
  std::int64_t sparse_excess = 0;

  CLEAVE_SERIALIZABLE;
};

/// Which columns share a bundle. By default, none do.
class Bundling {
 public:
  Bundling() = default;
  /// Each column's survey covers all chunks that will be packed.
  explicit Bundling(std::span<const CodeSurvey> columns);

  /// The columns that are in no bundle travel first, and then the bundles.
  Block loose(const Block& columns) const;
  /// The columns must outlive the result.
  LateColumns bundles(const Block& columns) const;

  /// `index` counts the loose columns, and then the bundles.
  bool is_bundle(std::size_t index) const { return !bundles_.empty() && index >= loose_.size(); }
  std::size_t column_of_loose(std::size_t index) const { return bundles_.empty() ? index : loose_[index]; }
  /// Takes rows from a bundle, and puts their columns in their places.
  void unpack(std::size_t index, const Buffer& bundle, std::span<const std::uint32_t> rows,
              std::span<Buffer> columns) const;
  /// The columns of all travelling chunks.
  Block unpack(Block chunks) const;

  struct Member {
    std::uint32_t column = 0;
    std::uint8_t lowest_bit = 0;
    std::uint8_t bits = 0;
    /// A chunk without rows, whose header and dictionary give the codes their meaning.
    Buffer pattern{};
  };

  CLEAVE_SERIALIZABLE;

 private:
  std::vector<std::vector<Member>> bundles_;
  std::vector<std::uint32_t> loose_;
  std::uint32_t columns_ = 0;
};

}  // namespace cleave::core
