#include "frame/value_json.h"

#include <nlohmann/json.hpp>

#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"

namespace cleave::core {

Json value_json(const DataType& type, const Values& values, std::size_t row) {
  if (is_missing(values, row)) return nullptr;
  if (type.kind == Type::boolean) return values.integers[row] != 0;
  if (type.kind == Type::floating && std::isfinite(values.floats[row])) return values.floats[row];
  if (type.kind != Type::integer) return text_of(type, values, row);
  return type.is_unsigned ? Json(static_cast<std::uint64_t>(values.integers[row])) : Json(values.integers[row]);
}

Json finite(double number) { return std::isfinite(number) ? Json(number) : Json(); }

Json values_json(const Field& field, const Buffer& chunk) {
  if (field.type.kind == Type::opaque) return values_json({}, opaque_as_text(field, chunk));
  const Values values = decode(chunk);
  Json all = Json::array();
  for (std::size_t row = 0; row < values.size(); ++row) all.push_back(value_json(field.type, values, row));
  return all;
}

}  // namespace cleave::core
