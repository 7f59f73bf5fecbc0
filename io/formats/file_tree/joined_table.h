#pragma once

// The table of `--join`: read like any other, matched with the files, and dealt to the parts with them.

#include "frame/values.h"
#include "io/formats/file_tree/walk.h"
#include "io/output/writer.h"
#include "mrtask/store/frame_info.h"

namespace cleave::core {

struct JoinedTable {
  /// Scans it. Nothing if the options name none. With `--per-folder` it has one file for each root.
  static std::optional<JoinedTable> open(Job& job, std::span<const Root> roots, const ReadOptions& options,
                                         NodeId reader);

  /// Without the spelled key.
  std::span<const Field> columns() const { return std::span(frame.schema).first(frame.schema.size() - 1); }
  /// How the parts' shares are written.
  WritePlan share_plan() const;

  Table table{};
  /// All columns, and then the key as it is spelled.
  FrameInfo frame{};
  std::uint32_t key = 0;
  bool is_per_folder = false;
  std::string share_name{};
};

/// Its rows, in the memory of the node that lists the files.
class JoinedRows {
 public:
  /// `chunks` has the sections of all of the frame's blocks.
  JoinedRows(const Work& work, const JoinedTable& joined, const Block& chunks);

  /// Stands for no row. All its values are null.
  std::uint32_t none() const { return static_cast<std::uint32_t>(keys_.size()); }
  /// The row for each of a root's rows. Throws where that is ambiguous.
  Array<std::uint32_t> match(const FileRows& rows, std::uint32_t root_number, const Root& root, Remarks& remarks) const;
  Buffer column(std::size_t number, std::span<const std::uint32_t> rows) const;
  /// Appends a row as FileRow::joined holds it.
  void pack(std::uint32_t row, Array<char>& out) const;

 private:
  const JoinedTable& joined_;
  std::vector<Block> blocks_;
  std::vector<Values> columns_;
  /// If they are copied to the shares.
  std::vector<Values> records_;
  Array<char> key_bytes_;
  Array<std::string_view> keys_;
  Array<std::uint32_t> file_of_row_;
};

/// The chunks that `plan` writes, of rows that were packed. They must lie in padded memory.
Block unpack_joined_rows(const WritePlan& plan, std::vector<std::string_view> rows);

}  // namespace cleave::core
