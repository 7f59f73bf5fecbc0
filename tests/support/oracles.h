#pragma once

// Checks of fast code against the plain code that defines it. The tests and the fuzzers share them.

#include <algorithm>
#include <bit>

#include "io/text/cell.h"
#include "io/text/quick_cells.h"
#include "io/text/scanner.h"

namespace cleave::core {

enum class Verdict : std::uint8_t { declined, agrees, differs };

/// Whether find_record_ends() agrees about the records and about their count.
inline bool agrees_on_record_ends(std::string_view text, RecordEnds kind, const Marks& plain) {
  if (kind == RecordEnds::unknown) return true;
  Array<std::uint32_t> ends(plain.records() + 1);
  const std::span exact(ends.data(), plain.records());
  if (find_record_ends(text, kind, ends) || (!exact.empty() && find_record_ends(text, kind, exact.subspan(1))) ||
      !find_record_ends(text, kind, exact))
    return false;
  for (std::size_t record = 0; record < plain.records(); ++record) {
    if (ends[record] != plain.end_of(text, record)) return false;
  }
  return true;
}

inline bool agrees_on_unquoting(std::span<const std::string_view> fields) {
  std::size_t size = 0;
  for (const std::string_view field : fields) size += field.size();
  Array<char> scratch(size);
  Array<char> plain_scratch(size);
  Array<std::string_view> values(fields);
  return unquote_all(values, scratch.data()) <= size &&
         std::ranges::equal(values, fields, {}, {}, [&](std::string_view field) {
           return field.starts_with('"') ? unquote(field, plain_scratch.data()) : field;
         });
}

/// Whether the separators of complete records are found from each other without a list.
inline bool agrees_on_seeking(const Marks& fast, const Marks& plain) {
  const auto all = std::span(plain.separators).first(plain.records() == 0 ? 0 : plain.separators_before.back());
  for (std::uint32_t skipped = 0; skipped < 4 && skipped + 1 < all.size(); ++skipped) {
    Array<std::uint32_t> places(all.first(all.size() - skipped - 1));
    for (std::uint32_t& place : places) ++place;
    find_next_separators(fast, skipped, places);
    if (!std::ranges::equal(places, all.subspan(skipped + 1))) return false;
    find_previous_separators(fast, places);
    if (!std::ranges::equal(places, all.subspan(skipped, places.size()))) return false;
  }
  return true;
}

/// `text` lies in padded memory.
inline Verdict compare_scanners(std::string_view text, const Dialect& dialect) {
  Marks fast;
  if (!scan_by_vectors(text, dialect, true, fast)) return Verdict::declined;
  const Marks plain = scan_plainly(text, dialect);
  if (!agrees_on_seeking(fast, plain)) return Verdict::differs;
  list_separators(fast);
  // Separators after the last complete record are of no use to anyone.
  const std::size_t used = plain.records() == 0 ? 0 : plain.separators_before.back();
  const bool same = std::ranges::equal(fast.line_ends, plain.line_ends) &&
                    std::ranges::equal(fast.separators_before, plain.separators_before) &&
                    std::equal(plain.separators.begin(), plain.separators.begin() + used, fast.separators.begin()) &&
                    fast.open_quote == plain.open_quote && !plain.broken;
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  const auto all_end_with = [&](std::string_view line_end) {
    const char separator = dialect.separator.empty() ? '\n' : dialect.separator[0];
    return !text.ends_with('\r') && std::ranges::all_of(plain.line_ends, [&](std::size_t end) {
      const std::size_t next = end + line_end.size();
      return text.substr(end).starts_with(line_end) && (next == text.size() || starts_a_row(text[next], separator));
    });
  };
  const std::uint32_t plain_break_size = all_end_with("\n") ? 1 : all_end_with("\r\n") ? 2 : 0;
  const bool tells_alike = fast.is_ascii == is_ascii && fast.plain_break_size == plain_break_size;
  return same && tells_alike && agrees_on_record_ends(text, fast.record_ends, plain) ? Verdict::agrees
                                                                                     : Verdict::differs;
}

/// `text` lies in padded memory, and is not empty. It stands in every lane of a vector, and in the tail after them.
inline Verdict compare_number_kernels(std::string_view text, char mark) {
  constexpr std::size_t count = 67;
  std::array<std::string_view, count> cells;
  cells.fill(text);
  Array<std::int64_t> integers(count);
  Array<double> floats(count);
  Array<std::uint8_t> declined(count);
  std::uint64_t signs = 0;
  std::uint64_t plain_signs = 0;
  std::int64_t integer = 0;
  const std::size_t no_integers = parse_short_integers(ShortCells(cells), integers.data(), declined.data(), signs);
  if (no_integers != count && !(no_integers == 0 && quick_integer(text, integer, plain_signs) &&
                                std::ranges::count(integers, integer) == count))
    return Verdict::differs;
  if (signs != plain_signs) return Verdict::differs;
  for (const bool zoned : {false, true}) {
    const std::size_t no_times = parse_whole_seconds(cells, zoned, integers.data(), declined.data());
    if (no_times == count) continue;
    const bool is_time = no_times == 0 && quick_timestamp(text, zoned, integer);
    return is_time && std::ranges::count(integers, integer) == count ? Verdict::agrees : Verdict::differs;
  }
  const std::size_t no_floats = parse_short_floats(ShortCells(cells), mark, floats.data(), declined.data());
  if (no_floats == count) return Verdict::declined;
  const Cell cell = Cell::of(text, {.decimal_comma = true});
  const bool same = no_floats == 0 && cell.evidence.has(Evidence::integer | Evidence::fraction) &&
                    !cell.evidence.has(mark == '.' ? Evidence::decimal_comma : Evidence::decimal_point) &&
                    std::ranges::all_of(floats, [&](double each) {
                      return std::bit_cast<std::uint64_t>(each) == std::bit_cast<std::uint64_t>(cell.number);
                    });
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
