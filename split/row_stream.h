#pragma once

#include "base/message.h"
#include "frame/bundles.h"
#include "io/table/table.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/job.h"
#include "split/assignment.h"
#include "split/plan.h"
#include "split/repetition.h"
#include "split/tickets.h"

namespace cleave::core {

/// Whole rows, chunk by chunk: the columns of a frame, or the columns or records of a scanned table.
struct RowSource {
  /// For a table, its keys: they give the layout and the homes.
  FrameInfo frame{};
  /// The frame's columns that are wanted.
  std::vector<std::uint32_t> columns{};
  std::optional<Table> table{};
  /// The table's columns; without any, its records are read.
  std::vector<ColumnRead> reads{};
  /// Every record is to end in LF.
  bool plain_line_ends = false;
  /// Columns of the table that are not decoded. Their sections come first, and no rows can be taken from them.
  std::vector<std::uint32_t> stored_columns{};

  static RowSource of_frame(FrameInfo frame);
  /// The nodes that can read the rows.
  std::vector<NodeId> readers(const Job& job) const { return table ? table->nodes : job.nodes(); }
  bool has_records() const { return table && reads.empty() && stored_columns.empty(); }
  std::vector<Need> needs(std::size_t chunk) const { return frame.needs(chunk, columns); }
  Block read(const Work& work, std::size_t chunk, Block inputs) const;
  CLEAVE_SERIALIZABLE;
};

/// Rows that were sent to segments by their shuffled places.
struct Segments {
  Exchange fragments;
  std::vector<NodeId> homes;
  TicketForm tickets{};
  Bundling bundling{};
};

/// The rows of one pass with their buckets, in the order in which they are to land: by chunk, or by segment.
struct RowStream {
  struct Batch {
    Block rows;
    Array<std::uint32_t> buckets;
    /// Which of the rows belongs to each of the buckets; empty where they are in order.
    Array<std::uint32_t> order{};
  };

  /// Shuffles the rows first if the pass says so.
  static RowStream open(Job& job, const RowSource& source, const Plan& plan, std::size_t pass);
  /// Frees what the shuffle holds.
  void close(Job& job) const;

  /// Where each item is best read.
  const std::vector<NodeId>& homes() const { return segments ? segments->homes : source.frame.homes; }
  std::vector<Need> needs(std::size_t item) const;
  Batch read(const Work& work, std::size_t item, Block inputs) const;
  /// The bucket of all of an item's rows, where that is known without looking at them.
  std::optional<std::uint32_t> sole_bucket(std::size_t item) const {
    return segments || repetition ? std::nullopt : assignment.sole_bucket(item);
  }

  RowSource source{};
  Assignment assignment{};
  std::optional<Segments> segments{};
  /// What each bucket's rows gain: the text of a new column, or what is spliced into a record.
  std::vector<std::string> tags{};
  std::optional<Repetition> repetition{};

  CLEAVE_SERIALIZABLE;
};

/// Groups rows by where `target_of_bucket` sends them, among `targets` places. Rows that go nowhere are left out.
Grouping route(Array<std::uint32_t> buckets, std::span<const std::uint32_t> target_of_bucket, std::uint32_t targets,
               std::span<const std::uint32_t> order = {});

}  // namespace cleave::core
