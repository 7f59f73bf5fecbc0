#include "io/formats/avro/schema_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.h"
#include "frame/arrow/members.h"
#include "io/formats/avro/arrow_types.h"

namespace cleave::core::avro {
namespace {

/// Punctuation becomes `_`, and a letter beyond ASCII `_x` and its code point.
std::string legal_name(std::string_view name) {
  std::string legal = name.empty() || (name[0] >= '0' && name[0] <= '9') ? "_" : "";
  while (!name.empty()) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &code);
    name.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
    const bool is_allowed = (code >= '0' && code <= '9') || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
    legal += is_allowed ? static_cast<char>(code) : '_';
    if (std::array<char, 8> hex{'x'}; code >= 0x80)
      legal.append(hex.data(), std::to_chars(&hex[1], hex.data() + hex.size(), code, 16).ptr);
  }
  return legal;
}

/// Hands out names, and numbers those that are taken.
class NameTable {
 public:
  bool try_take(const std::string& name) { return last_number_.try_emplace(name, 1).second; }
  std::string take(const std::string& name) {
    std::string own = name;
    while (!try_take(own)) own = cat(name, "_", ++last_number_[name]);
    return own;
  }

 private:
  std::map<std::string, std::uint64_t> last_number_;
};

std::string logical(std::string_view type, std::string_view name, std::string_view more = "") {
  return cat(R"({"type":")", type, R"(","logicalType":")", name, '"', more, '}');
}

std::string decimal(int precision, int scale) {
  return logical("bytes", "decimal", cat(R"(,"precision":)", precision, R"(,"scale":)", scale));
}

std::string field_text(const std::string& name, const std::string& column, const std::string& type,
                       std::string_view attributes) {
  const std::string alias = name == column ? "" : cat(",", in_quotes(column_attribute), ":", in_quotes(column));
  return cat(R"({"name":)", in_quotes(name), R"(,"type":)", type, attributes, alias, '}');
}

/// Defines each named type where it is first used. `outer` is always the namespace of the definition around.
class Printer {
 public:
  std::string print(const AvroType& type, const std::string& outer) {
    if (type.kind == Kind::recursion) return print(*type.children[0], outer);
    if (const auto found = full_names_.find(&type); found != full_names_.end()) return in_quotes(found->second);
    std::vector<std::string> parts;
    switch (type.kind) {
      case Kind::record: return print_record(type, outer, {});
      case Kind::fixed: return cat(open("fixed", type, outer), R"(,"size":)", type.least_bytes, '}');
      case Kind::enumeration:
        std::ranges::transform(type.symbols, std::back_inserter(parts), in_quotes);
        return cat(open("enum", type, outer), R"(,"symbols":[)", join(parts, ","), "]}");
      case Kind::array:
        return cat(R"({"type":"array","items":)", print(*type.children[0], outer), type.attributes, '}');
      case Kind::map: return cat(R"({"type":"map","values":)", print(*type.children[0], outer), type.attributes, '}');
      case Kind::choice:
        for (const AvroType* branch : type.children) parts.push_back(print(*branch, outer));
        return cat('[', join(parts, ","), ']');
      default:
        const std::string name = in_quotes(primitive_names[static_cast<int>(type.kind)]);
        return type.attributes.empty() ? name : cat(R"({"type":)", name, type.attributes, '}');
    }
  }

  std::string print_record(const AvroType& record, const std::string& outer,
                           const std::optional<std::string>& new_column) {
    const std::string start = open("record", record, outer);
    std::vector<std::string> fields;
    NameTable names;
    for (const AvroField& field : record.fields) {
      names.try_take(field.name);
      fields.push_back(field_text(field.name, field.column, print(*field.type, record.name_space), field.attributes));
    }
    if (new_column) fields.push_back(field_text(names.take(legal_name(*new_column)), *new_column, R"("string")", ""));
    return close_record(start, fields);
  }

