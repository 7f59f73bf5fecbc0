#pragma once

#include <cstdint>
#include <string_view>

#include "base/array.h"
#include "split/text/shingler.h"

namespace cleave::core {

/// Finds a run of words that two normalised texts share. Belongs to one thread.
class SharedWords {
 public:
  struct Run {
    /// Points into the first text.
    std::string_view text{};
    std::uint32_t words = 0;
  };

  explicit SharedWords(std::uint32_t least_words)
      : least_words_(least_words), first_({true, least_words}), second_({true, least_words}) {}

  /// The longest, or none if they share no run of `least_words`. To stay linear, it follows a run only from the first
  /// place where the second text has its first words, so with texts that repeat themselves a longer one may exist.
  Run longest(std::string_view a, std::string_view b);

 private:
  std::uint32_t least_words_;
  Shingler first_;
  Shingler second_;
  Array<std::uint32_t> ids_;
  Array<std::uint32_t> first_places_;
};

}  // namespace cleave::core
