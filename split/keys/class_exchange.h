#pragma once

#include "mrtask/runtime/exchange.h"
#include "split/keys/keys.h"
#include "split/keys/row_classes.h"

namespace cleave::core {

/// Brings together what the batches of rows know of each class. Of R receivers, receiver r has the classes r, r + R and
/// so on. It gets counts and not rows, so a giant class costs no more than any other.
struct ClassExchange {
  /// The rows of one batch that have this class and label.
  struct Entry {
    std::uint32_t number;
    std::uint32_t label;
    std::uint32_t rows;
  };

  /// `numbers` has each row's class. With `labels`, classes are counted by that second number. Without, the exchange
  /// keeps what it takes to answer each entry.
  static ClassExchange send(Job& job, const KeyFrame& numbers, const FrameInfo* labels);

  /// A section of entries from each batch, in the order of the rows.
  std::vector<Need> entries_for(std::size_t receiver) const { return Exchange{set, nodes_of(batches)}.needs(receiver); }
  /// The receiver of each of a batch's entries, on the batch's node.
  Array<std::uint32_t> receivers_of(const Work& work, std::size_t batch) const;
  void release(Job& job) const { job.release(set, 3); }

  std::vector<Run> batches{};
  std::vector<NodeId> receivers{};
  /// The first of three: the entries, their receivers, and `entry_of_row`.
  SetId set = 0;
  /// Each row's entry among those of its batch.
  FrameInfo entry_of_row{};
  CLEAVE_SERIALIZABLE;
};

}  // namespace cleave::core
