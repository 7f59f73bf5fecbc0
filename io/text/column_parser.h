#pragma once

#include "io/text/few_texts.h"
#include "io/text/records.h"

namespace cleave::core {

struct ShortCells;

/// Turns the cells of one column of a chunk into values, and gathers evidence of the column's type. When a cell
/// changes the type, the cells are parsed again from their text: a value is never cast.
class ColumnParser {
 public:
  enum class Outcome : std::uint8_t { parsed, start_again, misfit };

  ColumnParser(CellRules rules, Evidence known, std::size_t rows);

  /// Parses the rows from `first` on. A cell without data is null. Cells lie in padded memory and outlive the values.
  /// After `start_again`, all rows must be given again. `misfit` means that misfit_row() does not fit `--type`.
  Outcome parse(std::span<const std::string_view> cells, std::size_t first);
  /// A shortcut past the cells' texts, for a column of short numbers and empty cells, which are null. If it returns
  /// false, the rows must go to parse().
  bool parse_short(const ShortCells& cells, std::size_t first);
  /// Whether that is worth a try.
  bool expects_short_numbers() const;
  /// Likewise for the next rows of a column of labels; see FewTexts::add_spellings().
  bool parse_spellings(std::span<const std::string_view> spellings,
                       const std::function<std::string_view(std::size_t)>& cell_at);
  bool expects_few_spellings() const { return has_few_texts_ && has_few_spellings_; }

  const Evidence& evidence() const { return evidence_; }
  const DataType& type() const { return reading_.type; }
  /// These two are for when all rows have been parsed.
  Buffer encoded(bool for_one_pass) const;
  std::optional<std::pair<std::size_t, std::string_view>> first_text_not_in_utf8() const;
  std::size_t misfit_row() const { return row_; }

 private:
  template <class Quick>
  Outcome parse_with(std::span<const std::string_view> cells, std::size_t first, Quick quick);
  template <class Short, class Quick>
  Outcome parse_numbers(std::span<const std::string_view> cells, std::size_t first, Short parse_many, Quick quick);
  Outcome parse_texts(std::span<const std::string_view> cells, std::size_t first);
  Outcome parse_integers(std::span<const std::string_view> cells, std::size_t first);
  Outcome parse_floats(std::span<const std::string_view> cells, std::size_t first);
  Outcome parse_times(std::span<const std::string_view> cells, std::size_t first);
  Outcome parse_slowly(std::string_view text, std::size_t row);
  bool store(const Cell& cell, std::string_view text, std::size_t row);
  void reset_values();
  char decimal_mark() const;

  CellRules rules_;
  Evidence evidence_;
  Reading reading_;
  std::size_t rows_;
  std::size_t row_ = 0;
  bool has_short_numbers_ = true;
  int shortcuts_missed_ = 0;
  Values values_;
  /// While a column of texts has few, they are here and not among the values. Once they are too many, the rows so far
  /// still point into it.
  std::unique_ptr<FewTexts> few_texts_;
  bool has_few_texts_ = false;
  bool has_few_spellings_ = true;
  /// The bytes of decimals and UUIDs.
  Array<char> wide_values_;
};

/// Gives the cells of column `read` (an index into the reads) for the rows from `first` on.
using CellSource = std::function<void(std::size_t read, std::size_t first, std::span<std::string_view> cells)>;
/// The same cells as they stand in the text, which a reader may have at less cost. Only an empty cell counts as null.
struct SpellingSource {
  CellSource whole;
  std::function<void(std::size_t read, std::size_t first, ShortCells& cells)> as_short_cells;
};

/// Parses and encodes columns, a few rows at a time so that their text stays in the cache. It leaves their evidence,
/// or a fault, in the records' report.
Block parse_columns(Records& records, const Table& table, const TableFile& file, std::span<const ColumnRead> reads,
                    const CellSource& source, const SpellingSource& spellings = {});

/// Parses cells that come from no text file, by the rules for those that do. Throws if one does not fit `--type`.
Buffer parse_cells(const Table& table, const TableFile& file, const ColumnRead& read, Array<std::string_view> cells,
                   Evidence& evidence);

/// Makes the cells that `--null` names null.
void apply_null_texts(std::span<std::string_view> cells, std::span<const std::string> nulls);

std::string misfit_problem(const Table& table, std::uint32_t column, std::string_view cell);

}  // namespace cleave::core
