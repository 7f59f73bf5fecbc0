#pragma once

#include "io/formats/xlsx/workbook.h"

namespace cleave::core {

/// A cell that has a value.
struct SheetCell {
  std::uint32_t column = 0;
  /// Otherwise it is a number, a time or a boolean.
  bool is_text = false;
  std::string_view text{};
};

struct SheetRow {
  std::uint32_t number = 0;
  /// Ascending. There is at least one.
  std::vector<SheetCell> cells{};
};

/// The corners of merged cells.
struct Merge {
  CellPlace first;
  CellPlace last;
};

/// The values of a sheet. Where its table lies is known only at its end, so its rows wait in the job's spill.
struct Sheet {
  /// Failures name the file and the sheet.
  static Sheet read(const Work& work, Package& package, const Workbook& book, const SheetEntry& entry);
  /// Reads only as far as the first value.
  static bool has_values(Package& package, const Workbook& book, const SheetEntry& entry);

  /// Each is one more than the number of the column's last such row, or else 0.
  struct Column {
    std::uint32_t values_end = 0;
    std::uint32_t others_than_text_end = 0;
  };

  std::shared_ptr<Spill> spill{};
  /// The offset and the size of each block of whole rows.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> blocks{};
  std::vector<Column> columns{};
  std::uint64_t text_bytes = 0;
  std::vector<Merge> merges{};
  /// About cells that were read as null, each with the number of the first such row.
  std::vector<std::pair<std::uint32_t, std::string>> warnings{};
};

/// Gives a sheet's rows in order. Each row of merged cells has their value, in their first column.
class RowCursor {
 public:
  /// The sheet must outlive it.
  explicit RowCursor(const Sheet& sheet) : sheet_(sheet) {}

  /// Null at the end. The row lasts until the next call.
  const SheetRow* next();

 private:
  struct MergedValue {
    std::uint32_t last_row = 0;
    bool is_text = false;
    std::string text{};
  };

  void fill_merged_cells();

  const Sheet& sheet_;
  std::size_t next_block_ = 0;
  Array<char> block_;
  std::size_t offset_ = 0;
  SheetRow row_;
  std::size_t next_merge_ = 0;
  /// By their columns.
  std::map<std::uint32_t, MergedValue> open_merges_;
};

/// Throws if a workbook's table has grown to far more text than a real one of its size has.
void check_table_size(const std::string& name, std::uint64_t file_size, std::uint64_t text_size);

}  // namespace cleave::core
