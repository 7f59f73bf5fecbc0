#include "io/table/scan.h"

#include <numeric>
#include <tuple>

#include "base/text.h"
#include "io/filter/filter_rows.h"
#include "io/image/image_columns.h"
#include "io/input/read_hints.h"
#include "io/table/input_checksum.h"
#include "io/table/open_table.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct ScanPieces {
  static constexpr std::string_view name = "io.scan";
  Table table;
  std::vector<ColumnRead> reads;
  std::vector<std::uint64_t> pieces;
  SetId set = 0;
  Keep keep = Keep::in_memory;
  std::shared_ptr<TablePass> pass{};

  void setup(Work& work) { pass = std::make_shared<TablePass>(work, table.files); }
  void serialize(auto& archive) { archive(table, reads, pieces, set, keep); }

  PieceReport map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const Piece& piece = table.pieces[pieces[item]];
    ParsedPiece parsed = read_columns(work, table, piece, reads);
    // Nothing can come before a fault in the very first piece, so the rest need not be read.
    if (parsed.report.fault && pieces[item] == 0)
      fail_at(InputBytes(work, table.files[piece.file].input), *parsed.report.fault);
    if (parsed.report.rows > 0) work.put(set, pieces[item], std::move(parsed.chunks), keep);
    return std::move(parsed.report);
  }
};

/// Parses columns again where a piece's own cells suggested another type than the whole column has.
struct Retype {
  static constexpr std::string_view name = "io.retype";
  Table table;
  /// The reads whose columns are kept.
  std::vector<ColumnRead> reads;
  FrameInfo frame;
  std::vector<std::pair<std::uint64_t, std::vector<std::uint32_t>>> columns_by_chunk;
  Keep keep = Keep::in_memory;

  std::vector<Need> needs(std::size_t item) const { return {frame.need(columns_by_chunk[item].first)}; }
  void map(Work& work, std::size_t item, Block block) const {
    const auto& [chunk, columns] = columns_by_chunk[item];
    std::vector<ColumnRead> again;
    for (const std::uint32_t column : columns) again.push_back(reads[column]);
    const ParsedPiece parsed = read_columns(work, table, table.pieces[chunk], again);
    if (parsed.report.fault)
      fail_at(InputBytes(work, table.files[table.pieces[chunk].file].input), *parsed.report.fault);
    CLEAVE_ASSERT(parsed.chunks.size() == columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) block[columns[i]] = parsed.chunks[i];
    work.put(frame.set, frame.blocks[chunk], std::move(block), keep);
  }
};

struct ThrowFault {
  static constexpr std::string_view name = "io.fault";
  Input input;
  Fault fault;

  void map(Work& work, std::size_t /*item*/, const Block& /*inputs*/) const { fail_at(InputBytes(work, input), fault); }
};

struct ReadFirstRows {
  static constexpr std::string_view name = "io.first_rows";
  Table table;
  std::vector<ColumnRead> reads;
  std::uint64_t rows = 0;

  std::pair<std::vector<Block>, std::vector<ColumnRead>> map(Work& work, std::size_t /*item*/,
                                                             const Block& /*inputs*/) const {
    std::vector<Block> blocks;
    std::vector<ColumnRead> grown = reads;
    std::uint64_t found = 0;
    std::uint64_t next = 0;
    for (Piece piece : table.pieces) {
      if (found >= rows) break;
      if (!std::exchange(piece.exact, true)) piece.begin = next;
      if (piece.begin >= piece.end) continue;
      ParsedPiece parsed = read_columns(work, table, piece, reads);
      if (parsed.report.fault) fail_at(InputBytes(work, table.files[piece.file].input), *parsed.report.fault);
      next = parsed.report.end;
      found += parsed.report.rows;
      if (parsed.report.rows == 0) continue;
      blocks.push_back(std::move(parsed.chunks));
      for (std::size_t i = 0; i < reads.size(); ++i) grown[i].evidence.add(parsed.report.evidence[i]);
    }
    return {std::move(blocks), std::move(grown)};
  }
};

bool is_scanned(const Table& table) { return !table.pieces.empty() && table.pieces.front().rows; }

