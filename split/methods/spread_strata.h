#pragma once

#include "split/keys/class_exchange.h"
#include "split/keys/spread_classes.h"
#include "split/methods/quotas.h"

namespace cleave::core {

/// Gives every row the part that Quotas would, where the strata are too many for one process. The driver holds only how
/// many of each size there are.
class SpreadStrata {
 public:
  SpreadStrata(Job& job, const SpreadClasses& strata);

  Assignment assign(Job& job, const std::vector<std::uint64_t>& parts, std::uint64_t seed) const;

  /// The strata of one size in one chunk of their sizes: their class, and the first one's place among its members.
  struct Cohort {
    std::uint32_t size_class;
    std::uint32_t place;
  };

 private:
  SpreadClasses strata_;
  ClassExchange rows_;
  Slots slots_;
  /// For each chunk, in the order in which their sizes first come.
  std::vector<std::vector<Cohort>> cohorts_;
};

}  // namespace cleave::core
