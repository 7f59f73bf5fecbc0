#include "io/formats/avro/schema.h"

#include <simdjson.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/buffer.h"
#include "base/text.h"
#include "frame/json_text.h"
#include "io/formats/avro/binary.h"
#include "io/formats/avro/limits.h"

namespace cleave::core::avro {
namespace {

using simdjson::dom::element;
using simdjson::dom::object;

template <class... Pieces>
[[noreturn]] void fail_schema(const Pieces&... pieces) {
  throw Damage{cat("its schema ", pieces...)};
}

template <class T>
std::optional<T> member(object definition, std::string_view key) {
  T value{};
  return definition[key].get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
}

template <class T>
T required(object definition, std::string_view key) {
  const std::optional<T> value = member<T>(definition, key);
  if (!value) fail_schema("lacks a valid ", quote(key), " in ", quote(simdjson::minify(definition)));
  return *value;
}

std::string attributes_of(object definition, std::initializer_list<std::string_view> known) {
  std::string attributes;
  for (const auto [key, value] : definition) {
    if (std::ranges::count(known, key) == 0) attributes += cat(",", in_quotes(key), ":", simdjson::minify(value));
  }
  return attributes;
}

/// Python writes a default of NaN or Infinity as a bare word, which is not JSON. Java puts it in quotes.
std::string with_quoted_floats(std::string_view json) {
  std::string out;
  for (bool in_string = false; !json.empty();) {
    std::size_t size = in_string && json[0] == '\\' ? 2 : 1;
    if (json[0] == '"') in_string = !in_string;
    bool is_bare = false;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!in_string && json.starts_with(word)) std::tie(size, is_bare) = std::pair(word.size(), true);
    }
    const std::string_view quotes = is_bare ? "\"" : "";
    out.append(quotes).append(json.substr(0, size)).append(quotes);
    json.remove_prefix(std::min(size, json.size()));
  }
  return out;
}

struct TimeType {
  std::string_view name;
  Kind kind;
  Logical logical;
  int scale;
};

constexpr TimeType time_types[] = {{"date", Kind::int32, Logical::date, 0},
                                   {"time-millis", Kind::int32, Logical::time, 3},
                                   {"time-micros", Kind::int64, Logical::time, 6},
                                   {"timestamp-millis", Kind::int64, Logical::timestamp, 3},
                                   {"timestamp-micros", Kind::int64, Logical::timestamp, 6},
                                   {"timestamp-nanos", Kind::int64, Logical::timestamp, 9},
                                   {"local-timestamp-millis", Kind::int64, Logical::local_timestamp, 3},
                                   {"local-timestamp-micros", Kind::int64, Logical::local_timestamp, 6},
                                   {"local-timestamp-nanos", Kind::int64, Logical::local_timestamp, 9}};

void set_logical_type(object definition, AvroType& type) {
  const std::string_view name = member<std::string_view>(definition, "logicalType").value_or("");
  for (const TimeType& time : time_types) {
    if (time.name == name && time.kind == type.kind)
      std::tie(type.logical, type.scale) = std::tie(time.logical, time.scale);
  }
  if (type.kind == Kind::string && member<std::string_view>(definition, "sqlType") == "JSON")
    type.logical = Logical::json;
  const bool is_fixed = type.kind == Kind::fixed;
  if (name == "uuid" && (type.kind == Kind::string || (is_fixed && type.width == 16))) type.logical = Logical::uuid;
  if (name == "duration" && is_fixed && type.width == 12) type.logical = Logical::duration;
  if (name != "decimal" || !(is_fixed || type.kind == Kind::bytes)) return;
  const std::int64_t precision = member<std::int64_t>(definition, "precision").value_or(0);
  const std::int64_t scale = member<std::int64_t>(definition, "scale").value_or(0);
  if (precision < 1 || precision > most_decimal_digits || scale < 0 || scale > precision) return;
  type.logical = Logical::decimal;
  type.precision = static_cast<int>(precision);
  type.scale = static_cast<int>(scale);
}

/// Names are not checked, since writers such as Polars leave them empty or put any text in them.
class Parser {
 public:
  explicit Parser(std::deque<AvroType>& types) : types_(types) {}