class Scanner {
 public:
  Scanner(Job& job, Table& table, std::vector<ColumnRead> reads, Keep keep)
      : job_(job),
        table_(table),
        keep_(keep),
        homes_(spread(table.pieces.size(), table.nodes)),
        reports_(homes_.size()),
        hashed_(table.files.size()) {
    out_.reads = std::move(reads);
    out_.frame.set = job.new_set();
    out_.frame.format_notes = table.head.format_notes;
  }

  Scanned scan() && {
    job_.stage("reading");
    std::vector<std::uint64_t> pending(table_.pieces.size());
    std::iota(pending.begin(), pending.end(), 0);
    if (is_repeat_) read_again(pending);
    pending.erase(pending.begin(), pending.begin() + take_early_pieces());
    for (; !is_repeat_ && !pending.empty(); pending = confirm()) read(pending);
    gather();
    if (std::exchange(table_.takes_checksums, false)) settle_checksums(job_, table_, std::move(hashed_));
    retype();
    tell();
    return std::move(out_);
  }

 private:
  /// Adopts the reports of an EarlyScan, and returns how many. The last piece is always read again, and the starts of
  /// the others are confirmed like any guess.
  std::ptrdiff_t take_early_pieces() {
    std::vector<EarlyPiece> early = std::exchange(table_.early_pieces, {});
    if (is_repeat_ || !out_.reads.empty()) return 0;
    std::ptrdiff_t count = 0;
    for (;
         count < std::ssize(early) && count + 1 < std::ssize(reports_) && early[count].end == table_.pieces[count].end;
         ++count)
      reports_[count] = std::move(early[count].report);
    return count;
  }

  void read(const std::vector<std::uint64_t>& pending) {
    std::vector<NodeId> placement;
    placement.reserve(pending.size());
    for (const std::uint64_t piece : pending) placement.push_back(homes_[piece]);
    auto reports = run(job_, ScanPieces{table_, out_.reads, pending, out_.frame.set, keep_}, placement);
    CLEAVE_ASSERT(reports.size() == pending.size());
    for (std::size_t i = 0; i < pending.size(); ++i) {
      std::ranges::copy(reports[i].block_hashes, std::back_inserter(hashed_[table_.pieces[pending[i]].file]));
      reports_[pending[i]] = std::move(reports[i]);
    }
  }

  /// The pieces are exact, though there may be gaps between them, and their records have been checked.
  void read_again(const std::vector<std::uint64_t>& all) {
    if (!out_.reads.empty()) read(all);
    for (const std::uint64_t i : all) {
      const Piece& piece = table_.pieces[i];
      PieceReport& report = reports_[i];
      if (report.fault) run_on(job_, homes_[i], ThrowFault{table_.files[piece.file].input, *report.fault});
      report = {.rows = piece.kept.empty() ? *piece.rows : piece.kept_rows().size(),
                .evidence = std::move(report.evidence)};
    }
  }

  /// A piece guessed its start right if the piece before it ended there. Returns the pieces to read again: the first
  /// that guessed wrong, whose start is now certain, and later ones that disagree with their neighbour.
  std::vector<std::uint64_t> confirm() {
    std::vector<std::uint64_t> wrong;
    std::uint64_t expected = confirmed_ == 0 ? 0 : reports_[confirmed_ - 1].end;
    for (std::size_t i = confirmed_; i < reports_.size(); ++i) {
      Piece& piece = table_.pieces[i];
      PieceReport& report = reports_[i];
      const TableFile& file = table_.files[piece.file];
      if (i == 0 || table_.pieces[i - 1].file != piece.file) expected = file.data_begin;
      if (expected != PieceReport::unsure && expected >= piece.end) {
        if (wrong.empty()) report = {.begin = expected, .end = expected};
      } else if (expected != PieceReport::unsure && report.begin != expected) {
        std::tie(piece.begin, piece.exact) = std::pair(expected, true);
        wrong.push_back(i);
        expected = PieceReport::unsure;
      } else {
        if (wrong.empty() && report.fault) run_on(job_, homes_[i], ThrowFault{file.input, *report.fault});
        expected = report.fault || report.begin == PieceReport::unsure ? PieceReport::unsure : report.end;
      }
      if (wrong.empty()) confirmed_ = i + 1;
    }
    return wrong;
  }

