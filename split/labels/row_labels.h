#pragma once

#include <string>
#include <vector>

#include "split/keys/keys.h"
#include "split/labels/label_table.h"

namespace cleave::core {

/// The labels of all rows, in the process that drives the job.
struct RowLabels {
  /// Reads one column of lists, one of texts with a `separator`, or columns of 0 and 1. Throws if a cell spells no
  /// labels, or if the table is past the limits of balance_labels().
  static RowLabels read(Job& job, const KeyFrame& columns, const std::string& separator);

  LabelTable table;
  std::vector<std::string> names;
};

}  // namespace cleave::core
