#include "io/text/column_parser.h"

#include <fast_float/fast_float.h>

#include <cmath>

#include "base/text.h"
#include "frame/chunk.h"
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

/// Calls `visit` with the index of each of the `count` cells that a kernel declined, until it returns false.
template <class Visit>
bool all_declined(std::span<const std::uint8_t> declined, std::size_t count, Visit visit) {
  for (const std::uint8_t* next = declined.data(); count > 0; --count, ++next) {
    next = static_cast<const std::uint8_t*>(std::memchr(next, 1, declined.data() + declined.size() - next));
    if (!visit(next - declined.data())) return false;
  }
  return true;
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
  has_few_texts_ = evidence_.settles_on_text() && rows_ >= FewTexts::fewest_rows;
  if (has_few_texts_) {
    few_texts_ = std::make_unique<FewTexts>(rows_);
    return;
  }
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
                                                  Short parse_many, Quick quick) {
  std::array<std::uint8_t, most_short_numbers> declined;
  while (has_short_numbers_ && !cells.empty()) {
    const auto some = cells.first(std::min(cells.size(), declined.size()));
    const std::size_t left = parse_many(some, first, declined.data());
    has_short_numbers_ = left <= some.size() / 2;
    Outcome outcome = Outcome::parsed;
    const auto parse_one = [&](std::size_t i) {
      return (outcome = parse_with(some.subspan(i, 1), first + i, quick)) == Outcome::parsed;
    };
    if (!all_declined(declined, left, parse_one)) return outcome;
    cells = cells.subspan(some.size());
    first += some.size();
  }
  return parse_with(cells, first, quick);
}

ColumnParser::Outcome ColumnParser::parse(std::span<const std::string_view> cells, std::size_t first) {
  CLEAVE_ASSERT(first + cells.size() <= rows_);
  const Type kind = reading_.type.kind;
  if (evidence_.settles_on_text()) return parse_texts(cells, first);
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

ColumnParser::Outcome ColumnParser::parse_texts(std::span<const std::string_view> cells, std::size_t first) {
  if (has_few_texts_) {
    if (few_texts_->add(cells)) return Outcome::parsed;
    has_few_texts_ = false;
    values_ = few_texts_->spelled_out();
  }
  std::string_view* texts = &values_.texts[first];
  for (std::size_t i = 0; i < cells.size(); ++i) {
    texts[i] = cells[i];
    if (cells[i].data() == nullptr) values_.set_null(first + i);
  }
  return Outcome::parsed;
}

Buffer ColumnParser::encoded(bool for_one_pass) const {
  return has_few_texts_ ? few_texts_->encoded() : for_one_pass ? encode_for_one_pass(values_) : encode(values_);
}

std::optional<std::pair<std::size_t, std::string_view>> ColumnParser::first_text_not_in_utf8() const {
  if (has_few_texts_ && few_texts_->are_utf8()) return std::nullopt;
  const Values spelled_out = has_few_texts_ ? few_texts_->spelled_out() : Values();
  const Array<std::string_view>& texts = (has_few_texts_ ? spelled_out : values_).texts;
  const auto* bad = std::ranges::find_if_not(texts, is_utf8);
  if (bad == texts.end()) return std::nullopt;
  return std::pair(bad - texts.begin(), *bad);
}

bool ColumnParser::expects_short_numbers() const {
  constexpr int most_missed = 3;
  const Type kind = reading_.type.kind;
  return shortcuts_missed_ < most_missed && has_short_numbers_ &&
         (kind == Type::integer ? !reading_.type.is_unsigned : kind == Type::floating && decimal_mark() != 0);
}

bool ColumnParser::parse_short(const ShortCells& cells, std::size_t first) {
  CLEAVE_ASSERT(expects_short_numbers() && first + cells.count <= rows_);
  std::array<std::uint8_t, most_short_numbers> declined;
  std::uint64_t signs = 0;
  const std::size_t left = reading_.type.kind == Type::integer
                               ? parse_short_integers(cells, &values_.integers[first], declined.data(), signs)
                               : parse_short_floats(cells, decimal_mark(), &values_.floats[first], declined.data());
  const bool is_parsed = all_declined(declined, left, [&](std::size_t i) {
    if (cells.is_empty(i)) values_.set_null(first + i);
    return cells.is_empty(i);
  });
  if (is_parsed && signs != 0) evidence_.seen |= Evidence::negative;
  shortcuts_missed_ += is_parsed ? 0 : 1;
  return is_parsed;
}

bool ColumnParser::parse_spellings(std::span<const std::string_view> spellings,
                                   const std::function<std::string_view(std::size_t)>& cell_at) {
  CLEAVE_ASSERT(expects_few_spellings());
  return has_few_spellings_ = few_texts_->add_spellings(spellings, cell_at);
}

/// A mark is taken quickly only once it is part of the evidence. Until then it is 0.
char ColumnParser::decimal_mark() const {
  return evidence_.has(Evidence::decimal_point) ? '.' : evidence_.has(Evidence::decimal_comma) ? ',' : 0;
}

ColumnParser::Outcome ColumnParser::parse_integers(std::span<const std::string_view> cells, std::size_t first) {
  std::uint64_t signs = 0;
  std::int64_t* out = values_.integers.data();
  const Outcome outcome = parse_numbers(
      cells, first,
      [&signs, out](auto some, std::size_t row, std::uint8_t* declined) {
        return parse_short_integers(ShortCells(some), out + row, declined, signs);
      },
      [&signs, out](std::string_view cell, std::size_t row) { return quick_integer(cell, out[row], signs); });
  // After a change of type, the next parse sees the signs again.
  if (signs != 0 && outcome == Outcome::parsed) evidence_.seen |= Evidence::negative;
  return outcome;
}

ColumnParser::Outcome ColumnParser::parse_floats(std::span<const std::string_view> cells, std::size_t first) {
  const char mark = decimal_mark();
  double* out = values_.floats.data();
  const auto quick = [mark, out](std::string_view cell, std::size_t row) {
    return mark != 0 && (quick_float(cell, mark, out[row]) || (mark == '.' && long_float(cell, out[row])));
  };
  if (mark == 0) return parse_with(cells, first, quick);
  return parse_numbers(
      cells, first,
      [mark, out](auto some, std::size_t row, std::uint8_t* declined) {
        return parse_short_floats(ShortCells(some), mark, out + row, declined);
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
  const auto quick = [=](std::string_view cell, std::size_t row) {
    if (!quick_timestamp(cell, zoned, out[row])) return false;
    out[row] *= unit;
    return true;
  };
  if (unit != 1) return parse_with(cells, first, quick);
  return parse_numbers(
      cells, first,
      [zoned, out](auto some, std::size_t row, std::uint8_t* declined) {
        return parse_whole_seconds(some, zoned, out + row, declined);
      },
      quick);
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
