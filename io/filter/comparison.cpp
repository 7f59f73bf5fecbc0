#include "io/filter/comparison.h"

#include <limits>

#include "base/random.h"
#include "base/text.h"
#include "frame/calendar.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/filter/exact_number.h"
#include "io/text/cell.h"

namespace cleave::core {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every integer and every double");

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

bool counts_as_number(const DataType& type) { return type.is_number() || type.kind == Type::boolean; }
bool is_string(const DataType& type) { return type.kind == Type::text || type.kind == Type::binary; }

/// -1, 0 or 1.
int order_of(const auto& left, const auto& right) { return left < right ? -1 : right < left ? 1 : 0; }

/// The nanoseconds in one unit of a time.
std::int64_t tick_of(const DataType& type) {
  if (type.kind == Type::date) return seconds_per_day * nanoseconds_per_second;
  std::int64_t tick = nanoseconds_per_second;
  for (int digit = 0; digit < type.scale; ++digit) tick /= 10;
  return tick;
}

SignedWide widened(const DataType& type, std::int64_t value) {
  return type.is_unsigned ? SignedWide{static_cast<std::uint64_t>(value)} : SignedWide{value};
}

ExactNumber number_in(const Operand& literal) {
  const std::string word = lower(trim(literal.text));
  const auto number = ExactNumber::parse(word == "true" ? "1" : word == "false" ? "0" : word);
  if (!number || literal.kind == Operand::Kind::time) fail(quote(literal.text), " is no number");
  return *number;
}

struct Moment {
  SignedWide nanoseconds;
  bool has_zone;
};

Moment moment_in(const Operand& literal, const std::string& date_format) {
  if (literal.kind == Operand::Kind::number)
    fail(literal.text, " is no time; write one in single quotes, such as '2024-03-01' or '2024-03-01 12:30'");
  const auto time = parse_time(trim(literal.text), date_format);
  if (!time) fail(quote(literal.text), " is no time; write one such as '2024-03-01' or '2024-03-01 12:30'");
  if (time->day_first && time->month_first && time->day_first != time->month_first)
    fail(quote(literal.text), " does not tell day from month; write the year first, as in '2024-03-01'");
  const std::int64_t days = time->day_first ? *time->day_first : time->month_first.value_or(0);
  return {SignedWide{days * seconds_per_day + time->seconds} * nanoseconds_per_second + time->nanoseconds,
          time->has_zone};
}

Bound among_integers(const DataType& type, SignedWide value, int tilt) {
  if (value < (type.is_unsigned ? 0 : INT64_MIN)) return {0, {}, -1};
  if (value > (type.is_unsigned ? SignedWide{UINT64_MAX} : SignedWide{INT64_MAX})) return {UINT64_MAX, {}, 1};
  return {ordinal_of(type, static_cast<std::int64_t>(value)), {}, tilt};
}

std::optional<SignedWide> whole_part(const ExactNumber& number) {
  const auto bytes = number.scaled(0, sizeof(SignedWide));
  return bytes ? std::optional(load_unaligned<SignedWide>(bytes->data())) : std::nullopt;
}

Bound among_integers(const DataType& type, const ExactNumber& number) {
  return among_integers(type, whole_part(number).value_or(number.sign() * (SignedWide{1} << 100)),
                        number.is_finer_than(0) ? number.sign() : 0);
}

Bound among_decimals(const DataType& type, const ExactNumber& number) {
  const std::size_t width = type.bits / 8;
  if (auto bytes = number.scaled(type.scale, width))
    return {0, std::move(*bytes), number.is_finer_than(type.scale) ? number.sign() : 0};
  std::string extreme(width, number.is_negative ? '\x00' : '\xFF');
  extreme.back() = number.is_negative ? '\x80' : '\x7F';
  return {0, std::move(extreme), number.sign()};
}

/// A fraction means the float that a cell of the same spelling holds, so that 0.1 equals 0.1. An integer stays exact.
Bound among_floats(const DataType& type, const ExactNumber& number, bool is_spelled_whole) {
  const double nearest = number.nearest_float(type.bits < 64);
  Bound bound{ordinal_of(nearest)};
  if (std::isinf(nearest) && !number.is_infinite()) bound.tilt = -number.sign();
  if (nearest == 0) bound.tilt = number.sign();
  const auto whole = is_spelled_whole ? whole_part(number) : std::nullopt;
  if (whole && std::abs(nearest) <= 0x1p64) bound.tilt = order_of(*whole, static_cast<SignedWide>(nearest));
  return bound;
}

Bound among_times(const DataType& type, const Moment& moment) {
  if (moment.has_zone && type.zone.empty()) fail("its times have no zone; write the value without one");
  const std::int64_t tick = tick_of(type);
  return among_integers(type, moment.nanoseconds / tick, order_of(moment.nanoseconds % tick, 0));
}

Bound among_bytes(const DataType& type, const Operand& literal) {
  if (type.kind == Type::opaque) fail("lists, structs and maps can only be tested with IS NULL");
  if (literal.kind != Operand::Kind::text) fail("write a text in single quotes, or give it a ", option("type"));
  if (type.kind != Type::uuid) return {0, literal.text};
  std::string bytes(16, 0);
  if (!parse_uuid(literal.text, bytes.data())) fail(quote(literal.text), " is no UUID");
  return {0, std::move(bytes)};
}

/// `order(row)` is called where no side is null.
Array<Truth> by_order(const Values& left, const Values& right, const TruthTable& table, const auto& order) {
  Array<Truth> truths(left.size());
  for (std::size_t row = 0; row < truths.size(); ++row)
    truths[row] = is_missing(left, row) || is_missing(right, row) ? Truth::unknown : table[order(row) + 1];
  return truths;
}

int order_of_bytes(const DataType& type, std::string_view left, std::string_view right) {
  return left == right ? 0 : bytes_before(type, left, right) ? -1 : 1;
}

}  // namespace

