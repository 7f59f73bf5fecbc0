
#include "base/assert.h"
#include "base/text.h"
#include "io/text/column_parser.h"
#include "io/text/quick_cells.h"

namespace cleave::core {
namespace {

/// Of thousands of columns, only so many hold their values at a time.
constexpr std::size_t tile_columns = 16;

/// A tile's text and marks should stay in the first cache while one column after another is parsed.
std::size_t tile_rows(const Records& records) {
  constexpr std::size_t tile_bytes = std::size_t{12} << 10;
  return std::clamp<std::size_t>(tile_bytes * records.rows() / (records.text.size() + 1) / 64 * 64 + 64, 128, 1024);
}

bool parse_short_tile(const SpellingSource& spellings, std::size_t read, Range rows, ColumnParser& parser) {
  for (std::size_t first = rows.begin; first < rows.end; first += most_short_numbers) {
    ShortCells cells(std::min<std::size_t>(most_short_numbers, rows.end - first));
    spellings.as_short_cells(read, first, cells);
    if (!parser.parse_short(cells, first)) return false;
  }
  return true;
}

bool parse_label_tile(const CellSource& source, const SpellingSource& spellings, std::size_t read, std::size_t first,
                      std::span<std::string_view> buffer, ColumnParser& parser) {
  spellings.whole(read, first, buffer);
  const auto cell_at = [&](std::size_t index) {
    std::string_view cell;
    source(read, first + index, {&cell, 1});
    return cell;
  };
  return parser.parse_spellings(buffer, std::cref(cell_at));
}

/// A piece is larger than the near caches, and the processor does not foresee a walk down a column.
void prefetch_rows(const Records& records, std::size_t first, std::size_t count) {
  if (first + count >= records.rows()) return;
  prefetch(records.text.substr(records.starts[first], records.starts[first + count] - records.starts[first]));
  if (records.marks.separators.empty()) return;
  const std::uint32_t* before = &records.marks.separators_before[first];
  prefetch(std::span(records.marks.separators).subspan(before[0], before[count] - before[0]));
}

/// Gives all rows to the parsers of the reads from `first_read` on. False if a cell does not fit `--type`.
bool parse_tiles(Records& records, const Table& table, std::span<const ColumnRead> reads, std::size_t first_read,
                 const CellSource& source, const SpellingSource& spellings, std::span<ColumnParser> parsers) {
  const std::size_t tile = tile_rows(records);
  Array<std::string_view> buffer(tile);
  const bool has_shortcut = spellings.whole && table.options.nulls.empty();
  const bool reads_all_text = reads.size() <= tile_columns && 2 * reads.size() > table.names().size();
  const std::size_t prefetched = reads_all_text ? tile / parsers.size() : 0;
  for (std::size_t tile_start = 0; tile_start < records.rows(); tile_start += tile) {
    const Range rows{tile_start, std::min(tile_start + tile, records.rows())};
    for (std::size_t read = first_read; read < first_read + parsers.size(); ++read) {
      ColumnParser& parser = parsers[read - first_read];
      if (prefetched > 0) prefetch_rows(records, rows.end + read * prefetched, prefetched);
      if (has_shortcut && parser.expects_short_numbers() && parse_short_tile(spellings, read, rows, parser)) continue;
      if (has_shortcut && parser.expects_few_spellings() &&
          parse_label_tile(source, spellings, read, rows.begin, {buffer.data(), rows.size()}, parser))
        continue;
      for (std::size_t first = tile_start; first <= tile_start;) {
        const std::span cells(buffer.data(), std::min(tile, records.rows() - first));
        source(read, first, cells);
        apply_null_texts(cells, table.options.nulls);
        const ColumnParser::Outcome outcome = parser.parse(cells, first);
        if (outcome == ColumnParser::Outcome::misfit) {
          records.fail_on(parser.misfit_row(),
                          misfit_problem(table, reads[read].column, cells[parser.misfit_row() - first]));
          return false;
        }
        first = outcome == ColumnParser::Outcome::start_again ? 0 : first + tile;
      }
    }
  }
  return true;
}

/// Leaves the first text that is not UTF-8 as the records' fault.
class Utf8Check {
 public:
  Utf8Check(Records& records, const Table& table) : records_(records), table_(table) {}

  void check(std::uint32_t column, const ColumnParser& parser) {
    const PieceReport& report = records_.report;
    if (!is_all_utf8_)
      is_all_utf8_ = records_.marks.is_ascii || is_utf8(records_.text.substr(0, report.end - report.begin));
    const auto bad = *is_all_utf8_ ? std::nullopt : parser.first_text_not_in_utf8();
    if (!bad) return;
    const auto [row, text] = *bad;
    if (report.fault && report.fault->offset <= report.begin + records_.starts[row]) return;
    records_.fail_on(row, cat(quote(text), " in column ", quote(table_.names()[column]),
                              " is not UTF-8; name the file's encoding, such as ", option("encoding", "windows-1252")));
  }

 private:
  Records& records_;
  const Table& table_;
  std::optional<bool> is_all_utf8_;
};

}  // namespace

void apply_null_texts(std::span<std::string_view> cells, std::span<const std::string> nulls) {
  if (nulls.empty()) return;
  for (std::string_view& cell : cells) {
    if (std::ranges::find(nulls, cell) != nulls.end()) cell = {};
  }
}

std::string misfit_problem(const Table& table, std::uint32_t column, std::string_view cell) {
  const Type type = table.forced_types[column].value_or(Type::text);
  return cat(quote(cell), " in column ", quote(table.names()[column]), " does not fit ", option("type"), " ",
             name_of(type), "; see ", option("null"),
             DataType{type}.is_time()                          ? cat(" and ", option("date-format"))
             : type == Type::floating || type == Type::decimal ? cat(" and ", flag("decimal-comma"))
                                                               : "");
}

Block parse_columns(Records& records, const Table& table, const TableFile& file, std::span<const ColumnRead> reads,
                    const CellSource& source, const SpellingSource& spellings) {
  CLEAVE_ASSERT(records.report.evidence.empty());
  Utf8Check utf8(records, table);
  Block chunks;
  std::vector<ColumnParser> parsers;
  for (std::size_t done = 0; done < reads.size(); done += parsers.size()) {
    parsers.clear();
    for (const ColumnRead& read : reads.subspan(done, std::min(tile_columns, reads.size() - done))) {
      parsers.emplace_back(read.as_spelled ? CellRules{Type::text} : table.rules_for(read.column, file), read.evidence,
                           records.rows());
    }
    if (!parse_tiles(records, table, reads, done, source, spellings, parsers)) return {};
    for (std::size_t i = 0; i < parsers.size(); ++i) {
      const ColumnRead& read = reads[done + i];
      records.report.evidence.push_back(parsers[i].evidence());
      if (read.shown && parsers[i].type().kind == Type::text) utf8.check(read.column, parsers[i]);
      if (read.kept) chunks.push_back(parsers[i].encoded(read.as_spelled));
    }
  }
  return chunks;
}

}  // namespace cleave::core
