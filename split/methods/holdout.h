#pragma once

#include "split/assignment.h"
#include "split/keys/row_subset.h"
#include "split/plan.h"
#include "split/split_spec.h"

namespace cleave::core {

/// Hides the rows that are held out from the method, and then gives them a bucket of their own.
class Holdout {
 public:
  Holdout(Job& job, const Keys& keys, const SplitSpec& spec);

  /// The keys of the other rows.
  const Keys& others() const { return others_; }
  /// One more column of the other rows, given that of all.
  KeyFrame narrow(Job& job, const KeyFrame& column) const { return rest_.narrow(job, column); }
  /// A pass over all rows, whose last bucket has those that are held out.
  Pass widen(Job& job, const Assignment& of_others) const;

 private:
  /// Its column has 1 for each row that is held out.
  RowSubset rest_;
  Keys others_;
};

}  // namespace cleave::core
