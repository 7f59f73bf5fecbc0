#include "split/keys.h"

#include <algorithm>

#include "base/text.h"

namespace cleave::core {

Schema KeyFrame::schema() const {
  Schema fields;
  for (const std::uint32_t column : columns) fields.push_back(frame.schema[column]);
  return fields;
}

Keys Keys::of_frame(const FrameInfo& frame) { return {names_of(frame.schema), frame}; }

KeyFrame Keys::find(std::span<const std::string> arguments, bool as_spelled) const {
  KeyFrame found{frame, find_columns(names, arguments), keep};
  for (std::uint32_t& column : found.columns) {
    if (!held.empty()) column = std::ranges::find(held, KeyColumn{column, as_spelled}) - held.begin();
    if (const Field& field = frame.schema.at(column); field.type.kind == Type::opaque) {
      fail("column ", quote(field.name), " holds lists, structs or maps, which cannot be keys");
    }
  }
  return found;
}

void add_key_columns(std::span<const std::string> names, std::span<const std::string> arguments, bool as_spelled,
                     std::vector<KeyColumn>& columns) {
  for (const std::uint32_t column : find_columns(names, arguments)) {
    if (std::ranges::count(columns, KeyColumn{column, as_spelled}) == 0) columns.push_back({column, as_spelled});
  }
}

}  // namespace cleave::core
