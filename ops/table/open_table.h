#pragma once

// The first of three values, each made from the one before: an OpenTable, a KeyedTable, and RowsToWrite.

#include "io/table/scan.h"
#include "ops/table/input_options.h"
#include "split/row_stream.h"

namespace cleave::core {

/// A table within a job, with one face for frames and for files. Of files, only the heads have been read.
struct OpenTable {
  /// `frame` is a frame's place among those of the job.
  static OpenTable of(Job& job, const TableRef& table, std::size_t frame = 0);
  /// Table `index` of those that the job was started on.
  static OpenTable of(Job& job, std::span<const TableRef> tables, std::size_t index);

  std::vector<std::string> names() const;
  /// The columns that were asked for, or all.
  std::vector<std::uint32_t>& selected() { return rows.table ? rows.table->selected : rows.columns; }
  /// The files that output must never replace.
  std::vector<std::string> paths() const;

  RowSource rows;
};

/// The selected columns as a frame of the job. Files are loaded, and must be UTF-8 if their text is `shown`.
FrameInfo load_table(Job& job, OpenTable table, Keep keep, bool shown = true);
/// Likewise, but a frame's chunks are always in a new set, which the caller may free.
FrameInfo load_copy(Job& job, OpenTable table, Keep keep, bool shown = true);
/// Likewise for files, whose table is left with one piece for each chunk.
FrameInfo load_files(Job& job, Table& files, Keep keep, bool shown = true);

/// Runs `body` as a job whose frames are those among the tables, in their order.
void run_on_tables(const Context& context, std::string_view command, std::span<const TableRef> tables,
                   const std::function<void(Job&)>& body);
std::vector<OpenTable> open_tables(Job& job, std::span<const TableRef> tables);
std::vector<std::string> paths_of(std::span<const OpenTable> tables);

}  // namespace cleave::core
