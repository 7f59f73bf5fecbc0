#pragma once

#include "split/assignment.h"
#include "split/keys/keys.h"
#include "split/plan.h"
#include "split/split_spec.h"

namespace cleave::core {

/// Takes the rows of `--holdout` out of the keys that an assigner sees, and puts them back into what it draws.
class Holdout {
 public:
  Holdout(Job& job, const Keys& keys, const SplitSpec& spec);

  /// The keys of the other rows.
  const Keys& others() const { return others_; }
  /// A pass over all rows, whose last cell has those that are held out.
  Pass widen(Job& job, const Assignment& of_others) const;

 private:
  /// 1 for each row that is held out.
  FrameInfo marks_;
  /// The other rows of each chunk, even where there is none.
  Layout kept_;
  Keys others_;
};

}  // namespace cleave::core
