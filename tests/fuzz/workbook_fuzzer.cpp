// What cleave reads of a workbook's cells itself: places, number formats, numbers, times and escapes.

#include "base/text.h"
#include "io/formats/xlsx/cell_text.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cleave::core;
  const std::string_view input(data, size);
  const std::size_t bar = input.find('|');
  const std::string_view stored = input.substr(bar + 1);
  if (const auto place = CellPlace::named(stored)) {
    const CellPlace again = CellPlace::named(place->name()).value();
    if (again.row != place->row || again.column != place->column) std::abort();
  }

  const NumberFormat format = NumberFormat::of_code(input.substr(0, bar));
  Array<char> text(0);
  append_iso_cell(stored, format, text);
  append_number_cell(stored, {format, size % 2 == 0, size % 3 == 0}, text);

  // A plain number keeps its value.
  text.clear();
  if (append_number_cell(stored, {}, text)) {
    const double before = std::strtod(std::string(stored).c_str(), nullptr);
    const double after = std::strtod(std::string(view_of(text)).c_str(), nullptr);
    if (before < after || before > after) std::abort();
  }

  text.clear();
  append_unescaped_cell(stored, text);
  if (is_utf8(stored) && !is_utf8(view_of(text))) std::abort();
  if (stored.find("_x") == std::string_view::npos && view_of(text) != stored) std::abort();
  return 0;
}
