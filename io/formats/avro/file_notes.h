#pragma once

// What is kept of an Avro file's head, for reading its pieces and for writing files like it.

#include "io/formats/avro/codec.h"
#include "io/formats/avro/container.h"
#include "io/table/table.h"

namespace cleave::core::avro {

/// Where a block is.
struct BlockPlace {
  std::uint64_t start = 0;
  /// Its records, as they are stored, are `bytes` bytes from `content`.
  std::uint64_t content = 0;
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;

  std::uint64_t end() const { return content + bytes + sync_size; }
};

/// A file's `reader_notes`.
struct FileNotes {
  static FileNotes of(const std::string& packed);
  std::string packed() const;

  /// Empty if it says the same as that of the table's header.
  std::string schema{};
  Codec codec = Codec::null;
  std::string sync{};
  std::uint64_t header_bytes = 0;
  std::uint64_t header_hash = 0;
  /// The size of the first block, as it is stored and when it is unpacked.
  std::uint64_t block_bytes = 0;
  std::uint64_t unpacked_bytes = 0;
  /// All blocks, if they are too large to be pieces; see large_blocks.h.
  std::vector<BlockPlace> large_blocks{};
};

/// A table's `format_notes` hold a header, in Avro's own encoding.
std::string notes_of(const Header& header);
/// Nothing for the notes of another format.
std::optional<Header> header_in(const std::string& format_notes);
/// The JSON of a file's schema.
std::string schema_of(const Table& table, const FileNotes& notes);

}  // namespace cleave::core::avro
