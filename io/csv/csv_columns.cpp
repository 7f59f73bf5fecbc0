#include "io/csv/csv_columns.h"

#include "io/text/parse_columns.h"

namespace cleave::core {
namespace {

template <class Visit>
void for_each_field(const Records& records, const TableFile& file, std::uint32_t field, std::size_t first,
                    std::size_t count, Visit visit) {
  const char* text = records.text.data();
  const std::uint32_t* separators = records.marks.separators.data();
  const std::uint32_t* separators_before = records.marks.separators_before.data() + first;
  const std::uint32_t* starts = records.starts.data() + first;
  const std::uint32_t* line_ends = records.marks.line_ends.data() + first;
  const std::uint32_t fields_after = file.fields - 1 - field;
  const auto width = static_cast<std::uint32_t>(file.dialect.separator.size());
  const bool padded = file.dialect.skips_spaces();
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t next = separators_before[i] - fields_after;
    const std::uint32_t begin = field == 0 ? starts[i] : separators[next - 1] + width;
    const std::uint32_t end = fields_after == 0 ? line_ends[i] : separators[next];
    const std::string_view spelled(text + begin, end - begin);
    visit(i, padded ? without_padding(spelled, file.dialect) : spelled);
  }
}

}  // namespace

void find_fields(const Records& records, const TableFile& file, std::uint32_t field, std::size_t first,
                 std::span<std::string_view> fields) {
  for_each_field(records, file, field, first, fields.size(),
                 [&](std::size_t i, std::string_view spelled) { fields[i] = spelled; });
}

Block parse_csv_columns(Records& records, const Table& table, const TableFile& file,
                        std::span<const ColumnRead> reads) {
  // A value whose quotes are undoubled is written here at its field's own offset, so it can be parsed again.
  Array<char> scratch(reads.empty() ? 0 : records.text.size());
  const int quote = file.dialect.quotes ? '"' : 256;
  const auto cells_of = [&](std::size_t read, std::size_t first, std::span<std::string_view> cells) {
    for_each_field(records, file, file.field_of(reads[read].column), first, cells.size(),
                   [&, out = cells.data()](std::size_t i, std::string_view spelled) {
                     if (*spelled.data() == quote && !spelled.empty()) {
                       out[i] = unquote(spelled, scratch.data() + (spelled.data() - records.text.data()));
                     } else {
                       out[i] = {spelled.empty() ? nullptr : spelled.data(), spelled.size()};
                     }
                   });
  };
  return parse_columns(records, table, file, reads, cells_of);
}

}  // namespace cleave::core
