#include "io/formats/xlsx/table_area.h"

#include "io/text/cell.h"

namespace cleave::core {
namespace {

constexpr std::size_t top_rows_judged = 1000;
constexpr std::size_t most_titles = 50;

struct RowShape {
  std::uint32_t number = 0;
  std::size_t cells = 0;
  std::uint32_t first_column = 0;
  bool starts_with_text = false;
  bool is_all_text = false;
};

std::vector<RowShape> top_rows(const Sheet& sheet) {
  std::vector<RowShape> shapes;
  RowCursor cursor(sheet);
  for (const SheetRow* row = cursor.next(); row != nullptr && shapes.size() < top_rows_judged; row = cursor.next()) {
    shapes.push_back({row->number, row->cells.size(), row->cells.front().column, row->cells.front().is_text,
                      std::ranges::all_of(row->cells, &SheetCell::is_text)});
  }
  return shapes;
}

/// The number of cells that a well-filled row has. A few rows may have more, with remarks beside the table.
std::size_t usual_cells(std::vector<RowShape> rows) {
  const auto usual = rows.begin() + std::ssize(rows) * 3 / 4;
  std::ranges::nth_element(rows, usual, {}, &RowShape::cells);
  return usual->cells;
}

bool is_merged_across(const Sheet& sheet, std::uint32_t row) {
  return std::ranges::any_of(sheet.merges, [row](const Merge& merge) {
    return merge.first.row == row && merge.last.column > merge.first.column;
  });
}

/// A header that merely lacks names must not pass for a title, or a row would take its place. So short rows at the top
/// are titles only with some further sign.
std::size_t count_title_rows(const Sheet& sheet, const std::vector<RowShape>& rows) {
  const std::size_t usual = usual_cells(rows);
  const auto is_short = [&](std::size_t at) {
    const RowShape& row = rows[at];
    return row.cells < usual &&
           (row.cells <= std::max<std::size_t>(2, usual / 2) || is_merged_across(sheet, row.number));
  };
  std::size_t count = 0;
  while (count < std::min(most_titles, rows.size() - 1) && is_short(count)) ++count;
  if (count == 0 || !rows.front().starts_with_text) return 0;

  const RowShape& header = rows[count];
  const RowShape& last_title = rows[count - 1];
  const auto titles = std::span(rows).first(count);
  const bool are_lone_texts =
      std::ranges::all_of(titles, [](const RowShape& row) { return row.cells == 1 && row.is_all_text; });
  const bool is_set_apart = last_title.number + 1 < header.number;
  const bool is_merged = is_merged_across(sheet, last_title.number);
  const bool has_others_below = count + 1 < rows.size() && !rows[count + 1].is_all_text;
  if (!header.is_all_text) {
    // Such as `country, 2020, 2021`, or a table without a header.
    return are_lone_texts && (is_set_apart || is_merged || usual > 2) ? count : 0;
  }
  const bool starts_above_header = last_title.first_column <= header.first_column;
  return is_set_apart || is_merged || (are_lone_texts && usual > 2) || (has_others_below && starts_above_header) ? count
                                                                                                                 : 0;
}

void judge_columns(const Sheet& sheet, TableArea& area) {
  const auto is_all_text = [&](std::uint32_t column) {
    return sheet.columns[column].others_than_text_end <= area.first_row + 1;
  };
  RowCursor cursor(sheet);
  const SheetRow* row = cursor.next();
  while (row != nullptr && row->number < area.first_row) row = cursor.next();
  if (row == nullptr) return;
  area.has_header = std::ranges::all_of(row->cells, &SheetCell::is_text) &&
                    !std::ranges::all_of(row->cells, is_all_text, &SheetCell::column);

  std::vector<Evidence> evidence(sheet.columns.size());
  for (std::size_t judged = 0; judged < top_rows_judged && (row = cursor.next()) != nullptr; ++judged) {
    for (const SheetCell& cell : row->cells) {
      if (is_all_text(cell.column)) evidence[cell.column].add(Cell::of(cell.text, {}).evidence);
    }
  }
  for (std::uint32_t place = 0; place < area.columns.size(); ++place) {
    if (evidence[area.columns[place]].has(Evidence::integer | Evidence::fraction | Evidence::boolean))
      area.seeming_numbers.push_back(place);
  }
}

}  // namespace

TableArea TableArea::of(const Sheet& sheet, std::optional<std::uint64_t> skip) {
  TableArea area;
  if (skip) {
    area.first_row = static_cast<std::uint32_t>(std::min<std::uint64_t>(*skip, most_sheet_rows));
  } else if (const std::vector<RowShape> rows = top_rows(sheet); !rows.empty()) {
    area.titles = static_cast<std::uint32_t>(count_title_rows(sheet, rows));
    area.first_row = rows[area.titles].number;
  }
  for (std::uint32_t column = 0; column < sheet.columns.size(); ++column) {
    if (sheet.columns[column].values_end > area.first_row) area.columns.push_back(column);
  }
  judge_columns(sheet, area);
  return area;
}

}  // namespace cleave::core
