#pragma once

#include "io/formats/xlsx/cell_text.h"
#include "io/formats/xlsx/package.h"

namespace cleave::core {

struct SheetEntry {
  std::string name;
  std::string part;
  bool is_hidden = false;
};

/// What all sheets of a workbook share.
struct Workbook {
  /// Nothing if the package is another kind of file. Throws for a spreadsheet of a kind that cleave does not read.
  static std::optional<Workbook> read(Package& package, const std::shared_ptr<Budget>& budget);

  std::string_view shared_string(std::size_t index) const;

  /// Those that have cells, and not a chart.
  std::vector<SheetEntry> sheets{};
  bool counts_from_1904 = false;
  /// Its writer asks Excel to compute all formulas, so their stored values may be mere stand-ins.
  bool awaits_computing = false;
  /// For each style that a cell can have.
  std::vector<NumberFormat> formats{};
  /// The shared strings end to end, and where each ends.
  Buffer strings{};
  Array<std::uint64_t> string_ends{};
};

/// Gathers the text of a shared or an inline string from its runs, and leaves out its pronunciation.
class RichText {
 public:
  void start(std::string_view element);
  void text(std::string_view piece);
  /// Appends a run to `out` when it ends.
  void end(std::string_view element, Array<char>& out);

 private:
  bool is_in_run_ = false;
  bool is_phonetic_ = false;
  Array<char> run_;
};

}  // namespace cleave::core
