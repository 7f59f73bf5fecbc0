#include "io/formats/libsvm/libsvm.h"

#include <algorithm>

#include "base/text.h"
#include "io/text/parse_columns.h"
#include "io/text/top.h"

namespace cleave::core {

FileHead read_libsvm_head(const InputBytes& bytes, const ReadOptions& options) {
  const Top top(bytes, options);
  const std::string_view line = top.first_line();
  FileHead head{.dialect = {"", false},
                .preamble = std::string(top.bom()),
                .data_begin = std::min(top.offset(), bytes.size()),
                .record_size = line.size()};
  if (!line.empty()) head.dialect.line_end = line.substr(line.find_first_of("\r\n"));
  if (!top.text().empty()) head.names = {"label", "features"};
  return head;
}

Block parse_libsvm_columns(Records& records, const Table& table, const TableFile& file,
                           std::span<const ColumnRead> given) {
  std::vector<ColumnRead> reads(given.begin(), given.end());
  for (ColumnRead& read : reads) read.evidence.seen |= read.column == 0 ? 0U : Evidence::text;
  return parse_columns(records, table, file, reads,
                       [&](std::size_t read, std::size_t first, std::span<std::string_view> cells) {
                         for (std::size_t i = 0; i < cells.size(); ++i) {
                           const std::string_view line = trim(records.without_line_end(first + i));
                           const std::size_t gap = std::min(line.find_first_of(" \t"), line.size());
                           const std::size_t plus = line.starts_with('+') ? 1 : 0;
                           cells[i] = reads[read].column == 0 ? line.substr(plus, gap - plus) : trim(line.substr(gap));
                         }
                       });
}

}  // namespace cleave::core
