#include "split/keys/keys.h"

#include "base/text.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {

KeyFrame side_by_side(Job& job, const std::vector<KeyFrame>& frames) {
  Schema schema;
  for (const KeyFrame& frame : frames) std::ranges::copy(frame.schema(), std::back_inserter(schema));
  return map_chunks<"split.join_columns">([](ChunkInput& chunk) { return chunk.columns; }).store(job, frames, schema);
}

KeyFrame KeyFrame::whole(FrameInfo frame, Keep keep) {
  const Array<std::uint32_t> all = first_numbers(frame.schema.size());
  return {std::move(frame), {all.begin(), all.end()}, keep};
}

Schema KeyFrame::schema() const {
  Schema fields;
  for (const std::uint32_t column : columns) fields.push_back(frame.schema[column]);
  return fields;
}

Keys Keys::of_frame(const FrameInfo& frame) { return {names_of(frame.schema), frame}; }

KeyFrame Keys::find(std::span<const std::string> arguments, bool as_spelled) const {
  KeyFrame found{frame, find_columns(names, arguments), keep};
  for (std::uint32_t& column : found.columns) {
    column = place_of({column, as_spelled});
    if (const Field& field = frame.schema.at(column); field.type.kind == Type::opaque) {
      fail("column ", quote(field.name), " holds lists, structs or maps, which cannot be keys");
    }
  }
  return found;
}

std::uint32_t Keys::place_of(const KeyColumn& column) const {
  return held.empty() ? column.column : static_cast<std::uint32_t>(std::ranges::find(held, column) - held.begin());
}

void add_key_columns(std::span<const std::string> names, std::span<const std::string> arguments, bool as_spelled,
                     std::vector<KeyColumn>& columns) {
  for (const std::uint32_t column : find_columns(names, arguments)) {
    if (std::ranges::count(columns, KeyColumn{column, as_spelled}) == 0) columns.push_back({column, as_spelled});
  }
}

CLEAVE_SERIALIZE(KeyFrame, frame, columns, keep)

}  // namespace cleave::core
