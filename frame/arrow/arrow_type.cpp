#include "frame/arrow/arrow_type.h"

#include <array>
#include <bit>

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {
namespace {

constexpr std::string_view integer_formats = "cCsSiIlL";
constexpr std::string_view float_formats = "efg";
constexpr std::string_view time_units = "smun";
const Metadata::value_type uuid_extension{"ARROW:extension:name", "arrow.uuid"};

/// The precision, the scale and the bits of `d:25,2`.
std::array<int, 3> decimal_parameters(const std::string& format) {
  std::array<int, 3> numbers{0, 0, 128};
  const std::vector<std::string> given = split_at(format.substr(2), ',');
  for (std::size_t i = 0; i < std::min(given.size(), numbers.size()); ++i) numbers[i] = std::stoi(given[i]);
  return numbers;
}

ArrowShape shape_of(const std::string& format, const std::string& name) {
  using enum ArrowShape::Kind;
  static const std::map<std::string, ArrowShape> plain{
      {"n", {null}},       {"b", {bits}},       {"u", {bytes, 4}},   {"z", {bytes, 4}},   {"U", {bytes, 8}},
      {"Z", {bytes, 8}},   {"vu", {view}},      {"vz", {view}},      {"+l", {list, 4}},   {"+m", {list, 4}},
      {"+L", {list, 8}},   {"+s", {record}},    {"tdD", {fixed, 4}}, {"tts", {fixed, 4}}, {"ttm", {fixed, 4}},
      {"tiM", {fixed, 4}}, {"tin", {fixed, 16}}};
  if (const auto found = plain.find(format); found != plain.end()) return found->second;
  if (const std::size_t at = integer_formats.find(format); format.size() == 1 && at != std::string::npos)
    return {fixed, std::size_t{1} << at / 2};
  if (const std::size_t at = float_formats.find(format); format.size() == 1 && at != std::string::npos)
    return {fixed, std::size_t{2} << at};
  if (format.starts_with("t")) return {fixed, 8};
  if (format.starts_with("d:")) return {fixed, static_cast<std::size_t>(decimal_parameters(format)[2] / 8)};
  if (format.starts_with("w:")) return {fixed, std::stoul(format.substr(2))};
  if (format.starts_with("+w:")) return {fixed_list, std::stoul(format.substr(3))};
  fail("column ", quote(name), " has the Arrow type ", quote(format),
       " (a union, a list view or run ends), which cleave cannot carry; cast it first");
}

/// The C interface has a count of pairs, and then each key and each value after its length.
Metadata decode_metadata(const char* at) {
  const auto take_number = [&at] { return load_unaligned<std::uint32_t>(std::exchange(at, at + 4)); };
  const auto take_text = [&] {
    const std::uint32_t length = take_number();
    return std::string(std::exchange(at, at + length), length);
  };
  Metadata metadata;
  for (std::uint32_t pairs = at == nullptr ? 0 : take_number(); pairs > 0; --pairs)
    metadata.insert({take_text(), take_text()});
  return metadata;
}

std::string encode_metadata(const Metadata& metadata) {
  const auto number = [](std::uint32_t count) { return std::string(reinterpret_cast<const char*>(&count), 4); };
  std::string bytes = number(metadata.size());
  for (const auto& [key, value] : metadata) bytes += cat(number(key.size()), key, number(value.size()), value);
  return bytes;
}

std::string usual_format(const DataType& type) {
  switch (type.kind) {
    case Type::boolean: return "b";
    case Type::integer: return {integer_formats[2 * std::countr_zero(type.bits / 8U) + (type.is_unsigned ? 1 : 0)]};
    case Type::floating: return {float_formats[std::countr_zero(type.bits / 16U)]};
    case Type::decimal: return type.bits == 256 ? cat("d:76,", type.scale, ",256") : cat("d:38,", type.scale);
    case Type::text: return "u";
    case Type::uuid: return "w:16";
    case Type::date: return "tdD";
    case Type::timestamp: return cat("ts", time_units[type.scale / 3], ":", type.zone);
    default: return "z";
  }
}

struct ExportedSchema {
  std::string format, name, metadata;
  std::vector<Released<ArrowSchema>> children;
  std::vector<ArrowSchema*> pointers;
};

}  // namespace

ArrowType ArrowType::of(const ArrowSchema& schema) {
  ArrowType type{schema.format, schema.name != nullptr ? schema.name : "", decode_metadata(schema.metadata),
                 schema.flags};
  type.shape = shape_of(type.format, type.name);
  for (const ArrowSchema* child : std::span(schema.children, schema.n_children)) type.children.push_back(of(*child));
  if (schema.dictionary == nullptr) return type;
  type.shape.kind = ArrowShape::dictionary;
  type.children.push_back(of(*schema.dictionary));
  return type;
}

ArrowType ArrowType::of(const Field& field) {
  ArrowType type{usual_format(field.type)};
  type.shape = shape_of(type.format, field.name);
  if (field.type.kind == Type::uuid) type.metadata = {uuid_extension};
  if (!field.descriptor.empty()) type = unpack<ArrowType>({field.descriptor, {}});
  type.name = field.name;
  return type;
}

ArrowType ArrowType::of(const Schema& schema, Metadata metadata) {
  ArrowType type{"+s", "", std::move(metadata), 0, {}, {ArrowShape::record}};
  for (const Field& field : schema) type.children.push_back(of(field));
  return type;
}

ArrowType ArrowType::make(std::string format, std::string name, std::vector<ArrowType> children) {
  const ArrowShape shape = shape_of(format, name);
  return {.format = std::move(format), .name = std::move(name), .children = std::move(children), .shape = shape};
}

DataType ArrowType::data_type() const {
  const auto bits = static_cast<std::uint16_t>(shape.width * 8);
  if (shape.kind == ArrowShape::dictionary) return children[0].data_type();
  if (format == "b") return {Type::boolean};
  if (format == "n" || format == "u" || format == "U" || format == "vu") return {Type::text};
  if (format == "w:16" && std::ranges::count(metadata, uuid_extension) > 0) return {Type::uuid, 128};
  if (format == "z" || format == "Z" || format == "vz" || format.starts_with("w:")) return {Type::binary};
  if (format.size() == 1 && float_formats.find(format) != std::string::npos) return {Type::floating, bits};
  if (format.size() == 1) return {Type::integer, bits, format[0] < 'a'};
  if (format.starts_with("d:")) return {Type::decimal, bits, false, decimal_parameters(format)[1]};
  if (format.starts_with("td")) return {Type::date};
  if (format.starts_with("tD")) return {Type::integer};
  if (format.starts_with("ts"))
    return {Type::timestamp, 64, false, 3 * static_cast<int>(time_units.find(format[2])), format.substr(4)};
  return {Type::opaque};
}

Field ArrowType::field() const { return {name, data_type(), pack(*this).head}; }

void ArrowType::export_to(ArrowSchema& schema) const {
  auto owner = std::make_unique<ExportedSchema>(ExportedSchema{format, name, encode_metadata(metadata), {}, {}});
  owner->children = std::vector<Released<ArrowSchema>>(children.size());
  for (std::size_t i = 0; i < children.size(); ++i)
    children[i].export_to(*owner->pointers.emplace_back(&owner->children[i]));
  const bool is_dictionary = shape.kind == ArrowShape::dictionary;
  schema = {owner->format.c_str(),
            owner->name.c_str(),
            metadata.empty() ? nullptr : owner->metadata.data(),
            flags % index_flag,
            is_dictionary ? 0 : std::ssize(children),
            owner->pointers.data(),
            is_dictionary ? owner->pointers[0] : nullptr,
            [](ArrowSchema* released) {
              delete static_cast<ExportedSchema*>(released->private_data);
              released->release = nullptr;
            },
            owner.release()};
}

bool ArrowType::is_laid_out_like(const ArrowType& other) const {
  const auto alike = [this](const ArrowType& a, const ArrowType& b) {
    return a.is_laid_out_like(b) && (shape.kind != ArrowShape::record || a.name == b.name);
  };
  return format == other.format && shape.kind == other.shape.kind &&
         std::ranges::equal(children, other.children, alike);
}

bool is_row_number(const Field& field) {
  return field.type.kind == Type::integer && (ArrowType::of(field).flags & ArrowType::unnamed_flag) != 0;
}

void add_index_columns(const Schema& schema, std::vector<std::uint32_t>& columns) {
  for (std::uint32_t column = 0; column < schema.size(); ++column) {
    if ((ArrowType::of(schema[column]).flags & ArrowType::index_flag) != 0 && std::ranges::count(columns, column) == 0)
      columns.push_back(column);
  }
}

}  // namespace cleave::core
