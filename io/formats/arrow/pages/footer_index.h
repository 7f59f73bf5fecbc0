#pragma once

// What a Parquet file's footer says of its row groups. Arrow takes longer to parse a small file's footer than it takes
// to split the file's rows, and most files of a table differ in nothing else.

#include <optional>
#include <string>
#include <vector>

#include "io/formats/arrow/pages/leaf.h"

namespace cleave::core {

/// One leaf in one row group. The numbers are parquet.thrift's.
struct ChunkEntry {
  /// Whether LeafReader knows its encodings, and finds its pages in this file.
  bool has_known_pages() const;
  /// Whether every data page holds indices into the dictionary.
  bool is_all_dictionary() const { return dictionary_offset && !has_uncoded_pages; }
  /// Where its first page is.
  std::uint64_t start() const;
  /// About what its values take.
  std::uint64_t decoded_bytes() const;

  std::int64_t type = -1;
  std::int64_t codec = -1;
  /// A bit for each encoding that it lists.
  std::uint64_t encodings = 0;
  std::int64_t entries = 0;
  std::int64_t plain_bytes = 0;
  std::int64_t text_bytes = 0;
  std::int64_t data_offset = 0;
  std::optional<std::int64_t> dictionary_offset{};
  bool has_uncoded_pages = false;
  /// It is encrypted, or in another file.
  bool is_hidden = false;
};

struct FooterIndex {
  struct Group {
    std::int64_t rows = -1;
    std::vector<ChunkEntry> chunks{};
  };

  /// Nothing if the bytes are damaged.
  static std::optional<FooterIndex> parse(std::string_view footer);

  /// The bytes of the schema and of the key-value metadata. Files that have the same have the same Arrow schema.
  std::string description{};
  std::vector<Group> groups{};
};

}  // namespace cleave::core
