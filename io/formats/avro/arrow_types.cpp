#include "io/formats/avro/arrow_types.h"

#include "base/text.h"
#include "frame/arrow/members.h"

namespace cleave::core::avro {
namespace {

ArrowType never_null(ArrowType type) {
  type.flags = 0;
  return type;
}

ArrowType plain(std::string format) { return never_null(ArrowType::make(std::move(format), "")); }

ArrowType with_name(ArrowType type, std::string name) {
  type.name = std::move(name);
  return type;
}

ArrowType logical_type(const AvroType& type) {
  const char unit = std::string_view("smun")[type.logical == Logical::decimal ? 0 : type.scale / 3];
  switch (type.logical) {
    case Logical::json: return never_null(json_text_type(""));
    case Logical::date: return plain("tdD");
    case Logical::time: return plain(cat("tt", unit));
    case Logical::timestamp: return plain(cat("ts", unit, ":UTC"));
    case Logical::local_timestamp: return plain(cat("ts", unit, ":"));
    case Logical::decimal:
      return plain(cat("d:", type.precision, ",", type.scale, decimal_width(type) == 32 ? ",256" : ""));
    case Logical::uuid: return never_null(ArrowType::of(Field{"", {Type::uuid, 128}}));
    default: {
      // Arrow's intervals are signed, and cannot be written to Parquet.
      ArrowType duration = plain("+s");
      for (const char* part : {"months", "days", "milliseconds"})
        duration.children.push_back(with_name(plain("I"), part));
      return duration;
    }
  }
}

/// pyarrow cannot read dictionaries inside lists from a Parquet file of several row groups. The symbols are noted so
/// that the types of two enums differ.
ArrowType nested_enum_type(const AvroType& type) {
  ArrowType text = plain("u");
  text.metadata["avro.symbols"] = join(type.symbols, ",");
  return text;
}

ArrowType dictionary_type(const AvroType& type) {
  ArrowType dictionary = plain("i");
  dictionary.shape.kind = ArrowShape::dictionary;
  dictionary.children = {ArrowType::make("u", "")};
  for (const std::string& symbol : type.symbols) {
    const auto length = static_cast<std::uint32_t>(symbol.size());
    dictionary.categories.push_back(cat('\1', std::string_view(reinterpret_cast<const char*>(&length), 4), symbol));
  }
  return dictionary;
}

ArrowType struct_of_branches(const AvroType& choice) {
  ArrowType all = plain("+s");
  const std::vector<std::string> names = branch_names(choice);
  for (const AvroType* branch : choice.children) {
    if (branch->kind == Kind::null) continue;
    all.children.push_back(arrow_type_of(*branch, names[all.children.size()]));
    all.children.back().flags |= ARROW_FLAG_NULLABLE;
  }
  return all;
}

ArrowType union_type(const AvroType& choice) {
  if (choice.value_branches == 0) return {"n"};
  ArrowType type = choice.value_branches == 1 ? arrow_type_of(choice.without_null(), "") : struct_of_branches(choice);
  if (choice.value_branches < choice.children.size()) type.flags |= ARROW_FLAG_NULLABLE;
  return type;
}

ArrowType unnamed_type(const AvroType& type) {
  if (type.logical != Logical::none) return logical_type(type);
  switch (type.kind) {
    case Kind::null: return {"n"};
    case Kind::boolean: return plain("b");
    case Kind::int32: return plain("i");
    case Kind::int64: return plain("l");
    case Kind::float32: return plain("f");
    case Kind::float64: return plain("g");
    case Kind::bytes: return plain("z");
    case Kind::string: return plain("u");
    case Kind::fixed: return plain(cat("w:", type.least_bytes));
    case Kind::enumeration: return nested_enum_type(type);
    case Kind::choice: return union_type(type);
    case Kind::array: {
      ArrowType list = plain("+l");
      list.children.push_back(arrow_type_of(*type.children[0], "item"));
      return list;
    }
    case Kind::map: {
      ArrowType map = plain("+m");
      ArrowType& entries = map.children.emplace_back(with_name(plain("+s"), "entries"));
      entries.children.push_back(with_name(plain("u"), "key"));
      entries.children.push_back(arrow_type_of(*type.children[0], "value"));
      return map;
    }
    case Kind::record: {
      ArrowType record = plain("+s");
      for (const AvroField& field : type.fields) record.children.push_back(arrow_type_of(*field.type, field.column));
      return record;
    }
    default: return never_null(json_text_type(""));
  }
}

}  // namespace

ArrowType arrow_type_of(const AvroType& type, std::string name) {
  return with_name(unnamed_type(type), std::move(name));
}

ArrowType column_type_of(const AvroField& field) {
  ArrowType type = arrow_type_of(*field.type, field.column);
  if (field.type->without_null().kind != Kind::enumeration) return type;
  ArrowType dictionary = with_name(dictionary_type(field.type->without_null()), field.column);
  dictionary.flags = type.flags;
  return dictionary;
}

std::vector<std::string> branch_names(const AvroType& choice) {
  std::vector<std::string> names;
  for (const AvroType* branch : choice.children) {
    if (branch->kind == Kind::array || branch->kind == Kind::map) {
      names.emplace_back(branch->kind == Kind::array ? "array" : "map");
    } else if (branch->kind != Kind::null) {
      const bool is_named = branch->kind > Kind::string;
      names.emplace_back(is_named ? std::string_view(branch->name) : primitive_names[static_cast<int>(branch->kind)]);
    }
  }
  return unique_names(std::move(names));
}

}  // namespace cleave::core::avro
