#pragma once

#include "io/table/table.h"

namespace cleave::core {

/// Checks and counts the records of a text file while it is still being unpacked. It works from the head that the top
/// of the file shows, and stops at anything unusual, which is then left to the scan. Belongs to one thread.
class EarlyScan {
 public:
  EarlyScan(const Work& work, const ReadOptions& options) : work_(work), options_(options) {}

  /// Reads one more piece of what has been spooled so far. False if there is none.
  bool step(const Input& so_far);
  /// None unless the whole file has turned out to have the same head.
  std::vector<EarlyPiece> pieces_for(const Input& input, const FileHead& head) &&;

 private:
  void open(const Input& so_far);
  bool read_piece(const Input& so_far);

  const Work& work_;
  const ReadOptions& options_;
  FileHead head_;
  std::optional<Table> table_;
  std::uint64_t piece_size_ = 0;
  std::vector<EarlyPiece> pieces_;
  bool has_stopped_ = false;
};

}  // namespace cleave::core
