#include "split/keys/time_key.h"

#include "base/text.h"
#include "frame/calendar.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/value_order.h"
#include "io/text/column_parser.h"
#include "mrtask/runtime/task.h"
#include "split/keys/ordinals.h"

namespace cleave::core {
namespace {

constexpr std::int64_t billion = 1'000'000'000;

std::optional<Instant> number_instant(const std::string& text) {
  const Cell cell = Cell::of(text, {.forced = Type::floating});
  constexpr double largest = 1e28;
  if (!cell.evidence.has(Evidence::integer | Evidence::fraction) || !(std::abs(cell.number) < largest))
    return std::nullopt;
  Instant instant{text, false, static_cast<SignedWide>(static_cast<long double>(cell.number) * billion), cell.number};
  if (std::array<char, 16> exact{}; parse_decimal(trim(text), 9, exact.data()))
    instant.billionths = load_unaligned<SignedWide>(exact.data());
  return instant;
}

SignedWide billionths_in_a_tick(const DataType& type) {
  if (type.kind == Type::date) return SignedWide{seconds_per_day} * billion;
  return powers_of_ten[9 - type.scale];
}

void check_fit(const Field& column, const Instant& instant, std::string_view given_as, std::string_view example) {
  if (instant.is_time == column.type.is_time() || (given_as == "gap" && instant.billionths == 0)) return;
  fail(option(given_as), " ", quote(instant.text), " does not fit ", quote(column.name), ", which holds ",
       instant.is_time ? "numbers; write a bare number" : cat("times; write one such as ", example));
}

struct SpellDates {
  static constexpr std::string_view name = "split.spell_dates";
  KeyFrame columns;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return columns.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    std::vector<Values> fields;
    for (const Buffer& input : inputs) fields.push_back(decode(input));
    Values times;
    times.resize(fields.front().size());
    for (std::size_t row = 0; row < times.size(); ++row) {
      std::array<std::int64_t, 6> spelled{0, 1, 1, 0, 0, 0};
      bool missing = false;
      for (std::size_t i = 0; i < fields.size(); ++i) {
        spelled[i] = fields[i].integers[row];
        missing |= fields[i].is_null(row);
      }
      if (missing) {
        times.set_null(row);
        continue;
      }
      const auto [year, month, day, hour, minute, second] = spelled;
      const auto days = days_of(year, month, day);
      if (!days || std::min({hour, minute, second}) < 0 || hour > 24 || minute > 59 || second > 60) {
        fail("row ", with_commas(columns.frame.layout.starts[chunk] + row + 1), " has no valid time in ",
             printable(join(names_of(columns.schema()), ",")), "; ", option("time"),
             " reads several columns as year, month, day, hour, minute and second, in that order");
      }
      times.integers[row] = fields.size() <= 3 ? *days : *days * seconds_per_day + hour * 3600 + minute * 60 + second;
    }
    work.put(set, chunk, {encode(times)}, columns.keep);
  }
};

struct ParseTexts {
  static constexpr std::string_view name = "split.parse_times";

  KeyFrame texts;
  std::string date_format;
  Evidence known;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return texts.needs(chunk); }
  Evidence map(Work& work, std::size_t chunk, const Block& inputs) const {
    Values cells = decode(inputs.front());
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (cells.is_null(row)) cells.texts[row] = {};
    }
    ColumnParser parser({.date_format = date_format}, known, cells.size());
    while (parser.parse(cells.texts, 0) == ColumnParser::Outcome::start_again) {
    }
    work.put(set, chunk, {parser.encoded(false)}, texts.keep);
    return parser.evidence();
  }
  void serialize(auto& archive) { archive(texts, date_format, known, set); }
};

/// The column as a text file would give it if its cells are times, and else as it is.
KeyFrame parse_times(Job& job, const KeyFrame& texts, const std::string& date_format) {
  ParseTexts task{texts, date_format, {}, job.new_set()};
  const std::vector<Evidence> found = run(job, task, texts.frame.homes);
  for (const Evidence& own : found) task.known.add(own);
  const Reading whole = Reading::of(task.known, std::nullopt);
  if (!whole.type.is_time()) return texts;
  if (std::ranges::any_of(found, [&](const Evidence& own) { return Reading::of(own, std::nullopt) != whole; }))
    run(job, task, texts.frame.homes);
  return texts.with(texts.frame.beside(task.set, {{texts.field().name, whole.type}}));
}

}  // namespace

