#pragma once

// What the text of one cell can mean, and which type follows from all the cells of a column.

#include "frame/schema.h"
#include "io/text/time_parser.h"

namespace cleave::core {

/// The kinds of cell that some rows hold. Evidence only ever grows, so chunks can gather it in any order.
struct Evidence {
  enum Kind : std::uint32_t {
    null_word = 1U << 0,  ///< NA and its like, or the empty text.
    text = 1U << 1,
    boolean = 1U << 2,
    integer = 1U << 3,
    negative = 1U << 4,
    past_53_bits = 1U << 5,
    past_63_bits = 1U << 6,
    fraction = 1U << 7,
    decimal_point = 1U << 8,
    decimal_comma = 1U << 9,
    date = 1U << 10,
    needs_day_first = 1U << 11,
    needs_month_first = 1U << 12,
    either_order = 1U << 13,
    clock = 1U << 14,
    zoned = 1U << 15,
    unzoned = 1U << 16,
    nanoseconds = 1U << 17,
    far_year = 1U << 18,  ///< Outside what 64 bits of nanoseconds hold.
    member = 1U << 19,    ///< Of a dotted path: some row has it, if only as a null.
    image = 1U << 20,     ///< See ColumnRead::hashes_images.
  };

  std::uint32_t seen = 0;
  /// The most digits after the point, where a decimal was asked for.
  std::int32_t scale = 0;

  bool has(std::uint32_t kinds) const { return (seen & kinds) != 0; }
  bool has_all(std::uint32_t kinds) const { return (seen & kinds) == kinds; }
  void add(const Evidence& other) { *this = {seen | other.seen, std::max(scale, other.scale)}; }
  /// Dates such as 01/02/2024, with no row that tells day from month.
  bool lacks_day_order() const { return has(either_order) && !has(needs_day_first | needs_month_first); }
  /// No further cell can make the column anything but text.
  bool settles_on_text() const;

  bool operator==(const Evidence&) const = default;
};

/// How a column's cells are to be understood.
struct CellRules {
  /// From `--type`. It also admits numbers such as 007 and +5.
  std::optional<Type> forced{};
  bool decimal_comma = false;
  std::string date_format{};
};

/// How cells become values, given some evidence.
struct Reading {
  DataType type{};
  bool month_first = false;

  static Reading of(const Evidence& evidence, std::optional<Type> forced);
  bool operator==(const Reading&) const = default;
};

/// One cell, understood on its own.
struct Cell {
  Evidence evidence{};
  /// A bool, or the bits of an integer.
  std::int64_t integer = 0;
  double number = 0;
  ParsedTime time{};

  static Cell of(std::string_view text, const CellRules& rules);

  /// The value under a reading that fits this cell's evidence, and whose type is stored as integers.
  std::int64_t as_integer(const Reading& reading) const;
};

bool is_null_word(std::string_view text);

/// The 16 bytes of a decimal with `scale` digits after the point, or of a UUID. False if the text is none.
bool parse_decimal(std::string_view text, int scale, char* bytes);
bool parse_uuid(std::string_view text, char* bytes);

}  // namespace cleave::core
