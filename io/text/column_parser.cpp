#include "io/text/column_parser.h"

#include <fast_float/fast_float.h>

#include <cmath>

#include "base/text.h"
#include "io/text/quick_cells.h"

namespace cleave::core {
namespace {

constexpr std::size_t wide_size = 16;

/// Floats with many digits or an exponent, such as programs print them.
bool long_float(std::string_view cell, double& value) {
  const char* digits = cell.data() + (cell.front() == '-' ? 1 : 0);
  const auto whole = static_cast<std::size_t>(std::countr_zero(quick::non_digits(quick::digit_values(digits))) / 8);
  if (whole == 0 || digits + whole >= cell.end() || digits[whole] != '.' || quick::has_leading_zero(digits, whole)) {
    return false;
  }
  const auto [end, error] = fast_float::from_chars(cell.begin(), cell.end(), value);
  return error == std::errc() && end == cell.end() && std::isnormal(value);
}

}  // namespace

ColumnParser::ColumnParser(CellRules rules, Evidence known, std::size_t rows)
    : rules_(std::move(rules)), evidence_(known), rows_(rows) {
  if (rules_.forced == Type::text || rules_.forced == Type::binary) evidence_.seen |= Evidence::text;
  reading_ = Reading::of(evidence_, rules_.forced);
  reset_values();
}

void ColumnParser::reset_values() {
  values_ = {reading_.type.storage()};
  values_.resize(rows_);
  if (reading_.type.bits == wide_size * 8) wide_values_.resize(rows_ * wide_size);
}

template <class Quick>
ColumnParser::Outcome ColumnParser::parse_with(std::span<const std::string_view> cells, std::size_t first,
                                               Quick quick) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].empty() && quick(cells[i], first + i)) [[likely]]
      continue;
    if (cells[i].data() == nullptr) {
      values_.set_null(first + i);
    } else if (const Outcome outcome = parse_slowly(cells[i], first + i); outcome != Outcome::parsed) {
      return outcome;
    }
  }
  return Outcome::parsed;
}

/// Vector code takes the short numbers, for as long as most are.
template <class Short, class Quick>
ColumnParser::Outcome ColumnParser::parse_numbers(std::span<const std::string_view> cells, std::size_t first,
                                                  Short parse_short, Quick quick) {
  std::array<std::uint8_t, most_short_numbers> declined;
  while (has_short_numbers_ && !cells.empty()) {
    const auto some = cells.first(std::min(cells.size(), declined.size()));
    std::size_t left = parse_short(some, first, declined.data());
    has_short_numbers_ = left <= some.size() / 2;
    for (const std::uint8_t* next = declined.data(); left > 0; --left, ++next) {
      next = static_cast<const std::uint8_t*>(std::memchr(next, 1, declined.data() + some.size() - next));
      const std::size_t i = next - declined.data();
      if (const Outcome outcome = parse_with(some.subspan(i, 1), first + i, quick); outcome != Outcome::parsed)
        return outcome;
    }
    cells = cells.subspan(some.size());
    first += some.size();
  }
  return parse_with(cells, first, quick);
}

ColumnParser::Outcome ColumnParser::parse(std::span<const std::string_view> cells, std::size_t first) {
  CLEAVE_ASSERT(first + cells.size() <= rows_);
  const Type kind = reading_.type.kind;
  if (evidence_.settles_on_text()) {
    return parse_with(cells, first, [texts = values_.texts.data()](std::string_view cell, std::size_t row) {
      texts[row] = cell;
      return true;
    });
  }
  if (kind == Type::integer && !reading_.type.is_unsigned) return parse_integers(cells, first);
  if (kind == Type::floating) return parse_floats(cells, first);
  if (reading_.type.is_time() && evidence_.has(Evidence::date) && rules_.date_format.empty())
    return parse_times(cells, first);
  const bool booleans = evidence_.has(Evidence::boolean);
  return parse_with(cells, first, [&](std::string_view cell, std::size_t row) {
    const bool is_true = cell == "true" || cell == "True" || cell == "TRUE";
    if (!booleans || !(is_true || cell == "false" || cell == "False" || cell == "FALSE")) return false;
    values_.integers[row] = is_true ? 1 : 0;
    return true;
  });
}

