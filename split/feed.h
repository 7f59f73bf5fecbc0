#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/message.h"
#include "io/table/table.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/job.h"
#include "split/assignment.h"
#include "split/plan.h"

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

  static RowSource of_frame(FrameInfo frame);
  bool has_records() const { return table && reads.empty(); }
  std::vector<Need> needs(std::size_t chunk) const { return frame.needs(chunk, columns); }
  Block read(const Work& work, std::size_t chunk, Block inputs) const;
  CLEAVE_SERIALIZABLE;
};

/// Rows that were sent to buckets by their shuffled places.
struct Buckets {
  Exchange fragments;
  std::vector<NodeId> homes;
  void serialize(auto& archive) { archive(fragments, homes); }
};

/// The rows of one pass with their cells, in the order in which they are to land: by chunk, or by bucket.
struct Feed {
  struct Batch {
    Block rows;
    Array<std::uint32_t> cells;
    /// Which of the rows belongs to each of the cells; empty where they are in order.
    Array<std::uint32_t> order{};
  };

  /// Shuffles the rows first if the pass says so.
  static Feed open(Job& job, const RowSource& source, const Plan& plan, std::size_t pass);
  /// Frees what the shuffle holds.
  void close(Job& job) const;

  /// Where each item is best read.
  const std::vector<NodeId>& homes() const { return buckets ? buckets->homes : source.frame.homes; }
  std::vector<Need> needs(std::size_t item) const;
  Batch read(const Work& work, std::size_t item, Block inputs) const;
  /// The cell of all of an item's rows, where that is known without looking at them.
  std::optional<std::uint32_t> sole_cell(std::size_t item) const {
    return buckets ? std::nullopt : assignment.sole_cell(item);
  }

  RowSource source{};
  Assignment assignment{};
  std::optional<Buckets> buckets{};
  /// What each cell's rows gain: the text of a new column, or what is spliced into a record.
  std::vector<std::string> tags{};

  CLEAVE_SERIALIZABLE;
};

/// Groups rows by where `target_of_cell` sends them, among `targets` places. Rows that go nowhere are left out.
Grouping route(Array<std::uint32_t> cells, std::span<const std::uint32_t> target_of_cell, std::uint32_t targets);

}  // namespace cleave::core
