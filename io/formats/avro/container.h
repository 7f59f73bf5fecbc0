#pragma once

// An object container file is a header and then blocks. A block is its count of records, its size, the records as the
// codec packed them, and the sync marker that also ends the header.

#include <map>

#include "io/formats/avro/binary.h"

namespace cleave::core::avro {

inline constexpr std::string_view magic = "Obj\x01";
inline constexpr std::size_t sync_size = 16;

struct Header {
  /// Moves the cursor past it. Throws Damage.
  static Header read(Cursor& cursor);
  /// The same for bytes that hold only a header, and need not be padded.
  static Header of(std::string_view bytes);
  /// The specification draws the marker at random. Here it is a hash of the rest, so that equal runs write equal files.
  std::string with_own_marker() const;
  /// Of all that it says, in whatever order.
  std::uint64_t hash() const;

  std::string schema{};
  std::string codec{};
  /// All other entries.
  std::map<std::string, std::string> metadata{};
  std::string sync{};
};

/// What stands before a block's records.
struct BlockHead {
  /// Throws Damage.
  static BlockHead read(Cursor& cursor);

  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;

  static constexpr std::size_t longest = 2 * longest_number;
};

/// The count of the next run of an array's or a map's items, or 0 at the end. A writer may negate the count, and then
/// adds the run's size.
std::uint64_t read_item_count(Cursor& cursor);

}  // namespace cleave::core::avro
