#include "split/keys/keys.h"

#include <algorithm>

#include "base/text.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {

namespace {

struct JoinColumns {
  static constexpr std::string_view name = "split.join_columns";
  std::vector<KeyFrame> frames;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all;
    for (const KeyFrame& frame : frames) std::ranges::copy(frame.needs(chunk), std::back_inserter(all));
    return all;
  }
  void map(Work& work, std::size_t chunk, Block columns) const {
    work.put(set, chunk, std::move(columns), frames.front().keep);
  }
  void serialize(auto& archive) { archive(frames, set); }
};

}  // namespace

KeyFrame side_by_side(Job& job, const std::vector<KeyFrame>& frames) {
  KeyFrame joined{frames.front().frame.beside(job.new_set(), {}), {}, frames.front().keep};
  for (const KeyFrame& frame : frames) {
    for (const Field& field : frame.schema()) {
      joined.columns.push_back(joined.columns.size());
      joined.frame.schema.push_back(field);
    }
  }
  run(job, JoinColumns{frames, joined.frame.set}, joined.frame.homes);
  return joined;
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
