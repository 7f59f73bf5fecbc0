#include "io/table/column_types.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "frame/widen.h"

namespace cleave::core {
namespace {

/// Adds the categories of `b` to those of `a`, and widens the indices to number them all.
void join_categories(ArrowType& a, const ArrowType& b) {
  std::set<std::string> known(a.categories.begin(), a.categories.end());
  std::ranges::copy_if(b.categories, std::back_inserter(a.categories),
                       [&](const std::string& entry) { return known.insert(entry).second; });
  auto next = b.categories.begin();
  for (const std::string& entry : a.categories) next += next != b.categories.end() && *next == entry ? 1 : 0;
  if (next != b.categories.end()) a.flags &= ~ARROW_FLAG_DICTIONARY_ORDERED;  // The two orders disagree.
  if (a.shape.width < 4 && (b.shape.width > a.shape.width || known.size() >> (8 * a.shape.width - 1) != 0))
    std::tie(a.format, a.shape.width) = std::pair(std::string("i"), 4);
}

/// The type that holds the values of both, with the flags and metadata on which they agree. Values inside lists and
/// structs are never converted, so their types may differ only in ways that leave an opaque value's bytes the same.
std::optional<ArrowType> common_arrow_type(ArrowType a, ArrowType b, bool may_convert) {
  using enum ArrowShape::Kind;
  b.name = a.name;
  if (a.value_type().shape.kind == null) std::swap(a, b);
  a.flags |= b.flags & ARROW_FLAG_NULLABLE;
  if (b.value_type().shape.kind == null) return a;
  a.flags &= b.flags | ARROW_FLAG_NULLABLE;
  for (const char* key : {"ARROW:extension:name", "ARROW:extension:metadata"}) {
    if (a.metadata.contains(key) && b.metadata.contains(key) && a.metadata[key] != b.metadata[key]) return std::nullopt;
  }
  std::erase_if(a.metadata, [&](const auto& pair) { return std::ranges::count(b.metadata, pair) == 0; });
  const auto become = [&a](ArrowType other) {
    std::tie(other.name, other.metadata) = std::tie(a.name, a.metadata);
    other.flags = a.flags & ~ARROW_FLAG_DICTIONARY_ORDERED;
    return other;
  };

  if (a.shape.kind == dictionary || b.shape.kind == dictionary) {
    const auto values = common_arrow_type(a.value_type(), b.value_type(), may_convert && a.shape.kind != b.shape.kind);
    if (values && a.shape.kind == b.shape.kind) {
      a.children = {*values};
      join_categories(a, b);
      return a;
    }
    const auto plain = values ? values : common_arrow_type(a.value_type(), b.value_type(), may_convert);
    return plain ? std::optional(become(*plain)) : std::nullopt;
  }
  if (a.format == b.format || (lower(a.format) == "+l" && lower(b.format) == "+l")) {
    if (a.children.size() != b.children.size()) return std::nullopt;
    for (std::size_t i = 0; i < a.children.size(); ++i) {
      const auto child = common_arrow_type(a.children[i], b.children[i], false);
      if (!child || (a.shape.kind == record && child->name != b.children[i].name)) return std::nullopt;
      a.children[i] = *child;
    }
    return a;
  }
  const auto has_length = [](const ArrowType& type) { return type.shape.kind == bytes || type.shape.kind == view; };
  // A duration is read as a bare count, which does not know its unit.
  const bool converts = may_convert && !a.format.starts_with("tD") && !b.format.starts_with("tD");
  const auto wider = common_type(a.data_type(), b.data_type());
  if (!wider || wider->kind == Type::opaque || !(converts || (has_length(a) && has_length(b)))) return std::nullopt;
  return become(ArrowType::of(Field{a.name, *wider}));
}

}  // namespace

void unify_column_types(Table& table, const std::vector<FileHead>& heads) {
  for (std::uint32_t column = 0; column < table.head.schema.size(); ++column) {
    Field& field = table.head.schema[column];
    field.name = table.names()[column];
    for (std::size_t i = 0; i < heads.size(); ++i) {
      if (heads[i].schema.empty()) continue;
      const bool has = table.files[i].has(column);
      const Field& own = has ? heads[i].schema[table.files[i].field_of(column)] : field;
      if (has && own == field) continue;
      auto common = common_arrow_type(ArrowType::of(field), ArrowType::of(own), true);
      if (!common) {
        fail(printable(table.files[i].input.name), ": column ", quote(field.name), " is of type ",
             name_of(own.type.kind), ", which does not go with the ", own.type.kind == field.type.kind ? "other " : "",
             name_of(field.type.kind), " of earlier files; cast it, or read the files apart");
      }
      if (!has) common->flags %= ArrowType::index_flag;
      field = common->field();
    }
  }
}

}  // namespace cleave::core
