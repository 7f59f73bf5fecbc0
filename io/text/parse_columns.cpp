
#include "base/assert.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "io/text/column_parser.h"

namespace cleave::core {
namespace {

std::size_t tile_rows(const Records& records) {
  constexpr std::size_t tile_bytes = std::size_t{64} << 10;
  return std::clamp<std::size_t>(tile_bytes * records.rows() / (records.text.size() + 1), 64, 1024);
}

std::optional<std::size_t> first_row_not_utf8(const Values& values) {
  const auto* bad = std::ranges::find_if_not(values.texts, is_utf8);
  return bad == values.texts.end() ? std::nullopt : std::optional<std::size_t>(bad - values.texts.begin());
}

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
                    const CellSource& source) {
  CLEAVE_ASSERT(records.report.evidence.empty());
  std::vector<ColumnParser> parsers;
  parsers.reserve(reads.size());
  for (const ColumnRead& read : reads) {
    parsers.emplace_back(read.as_spelled ? CellRules{Type::text} : table.rules_for(read.column, file), read.evidence,
                         records.rows());
  }
  const std::size_t tile = tile_rows(records);
  Array<std::string_view> buffer(tile);
  for (std::size_t tile_start = 0; tile_start < records.rows() && !reads.empty(); tile_start += tile) {
    for (std::size_t i = 0; i < reads.size(); ++i) {
      for (std::size_t first = tile_start; first <= tile_start;) {
        const std::span cells(buffer.data(), std::min(tile, records.rows() - first));
        source(i, first, cells);
        apply_null_texts(cells, table.options.nulls);
        const ColumnParser::Outcome outcome = parsers[i].parse(cells, first);
        if (outcome == ColumnParser::Outcome::misfit) {
          records.fail_on(parsers[i].misfit_row(),
                          misfit_problem(table, reads[i].column, cells[parsers[i].misfit_row() - first]));
          return {};
        }
        first = outcome == ColumnParser::Outcome::start_again ? 0 : first + tile;
      }
    }
  }

  Block chunks;
  std::optional<bool> all_utf8;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    const ColumnParser parser = std::move(parsers[i]);
    records.report.evidence.push_back(parser.evidence());
    if (reads[i].shown && parser.type().kind == Type::text) {
      if (!all_utf8)
        all_utf8 = records.marks.is_ascii || is_utf8(records.text.substr(0, records.report.end - records.report.begin));
      if (const auto row = *all_utf8 ? std::nullopt : first_row_not_utf8(parser.values());
          row &&
          !(records.report.fault && records.report.fault->offset <= records.report.begin + records.starts[*row])) {
        records.fail_on(*row,
                        cat(quote(parser.values().texts[*row]), " in column ", quote(table.names()[reads[i].column]),
                            " is not UTF-8; name the file's encoding, such as ", option("encoding", "windows-1252")));
      }
    }
    if (reads[i].kept) chunks.push_back(encode(parser.values()));
  }
  return chunks;
}

}  // namespace cleave::core
