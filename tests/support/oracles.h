#pragma once

// Checks of fast code against the plain code that defines it. The tests and the fuzzers share them.

#include <algorithm>
#include <bit>

#include "io/text/cell.h"
#include "io/text/quick_cells.h"
#include "io/text/scanner.h"

namespace cleave::core {

enum class Verdict : std::uint8_t { declined, agrees, differs };

/// `text` lies in padded memory.
inline Verdict compare_scanners(std::string_view text, const Dialect& dialect) {
  Marks fast;
  if (!scan_by_vectors(text, dialect, true, fast)) return Verdict::declined;
  const Marks plain = scan_plainly(text, dialect);
  // Separators after the last complete record are of no use to anyone.
  const std::size_t used = plain.records() == 0 ? 0 : plain.separators_before.back();
  const bool same = std::ranges::equal(fast.line_ends, plain.line_ends) &&
                    std::ranges::equal(fast.separators_before, plain.separators_before) &&
                    std::equal(plain.separators.begin(), plain.separators.begin() + used, fast.separators.begin()) &&
                    fast.open_quote == plain.open_quote && !plain.broken;
  return same ? Verdict::agrees : Verdict::differs;
}

/// `text` lies in padded memory, and is not empty.
inline Verdict compare_cell_parsers(std::string_view text) {
  const Cell cell = Cell::of(text, {.decimal_comma = true});
  const auto verdict = [](bool same) { return same ? Verdict::agrees : Verdict::differs; };
  std::int64_t integer = 0;
  double number = 0;
  if (std::uint64_t signs = 0; quick_integer(text, integer, signs)) {
    if (cell.evidence.seen != (Evidence::integer | (signs != 0 ? Evidence::negative : 0U)) || cell.integer != integer)
      return Verdict::differs;
    if (!quick_float(text, '.', number)) return Verdict::agrees;
  }
  if (quick_float(text, '.', number) || quick_float(text, ',', number)) {
    return verdict(cell.evidence.has(Evidence::integer | Evidence::fraction) &&
                   std::bit_cast<std::uint64_t>(cell.number) == std::bit_cast<std::uint64_t>(number));
  }
  const bool is_date = text.size() == 10 && quick_date(text.data(), integer);
  const bool zoned = text.ends_with('Z');
  if (!is_date && !quick_timestamp(text, zoned, integer)) return Verdict::declined;
  const std::uint32_t seen =
      Evidence::date | (zoned ? Evidence::zoned : Evidence::unzoned) | (is_date ? 0U : Evidence::clock);
  return verdict(cell.evidence.seen == seen && cell.as_integer(Reading::of(cell.evidence, std::nullopt)) == integer);
}

}  // namespace cleave::core
