#pragma once

#include <string>
#include <vector>

#include "split/keys/keys.h"
#include "split/keys/row_classes.h"
#include "split/labels/settling.h"

namespace cleave::core {

/// The labels of all rows. The driver knows which there are, and the nodes which rows have them.
struct RowLabels {
  /// Reads one column of lists, one of texts with a `separator`, or columns of 0 and 1. Throws if a cell spells no
  /// labels, or if the table is past the limits of balance_labels().
  static RowLabels read(Job& job, const KeyFrame& columns, const std::string& separator);

  /// Both bring rows to the driver.
  LabelTable fetch_all(Job& job) const;
  FreeRows fetch_free(Job& job, const Settling& settling) const;
  /// The nodes count the labels of each group, given each row's.
  LabelTable fetch_groups(Job& job, const FrameInfo& group_of_row, std::size_t groups) const;

  /// From the rarest to the commonest.
  std::vector<std::string> names{};
  std::vector<std::uint64_t> totals{};
  bool has_several_in_a_row = false;
  /// For each chunk: where each row's entries end, and each entry's label, as the chunk's run numbers them.
  FrameInfo rows{};
  std::vector<Run> runs{};
  /// For each run, the place in `names` of each of its labels.
  Block numbers{};
};

}  // namespace cleave::core
