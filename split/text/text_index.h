#pragma once

// Some texts, such as a benchmark's, held whole so that any number of others can stream past them.

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/key_table.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// Thread-safe. It refers to the distinct normalised texts that it was made from, none of which is empty.
class TextIndex {
 public:
  /// Belongs to one thread.
  class Matcher {
   public:
    virtual ~Matcher() = default;
    /// Whether a normalised text, in padded memory, matches any in the index. A match is checked exactly.
    virtual bool matches(std::string_view text) = 0;
  };

  static std::unique_ptr<TextIndex> of_similar(const KeyTable& texts, const Similarity& similarity);
  static std::unique_ptr<TextIndex> of_overlap(const KeyTable& texts, std::uint32_t words);

  virtual ~TextIndex() = default;
  virtual std::unique_ptr<Matcher> matcher() const = 0;
  virtual std::uint64_t memory() const = 0;
};

}  // namespace cleave::core