  void gather() {
    std::vector<Piece> pieces;
    for (std::size_t i = 0; i < reports_.size(); ++i) {
      const PieceReport& report = reports_[i];
      CLEAVE_ASSERT(!report.fault && report.begin != PieceReport::unsure);
      if (!report.rejected.empty()) out_.rejected.push_back(report.rejected);
      if (report.rows == 0) continue;
      pieces.push_back({table_.pieces[i].file, report.begin, report.end, true, report.rows, report.record_ends});
      if (!is_repeat_) table_.files[pieces.back().file].rows += report.rows;
      out_.frame.add_chunk(report.rows, i, homes_[i]);
      for (std::size_t read = 0; read < out_.reads.size(); ++read) out_.reads[read].evidence.add(report.evidence[read]);
    }
    if (!is_repeat_) table_.pieces = std::move(pieces);
  }

  void retype() {
    std::vector<ColumnRead> kept;
    std::vector<std::size_t> read_of;
    for (std::size_t i = 0; i < out_.reads.size(); ++i) {
      check_forced(out_.reads[i]);
      if (!out_.reads[i].kept) continue;
      kept.push_back(out_.reads[i]);
      read_of.push_back(i);
    }
    out_.frame.schema = schema_of(table_, kept);
    std::vector<std::pair<std::uint64_t, std::vector<std::uint32_t>>> columns_by_chunk;
    std::vector<NodeId> placement;
    for (std::size_t chunk = 0; chunk < table_.pieces.size(); ++chunk) {
      std::vector<std::uint32_t> columns;
      for (std::uint32_t i = 0; i < kept.size(); ++i) {
        const Evidence& own = reports_[out_.frame.blocks[chunk]].evidence[read_of[i]];
        if (own == kept[i].evidence) continue;
        const auto forced = table_.forced_types[kept[i].column];
        const bool lacks_hashes = own.has(Evidence::image) != kept[i].evidence.has(Evidence::image);
        if (lacks_hashes || Reading::of(own, forced) != Reading::of(kept[i].evidence, forced)) columns.push_back(i);
      }
      if (columns.empty()) continue;
      columns_by_chunk.emplace_back(chunk, std::move(columns));
      placement.push_back(out_.frame.homes[chunk]);
    }
    if (!placement.empty()) run(job_, Retype{table_, kept, out_.frame, std::move(columns_by_chunk), keep_}, placement);
  }

  void check_forced(const ColumnRead& read) const {
    const auto forced = table_.forced_types[read.column];
    if (read.as_spelled || !forced || field_of(table_, read).type.kind == *forced) return;
    fail("column ", quote(table_.names()[read.column]), " does not fit ", option("type"), " ", name_of(*forced), ": ",
         read.evidence.lacks_day_order()
             ? cat("no row tells day from month; add ", option("date-format", "%d/%m/%Y"), " or %m/%d/%Y")
             : "its rows are spelled in ways that contradict each other");
  }

  void tell() const {
    const auto total = [&](std::uint64_t PieceReport::* count) {
      return std::transform_reduce(reports_.begin(), reports_.end(), std::uint64_t{0}, std::plus(), std::mem_fn(count));
    };
    Observer& observer = job_.observer();
    if (const auto lines = total(&PieceReport::empty_lines))
      observer.note(cat("skipped ", count_of(lines, "empty line")));
    if (const auto rows = total(&PieceReport::bare_rows)) {
      observer.note(cat("skipped ", count_of(rows, "row"), " of bare separators (", flag("keep-blank-rows"),
                        " reads them as nulls)"));
    }
    if (const auto rows = total(&PieceReport::bad_rows)) {
      observer.note(cat("skipped ", count_of(rows, "row"), " ", table_.format->bad_rows));
    }
    for (const ColumnRead& read : out_.reads) {
      const Evidence& evidence = read.evidence;
      if (evidence.settles_on_text() && evidence.has(Evidence::integer | Evidence::fraction | Evidence::date)) {
        observer.note(cat("column ", quote(table_.names()[read.column]), " is text, since only some of its cells are ",
                          evidence.has(Evidence::date) ? "dates" : "numbers", " of one kind (", option("type"),
                          " names the first that is not)"));
      }
      if (evidence.settles_on_text() || !evidence.has(Evidence::either_order)) continue;
      observer.note(cat("column ", quote(table_.names()[read.column]),
                        evidence.lacks_day_order()
                            ? cat(" stays text, since no row tells day from month (see ", option("date-format"), ")")
                        : evidence.has(Evidence::needs_day_first)
                            ? " has the day before the month, as some rows show"
                            : " has the month before the day, as some rows show"));
    }
  }