Instant Instant::of_cut(const std::string& text, const std::string& date_format) {
  const auto time = date_format.empty() ? parse_time(trim(text)) : parse_time(trim(text), date_format);
  if (!time) {
    if (const auto number = number_instant(text)) return *number;
    fail_usage(option("cuts"), " takes dates, times or numbers, such as 2024-03-01,2024-04-01, and not ", quote(text));
  }
  if (time->day_first && time->month_first && time->day_first != time->month_first) {
    fail_usage("the cut ", quote(text), " does not tell day from month; write it as year-month-day");
  }
  const std::int64_t days = time->day_first.value_or(time->month_first.value_or(0));
  return {text, true, SignedWide{days * seconds_per_day + time->seconds} * billion + time->nanoseconds};
}

Instant Instant::of_gap(const std::string& text) {
  constexpr std::array<std::int64_t, 5> seconds{1, 60, 3600, seconds_per_day, 7 * seconds_per_day};
  const std::size_t unit = text.empty() ? std::string::npos : std::string_view("smhdw").find(text.back());
  const bool is_time = unit != std::string::npos;
  const auto number = number_instant(text.substr(0, text.size() - (is_time ? 1 : 0)));
  if (!number || number->number < 0 || (is_time && number->number > 1e18)) {
    fail_usage(option("gap"),
               " takes a length such as 7d (with s, m, h, d or w), or a bare number for numbers, and not ",
               quote(text));
  }
  return {text, is_time, number->billionths * (is_time ? seconds[unit] : 1), number->number};
}

std::uint64_t Gap::start_before(std::uint64_t ordinal) const {
  return among_floats ? ordinal_of(float_of_ordinal(ordinal) - length) : ordinal - std::min(ordinal, ticks);
}

KeyFrame time_key(Job& job, const KeyFrame& given, const std::string& date_format) {
  const bool is_text = given.columns.size() == 1 && given.field().type.kind == Type::text;
  KeyFrame columns = is_text ? parse_times(job, given, date_format) : given;
  const Schema schema = columns.schema();
  for (const auto& [name, type, descriptor] : schema) {
    if (schema.size() > 1 && (type.kind != Type::integer || schema.size() > 6)) {
      fail(option("time"), " reads up to 6 integer columns as year, month, day and so on, but ",
           schema.size() > 6 ? "there are more" : cat(quote(name), " is of type ", name_of(type.kind)));
    }
    if (type.is_time() || type.is_number() || columns.frame.layout.rows() == 0) continue;
    fail(option("time"), " needs dates, timestamps or numbers, but column ", quote(name), " is of type ",
         name_of(type.kind), "; for dates such as 01/02/2024 add ", option("date-format", "%d/%m/%Y"),
         " or %m/%d/%Y, and ", option("type", printable(name) + "=timestamp"), " names the first cell that is no time");
  }
  if (schema.size() == 1) return columns;
  const Field field{join(names_of(schema), ","), {schema.size() <= 3 ? Type::date : Type::timestamp}};
  KeyFrame dates = columns.with(columns.frame.beside(job.new_set(), {field}));
  run(job, SpellDates{columns, dates.frame.set}, columns.frame.homes);
  return dates;
}

Gap gap_in(const Field& column, const Instant& gap) {
  check_fit(column, gap, "gap", "7d or 12h");
  if (column.type.storage() != Storage::integers) return {true, 0, gap.number};
  return {false, static_cast<std::uint64_t>(
                     std::min<SignedWide>(gap.billionths / billionths_in_a_tick(column.type), UINT64_MAX))};
}

std::uint64_t ordinal_from(const Field& column, const Instant& cut, const std::optional<Instant>& gap) {
  check_fit(column, cut, "cuts", "2024-03-01");
  if (gap) gap_in(column, *gap);
  if (column.type.storage() != Storage::integers) return ordinal_of(cut.number - (gap ? gap->number : 0));
  const SignedWide start = cut.billionths - (gap ? gap->billionths : 0);
  const SignedWide tick = billionths_in_a_tick(column.type);
  const SignedWide ticks = start / tick + (start % tick > 0 ? 1 : 0);
  return static_cast<std::uint64_t>(std::clamp<SignedWide>(ticks + ordinal_of(column.type, 0), 0, UINT64_MAX));
}

}  // namespace cleave::core
