#include "io/formats/delta/schema.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "frame/chunk.h"
#include "io/text/cell.h"

namespace cleave::core {
namespace {

constexpr int deepest_type = 100;
constexpr int most_decimal_digits = 38;

template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Reads `decimal(10,2)`.
std::optional<ArrowType> decimal_type(std::string_view name) {
  constexpr std::string_view start = "decimal(";
  if (!name.starts_with(start) || !name.ends_with(')')) return std::nullopt;
  const std::vector<std::string> numbers = split_at(name.substr(start.size(), name.size() - start.size() - 1), ',');
  if (numbers.size() != 2) return std::nullopt;
  const auto digits = parse_count(trim(numbers[0]));
  const auto scale = parse_count(trim(numbers[1]));
  if (!digits || !scale || *digits == 0 || *digits > most_decimal_digits || *scale > *digits) return std::nullopt;
  return ArrowType{.format = cat("d:", *digits, ",", *scale), .shape = {ArrowShape::fixed, 16}};
}

ArrowType primitive_type(const std::string& name, const std::string& column) {
  static const std::map<std::string, DataType> types{{"string", {Type::text}},
                                                     {"binary", {Type::binary}},
                                                     {"boolean", {Type::boolean}},
                                                     {"byte", {Type::integer, 8}},
                                                     {"short", {Type::integer, 16}},
                                                     {"integer", {Type::integer, 32}},
                                                     {"long", {Type::integer}},
                                                     {"float", {Type::floating, 32}},
                                                     {"double", {Type::floating}},
                                                     {"date", {Type::date}},
                                                     {"timestamp", {Type::timestamp, 64, false, 6, "UTC"}},
                                                     {"timestamp_ntz", {Type::timestamp, 64, false, 6}}};
  if (const auto found = types.find(name); found != types.end()) return ArrowType::of(Field{column, found->second});
  if (const auto decimal = decimal_type(name)) return *decimal;
  fail("column ", quote(column), " has the type ", quote(name), ", which cleave does not read");
}

ArrowType named(std::string name, ArrowType type, bool is_nullable = true) {
  type.name = std::move(name);
  type.flags = is_nullable ? ARROW_FLAG_NULLABLE : 0;
  return type;
}

std::string name_of_member(const nlohmann::json& field, ColumnMapping mapping) {
  if (mapping == ColumnMapping::none) return field.at("name");
  if (mapping == ColumnMapping::physical_name) return field.at("metadata").at("delta.columnMapping.physicalName");
  return cat(field.at("metadata").at("delta.columnMapping.id").get<std::int64_t>());
}

/// Only columns keep their promise to have no nulls, since an old file may lack any member of a struct.
ArrowType type_of(const nlohmann::json& type, ColumnMapping mapping, const std::string& column, int depth) {
  if (depth > deepest_type) fail("the type of column ", quote(column), " is more than ", deepest_type, " levels deep");
  if (type.is_string()) return primitive_type(type, column);
  const auto inner = [&](const char* key) { return type_of(type.at(key), mapping, column, depth + 1); };
  const std::string kind = type.at("type");
  if (kind == "array")
    return {.format = "+l",
            .children = std::vector{named("element", inner("elementType"))},
            .shape = {ArrowShape::list, 4}};
  ArrowType record{.format = "+s", .shape = {ArrowShape::record}};
  if (kind == "map") {
    record.children.push_back(named("key", inner("keyType"), false));
    record.children.push_back(named("value", inner("valueType")));
    return {.format = "+m", .children = std::vector{named("key_value", record, false)}, .shape = {ArrowShape::list, 4}};
  }
  if (kind != "struct") return primitive_type(kind, column);
  for (const nlohmann::json& field : type.at("fields")) {
    // No file stores such a column, and the protocol advises readers to drop it.
    if (field.at("type") == "void") continue;
    const std::string own = field.at("name");
    record.children.push_back(named(name_of_member(field, mapping),
                                    type_of(field.at("type"), mapping, depth == 0 ? own : column, depth + 1),
                                    depth > 0 || field.value("nullable", true)));
  }
  return record;
}

/// Java spells small decimals with an exponent, such as 1.5E-7.
bool parse_partition_decimal(std::string_view text, int scale, char* bytes) {
  const std::size_t mark = text.find('E');
  if (mark == std::string_view::npos) return parse_decimal(text, scale, bytes);
  const auto exponent = parse_number<std::int8_t>(text.substr(mark + (text.substr(mark).starts_with("E+") ? 2 : 1)));
  return exponent && scale + *exponent >= 0 && parse_decimal(text.substr(0, mark), scale + *exponent, bytes);
}

/// Spark stores the bytes themselves, and delta-rs spells each one as `\u00HH`.
std::string partition_bytes(std::string_view text) {
  std::string bytes;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(6)) {
    const bool is_escape = rest.size() >= 6 && rest.starts_with("\\u00");
    const auto byte = is_escape ? parse_number<std::uint8_t>(rest.substr(4, 2), 16) : std::nullopt;
    if (!byte) return std::string(text);
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

std::optional<std::int64_t> partition_integer(std::string_view text, const DataType& type) {
  if (type.kind == Type::integer) {
    const auto number = parse_number<std::int64_t>(text);
    const bool fits = number && (*number < 0 ? ~*number : *number) >> (type.bits - 1) == 0;
    return fits ? number : std::nullopt;
  }
  const Cell cell = Cell::of(text, {.forced = type.kind});
  if (!cell.evidence.has(Evidence::boolean | Evidence::date)) return std::nullopt;
  return cell.as_integer({type});
}

}  // namespace

ArrowType parse_delta_schema(const std::string& text, ColumnMapping mapping) try {
  ArrowType schema = type_of(nlohmann::json::parse(text), mapping, "", 0);
  if (schema.shape.kind != ArrowShape::record || schema.children.empty()) fail("its schema has no columns");
  return schema;
} catch (const nlohmann::json::exception& error) {
  fail("its schema is damaged: ", printable(error.what()));
}

Buffer parse_partition_value(std::string_view text, const Field& column) {
  const DataType& type = column.type;
  const auto require = [&](bool fits) {
    if (!fits) fail("the partition value ", quote(text), " does not fit column ", quote(column.name));
  };
  Values value{type.storage()};
  value.resize(1);
  Array<char> bytes(0);
  if (text.empty()) {
    value.set_null(0);
  } else if (value.storage == Storage::integers) {
    const auto number = partition_integer(text, type);
    require(number.has_value());
    value.integers[0] = number.value_or(0);
  } else if (value.storage == Storage::floats) {
    const std::optional<double> number =
        type.bits == 32 ? std::optional<double>(parse_number<float>(text)) : parse_number<double>(text);
    require(number.has_value());
    value.floats[0] = number.value_or(0);
  } else {
    require(type.kind != Type::opaque);
    if (type.kind == Type::decimal) require(parse_partition_decimal(text, type.scale, bytes.extend(16)));
    if (type.kind == Type::binary) bytes.append(partition_bytes(text));
    if (type.kind == Type::text) bytes.append(text);
    value.texts[0] = view_of(bytes);
  }
  return encode(value);
}

}  // namespace cleave::core