  Job& job_;
  Table& table_;
  Keep keep_;
  std::vector<NodeId> homes_;
  std::vector<PieceReport> reports_;
  std::vector<std::vector<BlockHash>> hashed_;
  std::size_t confirmed_ = 0;
  bool is_repeat_ = is_scanned(table_);
  Scanned out_;
};

Scanned checked_scan(Job& job, Table& table, std::vector<ColumnRead> reads, Keep keep) {
  std::vector<std::uint32_t> columns;
  for (const ColumnRead& read : reads) columns.push_back(read.column);
  require_columns(table, columns);
  return Scanner(job, table, std::move(reads), keep).scan();
}

/// The condition needs the types of all rows, so it has a scan of its own. Returns the records that were bad.
Block apply_condition(Job& job, Table& table) {
  if (table.options.where.empty() || is_scanned(table)) return {};
  Scanned scanned = checked_scan(job, table, condition_reads(table), Keep::while_few);
  filter_pieces(job, table, scanned.frame);
  job.release(scanned.frame.set);
  return std::move(scanned.rejected);
}

}  // namespace

Scanned scan_table(Job& job, Table& table, std::vector<ColumnRead> reads, Keep keep) {
  Block rejected = apply_condition(job, table);
  if (!table.nested_fields && std::ranges::any_of(reads, &ColumnRead::may_nest))
    table.format->find_nested_types(job, table);
  Scanned scanned = checked_scan(job, table, std::move(reads), keep);
  if (!rejected.empty()) scanned.rejected = std::move(rejected);
  return scanned;
}

void settle_pieces(Job& job, Table& table) {
  if (is_scanned(table)) return;
  job.quietly([&] { job.release(Scanner(job, table, {}, Keep::while_few).scan().frame.set); });
}

std::vector<ColumnRead> selected_reads(const Table& table, bool kept, bool shown) {
  const std::vector<std::uint32_t> images = image_columns_among(table.names(), table.options.image_columns);
  std::vector<ColumnRead> reads;
  for (const std::uint32_t column : table.selected) {
    if (shown && !is_utf8(table.names()[column])) {
      fail("the column name ", quote(table.names()[column]), " is not UTF-8; name the file's encoding, such as ",
           option("encoding", "windows-1252"));
    }
    reads.push_back({.column = column, .shown = shown, .kept = kept, .may_nest = shown});
    reads.back().hashes_images = std::ranges::binary_search(images, column);
  }
  return reads;
}

Schema schema_of(const Table& table, std::span<const ColumnRead> reads) {
  Schema schema;
  for (const ColumnRead& read : reads) schema.push_back(field_of(table, read));
  return schema;
}

std::vector<Block> first_rows(Job& job, Table& table, std::uint64_t rows, std::vector<ColumnRead>& reads) {
  apply_condition(job, table);
  while (true) {
    auto [blocks, grown] = run_on(job, table.nodes.front(), ReadFirstRows{table, reads, rows});
    // Chunks that were read with less evidence may have other types.
    const bool settled =
        blocks.size() < 2 || std::ranges::equal(reads, grown, {}, &ColumnRead::evidence, &ColumnRead::evidence);
    reads = std::move(grown);
    if (settled) return std::move(blocks);
  }
}

}  // namespace cleave::core