Bound Bound::of(const Field& column, const Operand& literal, const std::string& date_format) try {
  const DataType& type = column.type;
  if (type.is_time()) return among_times(type, moment_in(literal, date_format));
  if (!counts_as_number(type)) return among_bytes(type, literal);
  const ExactNumber number = number_in(literal);
  if (type.kind == Type::floating)
    return among_floats(type, number, literal.text.find_first_of(".eE") == std::string::npos);
  return type.kind == Type::decimal ? among_decimals(type, number) : among_integers(type, number);
} catch (const Error& error) {
  fail("column ", quote(column.name), " is of type ", name_of(column.type.kind), ": ", error.what());
}

Array<Truth> compare(const DataType& type, const Values& left, const Bound& right, const TruthTable& table) {
  const TruthTable tilted{table[0], table[1 - right.tilt], table[2]};
  if (left.storage == Storage::bytes)
    return by_order(left, left, tilted, [&](auto row) { return order_of_bytes(type, left.texts[row], right.bytes); });
  return by_order(left, left, tilted, [&](auto row) { return order_of(ordinal_at(type, left, row), right.ordinal); });
}

Array<Truth> compare(const DataType& left_type, const Values& left, const DataType& right_type, const Values& right,
                     const TruthTable& table) {
  const auto by_key = [&](const auto& key) {
    return by_order(left, right, table,
                    [&](auto row) { return order_of(key(left_type, left, row), key(right_type, right, row)); });
  };
  if (left.storage == Storage::bytes && (left_type == right_type || !left_type.is_number())) {
    return by_order(left, right, table,
                    [&](auto row) { return order_of_bytes(left_type, left.texts[row], right.texts[row]); });
  }
  if (left_type.is_time()) {
    return by_order(left, right, table, [&, ticks = std::pair(tick_of(left_type), tick_of(right_type))](auto row) {
      return order_of(SignedWide{left.integers[row]} * ticks.first, SignedWide{right.integers[row]} * ticks.second);
    });
  }
  if (left_type.kind == Type::decimal || right_type.kind == Type::decimal) {
    // A float counts as the digits that it is written with.
    return by_key([](const DataType& type, const Values& values, std::size_t row) {
      return number_in({Operand::Kind::number, text_of(type, values, row)});
    });
  }
  return by_key([](const DataType& type, const Values& values, std::size_t row) {
    return values.storage == Storage::floats ? static_cast<long double>(values.floats[row])
                                             : static_cast<long double>(widened(type, values.integers[row]));
  });
}

Truth compare(const Operand& left, const Operand& right, const std::string& date_format, const TruthTable& table) {
  const auto is_either = [&](Operand::Kind kind) { return left.kind == kind || right.kind == kind; };
  if (is_either(Operand::Kind::time))
    return table[order_of(moment_in(left, date_format).nanoseconds, moment_in(right, date_format).nanoseconds) + 1];
  if (is_either(Operand::Kind::number)) return table[order_of(number_in(left), number_in(right)) + 1];
  return table[order_of(left.text, right.text) + 1];
}

bool are_comparable(const DataType& left, const DataType& right) {
  return (counts_as_number(left) && counts_as_number(right)) || (left.is_time() && right.is_time()) ||
         (is_string(left) && is_string(right)) || (left.kind == Type::uuid && right.kind == Type::uuid);
}

}  // namespace cleave::core