  const AvroType* parse(element schema, const std::string& name_space) {
    if (schema.is_string()) return named(schema.get_string().value_unsafe(), name_space);
    if (schema.is_array()) return parse_union(schema.get_array().value_unsafe(), name_space);
    if (!schema.is_object()) fail_schema("has ", quote(simdjson::minify(schema)), " in place of a type");
    const object definition = schema.get_object().value_unsafe();
    const std::string_view word = member<std::string_view>(definition, "type").value_or("");
    if (word == "record" || word == "error") return parse_record(definition, name_space);
    if (word == "enum") return parse_enum(definition, name_space);
    if (word == "fixed") return parse_fixed(definition, name_space);
    if (word == "array") return parse_collection(Kind::array, "items", definition, name_space);
    if (word == "map") return parse_collection(Kind::map, "values", definition, name_space);
    AvroType* type = primitive(word);
    if (type == nullptr) return parse(required<element>(definition, "type"), name_space);
    type->attributes = attributes_of(definition, {"type"});
    set_logical_type(definition, *type);
    return type;
  }

 private:
  AvroType& add(Kind kind) {
    if (types_.size() >= heaviest_schema) fail_heavy();
    return types_.emplace_back(AvroType{kind});
  }

  [[noreturn]] static void fail_heavy() {
    fail_schema("has more than ", with_commas(heaviest_schema), " types and symbols, which is the limit");
  }

  static void count_part(AvroType& whole, const AvroType& part) {
    whole.has_recursion = whole.has_recursion || part.has_recursion;
    whole.depth = std::max(whole.depth, part.depth + (whole.kind == Kind::choice ? 0 : 1));
    add_weight(whole, part.weight, part.name);
    if (whole.depth > deepest_schema) fail_schema("is nested more than ", deepest_schema, " deep, which is the limit");
  }

  /// A long name counts as several types, since it is copied wherever its type is used.
  static void add_weight(AvroType& type, std::uint64_t weight, std::string_view name) {
    type.weight += weight + name.size() / 128;
    if (type.weight > heaviest_schema) fail_heavy();
  }

  static void set_width(AvroType& type, std::uint64_t width) { type.width = type.least_bytes = width; }

  AvroType* primitive(std::string_view name) {
    const auto* const found = std::ranges::find(primitive_names, name);
    if (found == std::end(primitive_names)) return nullptr;
    AvroType& type = add(static_cast<Kind>(found - std::begin(primitive_names)));
    if (type.kind == Kind::null || type.kind == Kind::boolean) set_width(type, type.kind == Kind::null ? 0 : 1);
    if (type.kind == Kind::float32 || type.kind == Kind::float64) set_width(type, type.kind == Kind::float32 ? 4 : 8);
    return &type;
  }

  const AvroType* named(std::string_view name, const std::string& name_space) {
    if (const AvroType* type = primitive(name)) return type;
    const std::size_t dot = name.rfind('.');
    auto found = dot == std::string_view::npos
                     ? defined_.find({name_space, std::string(name)})
                     : defined_.find({std::string(name, 0, dot), std::string(name.substr(dot + 1))});
    // A name in the null namespace has no other spelling.
    if (found == defined_.end()) found = defined_.find({"", std::string(name)});
    if (found == defined_.end()) fail_schema("uses the type ", quote(name), " without defining it");
    if (!open_records_.contains(found->second)) return found->second;
    found->second->holds_itself = true;
    AvroType& recursion = add(Kind::recursion);
    recursion.name = found->second->name;
    recursion.children = {found->second};
    recursion.least_bytes = 0;
    recursion.has_recursion = true;
    return &recursion;
  }

  AvroType& define(Kind kind, object definition, const std::string& name_space, std::string_view content) {
    AvroType& type = add(kind);
    const auto name = required<std::string_view>(definition, "name");
    const std::size_t dot = name.rfind('.');
    type.name = name.substr(dot + 1);
    type.name_space = dot != std::string_view::npos
                          ? name.substr(0, dot)
                          : member<std::string_view>(definition, "namespace").value_or(name_space);
    if (type.name_space.size() > longest_namespace)
      fail_schema("has a namespace of ", size_text(type.name_space.size()));
    type.attributes = attributes_of(definition, {"type", "name", "namespace", content});
    defined_[{type.name_space, type.name}] = &type;
    return type;
  }

