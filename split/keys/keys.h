#pragma once

#include "mrtask/runtime/job.h"
#include "mrtask/runtime/work.h"
#include "mrtask/store/frame_info.h"

namespace cleave::core {

/// A column of the source that a method looks at.
struct KeyColumn {
  std::uint32_t column = 0;
  /// The text as the file spells it, and not the parsed value.
  bool as_spelled = false;
  /// Of images, only their hashes are wanted.
  bool hashes_images = false;

  bool operator==(const KeyColumn&) const = default;
};

/// Some columns of a frame.
struct KeyFrame {
  FrameInfo frame{};
  std::vector<std::uint32_t> columns{};
  /// Where to keep the columns that are computed from these.
  Keep keep = Keep::while_room;

  /// All columns of a frame.
  static KeyFrame whole(FrameInfo frame, Keep keep = Keep::while_room);

  Schema schema() const;
  std::vector<Need> needs(std::size_t chunk) const { return frame.needs(chunk, columns); }
  const Field& field(std::size_t index = 0) const { return frame.schema[columns[index]]; }
  KeyFrame only(std::size_t index) const { return {frame, {columns[index]}, keep}; }
  /// The first column of another frame, with this one's `keep`.
  KeyFrame with(FrameInfo other) const { return {std::move(other), {0}, keep}; }
  /// A new frame with one number for each row.
  FrameInfo numbers(SetId set) const { return frame.beside(set, {{"", {Type::integer}}}); }
  CLEAVE_SERIALIZABLE;
};

/// The columns of frames with one layout, in one frame. Chunks are shared.
KeyFrame side_by_side(Job& job, const std::vector<KeyFrame>& frames);

/// All that an assigner sees of its source: the layout and the key columns.
struct Keys {
  /// A frame is its own keys.
  static Keys of_frame(const FrameInfo& frame);

  /// The columns that the arguments name. Each must be among those `held`.
  KeyFrame find(std::span<const std::string> arguments, bool as_spelled = false) const;

  /// The column of `frame` that holds a column of the source.
  std::uint32_t place_of(const KeyColumn& column) const;

  /// All columns of the source.
  std::vector<std::string> names{};
  FrameInfo frame{};
  /// What each column of the frame holds; empty if it is the source itself.
  std::vector<KeyColumn> held{};
  Keep keep = Keep::while_room;
};

/// Adds the columns that the arguments name, where they are not there yet.
void add_key_columns(std::span<const std::string> names, std::span<const std::string> arguments, bool as_spelled,
                     std::vector<KeyColumn>& columns);

}  // namespace cleave::core