ColumnParser::Outcome ColumnParser::parse_integers(std::span<const std::string_view> cells, std::size_t first) {
  std::uint64_t signs = 0;
  std::int64_t* out = values_.integers.data();
  const Outcome outcome = parse_numbers(
      cells, first,
      [&signs, out](auto some, std::size_t row, std::uint8_t* declined) {
        return parse_short_integers(some, out + row, declined, signs);
      },
      [&signs, out](std::string_view cell, std::size_t row) { return quick_integer(cell, out[row], signs); });
  // After a change of type, the next parse sees the signs again.
  if (signs != 0 && outcome == Outcome::parsed) evidence_.seen |= Evidence::negative;
  return outcome;
}

ColumnParser::Outcome ColumnParser::parse_floats(std::span<const std::string_view> cells, std::size_t first) {
  // A mark is taken quickly only once it is part of the evidence.
  const char mark = evidence_.has(Evidence::decimal_point) ? '.' : evidence_.has(Evidence::decimal_comma) ? ',' : 0;
  double* out = values_.floats.data();
  const auto quick = [mark, out](std::string_view cell, std::size_t row) {
    return mark != 0 && (quick_float(cell, mark, out[row]) || (mark == '.' && long_float(cell, out[row])));
  };
  if (mark == 0) return parse_with(cells, first, quick);
  return parse_numbers(
      cells, first,
      [mark, out](auto some, std::size_t row, std::uint8_t* declined) {
        return parse_short_floats(some, mark, out + row, declined);
      },
      quick);
}

ColumnParser::Outcome ColumnParser::parse_times(std::span<const std::string_view> cells, std::size_t first) {
  std::int64_t* out = values_.integers.data();
  if (reading_.type.kind == Type::date) {
    return parse_with(cells, first, [out](std::string_view cell, std::size_t row) {
      return cell.size() == 10 && quick_date(cell.data(), out[row]);
    });
  }
  const bool zoned = evidence_.has(Evidence::zoned);
  const std::int64_t unit = reading_.type.scale == 9 ? 1000 : 1;
  return parse_with(cells, first, [=](std::string_view cell, std::size_t row) {
    if (!quick_timestamp(cell, zoned, out[row])) return false;
    out[row] *= unit;
    return true;
  });
}

ColumnParser::Outcome ColumnParser::parse_slowly(std::string_view text, std::size_t row) {
  row_ = row;
  const Cell cell = evidence_.settles_on_text() ? Cell{} : Cell::of(text, rules_);
  const Evidence before = evidence_;
  evidence_.add(cell.evidence);
  if (evidence_ != before) {
    const Reading reading = Reading::of(evidence_, rules_.forced);
    const bool undecided = evidence_.lacks_day_order() && !evidence_.settles_on_text();
    if (rules_.forced && reading.type.kind != *rules_.forced && !undecided) return Outcome::misfit;
    if (reading != reading_ || evidence_.settles_on_text()) {
      reading_ = reading;
      reset_values();
      return Outcome::start_again;
    }
  }
  return store(cell, text, row) ? Outcome::parsed : Outcome::misfit;
}

bool ColumnParser::store(const Cell& cell, std::string_view text, std::size_t row) {
  const Type kind = reading_.type.kind;
  if (kind == Type::text || kind == Type::binary) {
    values_.texts[row] = text;
  } else if (cell.evidence.has(Evidence::null_word)) {
    values_.set_null(row);
  } else if (kind == Type::floating) {
    values_.floats[row] = cell.number;
  } else if (values_.storage == Storage::integers) {
    values_.integers[row] = cell.as_integer(reading_);
  } else {
    char* bytes = &wide_values_[row * wide_size];
    values_.texts[row] = {bytes, wide_size};
    return kind == Type::uuid ? parse_uuid(trim(text), bytes) : parse_decimal(trim(text), reading_.type.scale, bytes);
  }
  return true;
}

}  // namespace cleave::core