  /// A record that is called like `like`. `kept` has, for each member, the field whose definition it keeps, or null.
  std::string derive_record(const ArrowType& members, const AvroType& like, const std::string& outer,
                            std::span<const AvroField* const> kept = {}) {
    const std::string start = open("record", like, outer);
    full_names_.erase(&like);
    std::vector<std::string> columns;
    for (const ArrowType& member : members.children) columns.push_back(member.name);
    const std::vector<std::string> names = legal_names(columns);
    std::vector<std::string> fields;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const ArrowType& member = members.children[i];
      const AvroField* own = i < kept.size() ? kept[i] : nullptr;
      if (own != nullptr) {
        fields.push_back(field_text(names[i], member.name, print(*own->type, like.name_space), own->attributes));
      } else {
        const std::string type = derive(member, names[i], like.name_space);
        fields.push_back(field_text(names[i], member.name, type, member.is_nullable() ? R"(,"default":null)" : ""));
      }
    }
    return close_record(start, fields);
  }

 private:
  /// The start of a definition, under a name that no other has.
  std::string open(std::string_view word, const AvroType& type, const std::string& outer) {
    const std::string prefix = type.name_space.empty() ? "" : type.name_space + ".";
    const std::string wanted = type.name.empty() ? "Row" : legal_name(type.name);
    const bool is_reserved = std::ranges::count(primitive_names, wanted) > 0;
    const std::string& full_name = full_names_[&type] = names_.take(cat(prefix, wanted, is_reserved ? "_" : ""));
    return cat(R"({"type":")", word, R"(","name":)", in_quotes(std::string_view(full_name).substr(prefix.size())),
               type.name_space == outer ? "" : cat(R"(,"namespace":)", in_quotes(type.name_space)), type.attributes);
  }

  static std::string close_record(const std::string& start, std::span<const std::string> fields) {
    return cat(start, R"(,"fields":[)", join(fields, ","), "]}");
  }

  /// `name` is for the types that need one.
  std::string derive(const ArrowType& type, const std::string& name, const std::string& outer) {
    if (type.value_type().shape.kind == ArrowShape::null) return R"("null")";
    const std::string values = derive_values(type.value_type(), name, outer);
    return type.is_nullable() ? cat(R"(["null",)", values, ']') : values;
  }

  std::string derive_fixed(std::size_t size, const std::string& name, const std::string& outer,
                           std::string attributes) {
    const AvroType fixed{.kind = Kind::fixed,
                         .name = name,
                         .name_space = outer,
                         .attributes = std::move(attributes),
                         .least_bytes = size};
    std::string text = print(fixed, outer);
    full_names_.erase(&fixed);
    return text;
  }

  std::string derive_values(const ArrowType& type, const std::string& name, const std::string& outer) {
    const DataType own = type.data_type();
    switch (own.kind) {
      case Type::boolean: return R"("boolean")";
      case Type::integer:
        if (own.is_unsigned && own.bits == 64) return decimal(20, 0);
        return own.bits + (own.is_unsigned ? 1 : 0) <= 32 ? R"("int")" : R"("long")";
      case Type::floating: return own.bits == 64 ? R"("double")" : R"("float")";
      case Type::decimal:
        if (own.scale < 0) fail("Avro has no decimals of negative scale, which ", quote(name), " holds; cast it first");
        return decimal(std::max(std::stoi(type.format.substr(2)), own.scale), own.scale);
      case Type::text: return is_json_text(type) ? R"({"type":"string","sqlType":"JSON"})" : R"("string")";
      case Type::binary:
        return type.shape.kind == ArrowShape::fixed ? derive_fixed(type.shape.width, name, outer, "") : R"("bytes")";
      case Type::uuid: return logical("string", "uuid");
      case Type::date: return logical("int", "date");
      case Type::timestamp: {
        constexpr std::array units{"millis", "millis", "micros", "nanos"};
        return logical("long", cat(own.zone.empty() ? "local-" : "", "timestamp-", units[own.scale / 3]));
      }
      default: return derive_opaque(type, name, outer);
    }
  }

  std::string derive_opaque(const ArrowType& type, const std::string& name, const std::string& outer) {
    if (type.format.starts_with("tt"))
      return type.shape.width == 4 ? logical("int", "time-millis") : logical("long", "time-micros");
    if (type.format.starts_with("ti")) return derive_fixed(12, name, outer, R"(,"logicalType":"duration")");
    if (type.shape.kind == ArrowShape::record) return derive_record(type, {.name = name, .name_space = outer}, outer);
    const ArrowType& item = type.children[0];
    if (type.format == "+m" && item.children[0].data_type().kind == Type::text)
      return cat(R"({"type":"map","values":)", derive(item.children[1], name, outer), '}');
    return cat(R"({"type":"array","items":)", derive(item, name, outer), '}');
  }

  NameTable names_;
  std::map<const AvroType*, std::string> full_names_;
};

}  // namespace

std::string schema_text(const AvroSchema& schema, const std::optional<std::string>& new_column) {
  return new_column ? Printer().print_record(schema.root(), "", new_column) : Printer().print(schema.root(), "");
}

std::string schema_text(const Schema& columns, const AvroSchema* source) {
  std::map<std::string_view, const AvroField*> known;
  if (source != nullptr) {
    for (const AvroField& field : source->columns()) known.emplace(field.column, &field);
  }
  std::vector<const AvroField*> kept;
  for (const Field& column : columns) {
    const auto found = known.find(column.name);
    // A recursive value has become JSON text.
    const bool is_kept =
        found != known.end() && !found->second->type->has_recursion && column_type_of(*found->second).field() == column;
    kept.push_back(is_kept ? found->second : nullptr);
  }
  const AvroType unnamed;
  const bool has_name = source != nullptr && source->root().kind == Kind::record;
  return Printer().derive_record(ArrowType::of(columns, {}), has_name ? source->root() : unnamed, "", kept);
}

std::vector<std::string> legal_names(std::span<const std::string> names) {
  NameTable taken;
  std::vector<std::string> legal;
  for (const std::string& name : names) legal.push_back(legal_name(name) == name && taken.try_take(name) ? name : "");
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (legal[i].empty()) legal[i] = taken.take(legal_name(names[i]));
  }
  return legal;
}

}  // namespace cleave::core::avro
