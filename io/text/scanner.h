#pragma once

// Finds the separators and line ends that stand outside quotes. Text starts at a record and lies in padded memory.
//
// A quote opens only at the start of a field, and is a plain character elsewhere. If other text follows the closing
// quote, the field goes on to the next separator, unless the quotes held a line break: that is a quote left open.

#include <optional>

#include "base/array.h"
#include "io/text/dialect.h"

namespace cleave::core {

/// The structural index of a text.
struct Marks {
  /// For each complete record: where its line end starts, and how many separators the text has before that.
  Array<std::uint32_t> line_ends;
  Array<std::uint32_t> separators_before;
  /// Where each separator starts, if that was asked for. Some may follow the last complete record. The vector code
  /// leaves them as a bit for each byte, until list_separators() is called.
  Array<std::uint32_t> separators;
  Array<std::uint64_t> separator_bits;
  /// Where a quote opens that the text does not close. It lies after the last complete record.
  std::optional<std::uint32_t> open_quote;
  /// That quote is a fault, and more text would not mend it.
  bool broken = false;
  /// Only the vector code finds these out.
  bool is_ascii = false;
  /// 1 if all records end with LF and 2 if all end with CRLF, as long as each next byte passes starts_a_row().
  std::uint32_t plain_break_size = 0;
  RecordEnds record_ends = RecordEnds::unknown;

  std::size_t records() const { return line_ends.size(); }
  std::size_t fields_in(std::size_t record) const { return separators_before[record] - first_separator(record) + 1; }
  std::uint32_t first_separator(std::size_t record) const { return record == 0 ? 0 : separators_before[record - 1]; }
  /// Where the record after this one starts.
  std::uint32_t end_of(std::string_view text, std::size_t record) const {
    const std::uint32_t at = line_ends[record];
    return at + (text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n' ? 2 : 1);
  }
  std::uint32_t start_of(std::string_view text, std::size_t record) const {
    return record == 0 ? 0 : end_of(text, record - 1);
  }
};

Marks scan(std::string_view text, const Dialect& dialect, bool with_separators);

/// The state machine that defines the result. It can stop early, and counts quotes that are plain characters.
Marks scan_plainly(std::string_view text, const Dialect& dialect, std::size_t most_records = SIZE_MAX,
                   std::size_t* stray_quotes = nullptr);

/// The vector code. It declines dialects and text that it could get wrong, such as a stray quote.
bool scan_by_vectors(std::string_view text, const Dialect& dialect, bool with_separators, Marks& marks);

void list_separators(Marks& marks);
/// Replaces each place by that of the next separator at or after it, past `skipped` others. There must be one, and the
/// separators must still be bits.
void find_next_separators(const Marks& marks, std::uint32_t skipped, std::span<std::uint32_t> places);
/// Likewise for the last separator before each place.
void find_previous_separators(const Marks& marks, std::span<std::uint32_t> places);

/// A field as it stands in the text, without the spaces that the dialect skips. The separators must be listed.
std::string_view field_of(std::string_view text, const Dialect& dialect, const Marks& marks, std::size_t record,
                          std::size_t field);
std::string_view without_padding(std::string_view field, const Dialect& dialect);

/// For text that was scanned before: writes where each record ends into `ends`, which lies in padded memory. Returns
/// false unless the text has exactly `ends.size()` records.
bool find_record_ends(std::string_view text, RecordEnds kind, std::span<std::uint32_t> ends);

/// The value of a field that starts with a quote. Where quotes must be undoubled, it is written to `scratch`, which
/// has room for the field and is padded too. A field that is not wholly in quotes is its own value.
std::string_view unquote(std::string_view field, char* scratch);
/// The vector code, for all fields that start with a quote. Returns how much of `scratch` it has used.
std::size_t unquote_all(std::span<std::string_view> fields, char* scratch);

/// Whether a record that starts so cannot be blank.
inline bool starts_a_row(char first, char separator) {
  return static_cast<unsigned char>(first) > ' ' && first != separator;
}
/// Whether a record, without its line end, has nothing but separators and spaces.
bool is_blank(std::string_view record, const Dialect& dialect);

}  // namespace cleave::core
