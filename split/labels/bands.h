#pragma once

// A label's share of a part is its rows × the part's rows / all rows. A band is the counts that a search accepts for
// it.

#include <cstdint>
#include <span>
#include <vector>

namespace cleave::core {

/// One count, or two in a row.
struct Band {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
};

enum class Aim : std::uint8_t {
  nearest,     ///< The shares are rounded as little as the label's total allows.
  within_one,  ///< Each share is rounded either way.
};

/// Whether the parts are as equal as whole rows allow, as folds are. None of them should then be favoured.
bool are_equal_parts(std::span<const std::uint64_t> sizes);

/// Belongs to one thread, and refers to `sizes`.
class Bands {
 public:
  Bands(std::span<const std::uint64_t> sizes, Aim aim);

  /// The band in each part of a label with so many rows. Valid until the next call.
  std::span<const Band> of(std::uint64_t total);

 private:
  void narrow_to_equal_shares(std::uint64_t total);
  void narrow_to_largest_remainders(std::uint64_t total);

  std::span<const std::uint64_t> sizes_;
  std::uint64_t rows_;
  Aim aim_;
  std::uint64_t last_total_ = UINT64_MAX;
  std::vector<Band> bands_;
};

}  // namespace cleave::core