  const AvroType* parse_record(object definition, const std::string& name_space) {
    AvroType& record = define(Kind::record, definition, name_space, "fields");
    open_records_.insert(&record);
    set_width(record, 0);
    for (const element entry : required<simdjson::dom::array>(definition, "fields")) {
      if (!entry.is_object()) fail_schema("has ", quote(simdjson::minify(entry)), " in place of a field");
      const object field = entry.get_object().value_unsafe();
      const auto name = required<std::string_view>(field, "name");
      const std::string_view column = member<std::string_view>(field, column_attribute).value_or(name);
      const AvroType* type = parse(required<element>(field, "type"), record.name_space);
      record.fields.push_back(
          {std::string(name), std::string(column), type, attributes_of(field, {"name", "type", column_attribute})});
      count_part(record, *type);
      add_weight(record, 0, column);
      if (type->width != 0) record.children.push_back(type);
      record.least_bytes += type->least_bytes;
      record.width = record.width && type->width ? std::optional(record.least_bytes) : std::nullopt;
    }
    open_records_.erase(&record);
    return &record;
  }

  const AvroType* parse_enum(object definition, const std::string& name_space) {
    AvroType& type = define(Kind::enumeration, definition, name_space, "symbols");
    std::set<std::string_view> seen;
    for (const element entry : required<simdjson::dom::array>(definition, "symbols")) {
      std::string_view symbol;
      if (entry.get(symbol) != simdjson::SUCCESS || !seen.insert(symbol).second)
        fail_schema("has the invalid or repeated symbol ", quote(simdjson::minify(entry)));
      type.symbols.emplace_back(symbol);
      add_weight(type, 1, symbol);
    }
    return &type;
  }

  const AvroType* parse_fixed(object definition, const std::string& name_space) {
    AvroType& type = define(Kind::fixed, definition, name_space, "size");
    const auto size = required<std::uint64_t>(definition, "size");
    if (size > widest_fixed)
      fail_schema("has a fixed type of ", size_text(size), "; the limit is ", size_text(widest_fixed));
    set_width(type, size);
    set_logical_type(definition, type);
    return &type;
  }

  const AvroType* parse_collection(Kind kind, std::string_view content, object definition,
                                   const std::string& name_space) {
    AvroType& type = add(kind);
    type.children = {parse(required<element>(definition, content), name_space)};
    type.attributes = attributes_of(definition, {"type", content});
    count_part(type, *type.children[0]);
    return &type;
  }

  const AvroType* parse_union(simdjson::dom::array branches, const std::string& name_space) {
    AvroType& type = add(Kind::choice);
    for (const element entry : branches) {
      const AvroType* branch = type.children.emplace_back(parse(entry, name_space));
      if (branch->kind == Kind::choice) fail_schema("has a union directly inside a union");
      type.value_branches += branch->kind == Kind::null ? 0 : 1;
      count_part(type, *branch);
    }
    return &type;
  }

  std::deque<AvroType>& types_;
  /// By namespace and name.
  std::map<std::pair<std::string, std::string>, AvroType*> defined_;
  std::set<const AvroType*> open_records_;
};

}  // namespace

const AvroType& AvroType::without_null() const {
  if (value_branches != 1) return *this;
  return **std::ranges::find_if(children, [](const AvroType* branch) { return branch->kind != Kind::null; });
}

AvroSchema::AvroSchema(const std::string& json) {
  simdjson::dom::parser parser;
  element top;
  simdjson::error_code error = parser.parse(json).get(top);
  if (error != simdjson::SUCCESS) error = parser.parse(with_quoted_floats(json)).get(top);
  if (error == simdjson::DEPTH_ERROR) fail_schema("is nested more than ", deepest_schema, " deep, which is the limit");
  if (error != simdjson::SUCCESS) fail_schema("is not valid JSON");
  root_ = Parser(types_).parse(top, "");
  only_column_.push_back({"value", "value", root_});
}

std::string in_quotes(std::string_view text) {
  Array<char> out;
  append_json_string(Buffer::copy_of(text).view(), out);
  return std::string(view_of(out));
}

}  // namespace cleave::core::avro
