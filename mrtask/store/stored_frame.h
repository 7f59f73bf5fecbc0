#pragma once

// What snapshots and the coordinator's state share: a frame's columns as JSON, in a file that checks itself.

#include <functional>
#include <string_view>

#include "base/json.h"
#include "mrtask/store/frame_info.h"

namespace cleave::core {

/// A frame's schema and format notes, which may hold any bytes.
Json columns_json(const FrameInfo& frame);
/// A frame with those columns, and no chunks yet. Call it within StoredFormat::read().
FrameInfo frame_of_columns(const Json& stored);

/// A kind of JSON file that carries its name, its version and a checksum of its content.
struct StoredFormat {
  /// Such as "snapshot".
  std::string_view name;
  std::uint64_t version;

  std::string write(const Json& content) const;
  /// Passes the content to `take`. Throws an error that names `file` if the text is of another kind or a later version,
  /// if it is damaged, or if `take` meets a field that is missing or of the wrong type.
  void read(std::string_view text, const std::string& file, const std::function<void(const Json&)>& take) const;
};

/// For the `take` of StoredFormat::read(): the file counts as damaged unless this holds.
void require_stored(bool is_sound);
/// The reverse of hex_text(), likewise.
std::uint64_t stored_hex(std::string_view text);

}  // namespace cleave::core
