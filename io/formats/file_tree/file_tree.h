#pragma once

// Files of any kind as a table. One node lists them, and keeps the list in its spill, in groups of rows. A file's bytes
// are read only for the column `content`, and to be copied.

#include "io/formats/file_tree/walk.h"
#include "io/output/writer.h"

namespace cleave::core {

/// The first columns of every such table. The last two need `--together`. Joined columns and fields follow.
enum class FileColumn : std::uint8_t { path, folder, name, stem, extension, bytes, content, files, partners };
std::uint32_t count_own_columns(const ReadOptions& options);

/// A stored group has these chunks, and then one for each column that is not the files' own.
enum GroupSection : std::uint8_t { records_section, unmatched_section, first_column_section };

/// What a writer needs besides the records. It travels as the header of a WritePlan.
struct TreeNotes {
  static TreeNotes of(const std::string& packed);
  std::string packed() const;

  std::vector<Root> roots{};
  /// Without one, files are cloned or copied.
  std::optional<Sharing> link{};
  /// How each part's share of the joined table is written, and its path in the part.
  std::optional<WritePlan> share{};
  std::string share_path{};
  /// The options, as JSON, that give the parts the columns of the source.
  std::string reading{};
};

Table open_file_tree(Job& job, const Listing& listing, const ReadOptions& options);
ParsedPiece read_file_columns(const Work& work, const Table& table, const Piece& piece,
                              std::span<const ColumnRead> reads);
Buffer read_file_records(const Work& work, const Table& table, const Piece& piece);
std::unique_ptr<FormatWriter> make_tree_writer(const WritePlan& plan, std::size_t trees);

/// Calls `take` with each block of a file's bytes. Throws if the file is not the one that was listed.
void read_listed_file(const Work& work, const Root& root, const ListedFile& file, Array<char>& block,
                      const std::function<void(std::string_view)>& take);
[[noreturn]] void fail_unmatched(const Root& root, const ListedFile& file);

}  // namespace cleave::core
