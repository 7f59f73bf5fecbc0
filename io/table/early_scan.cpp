#include "io/table/early_scan.h"

#include "io/table/open_table.h"
#include "io/text/line_format.h"

namespace cleave::core {

bool EarlyScan::step(const Input& so_far) try {
  constexpr std::uint64_t enough_for_a_head = std::uint64_t{4} << 20;
  if (has_stopped_ || so_far.size() < enough_for_a_head) return false;
  if (!table_) open(so_far);
  return !has_stopped_ && read_piece(so_far);
} catch (const Error&) {
  // If the whole file has that fault too, it is reported in its turn.
  has_stopped_ = true;
  return false;
}

void EarlyScan::open(const Input& so_far) {
  has_stopped_ = dynamic_cast<const LineFormat*>(so_far.format.format) == nullptr || options_.skip_last.value_or(0) > 0;
  if (has_stopped_) return;
  std::vector heads{head_ = so_far.format->read_head(InputBytes(work_, so_far), options_, nullptr)};
  Observer nobody;
  table_ = join_files({so_far}, heads, options_, nobody);
  piece_size_ = LineFormat::size_of_pieces(*table_, so_far.format->piece_size);
}

bool EarlyScan::read_piece(const Input& so_far) {
  TableFile& file = table_->files.front();
  const std::uint64_t begin = pieces_.empty() ? file.data_begin : pieces_.back().report.end;
  const std::uint64_t end = file.data_begin + (pieces_.size() + 1) * piece_size_;
  if (so_far.id != file.input.id || end + Input::spool_block > so_far.size()) return false;
  std::vector<std::uint64_t>& blocks = file.input.spooled_blocks;
  blocks.insert(blocks.end(), so_far.spooled_blocks.begin() + std::ssize(blocks), so_far.spooled_blocks.end());
  file.data_end = file.input.spooled_size = so_far.size();

  PieceReport report;
  if (begin < end) report = read_columns(work_, *table_, {0, begin, end, true}, {}).report;
  // A record that reaches the end of the spool may go on.
  has_stopped_ = begin >= end || report.fault || report.end >= so_far.size();
  if (!has_stopped_) pieces_.push_back({end, std::move(report)});
  return !has_stopped_;
}

std::vector<EarlyPiece> EarlyScan::pieces_for(const Input& input, const FileHead& head) && {
  const bool is_alike = table_ && table_->files.front().input.id == input.id && head.names == head_.names &&
                        head.dialect == head_.dialect && head.reader_notes == head_.reader_notes;
  return is_alike ? std::move(pieces_) : std::vector<EarlyPiece>();
}

}  // namespace cleave::core
