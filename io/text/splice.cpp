#include "io/text/splice.h"

#include "base/text.h"
#include "frame/chunk_format.h"
#include "frame/json_text.h"
#include "io/formats/csv/csv_records.h"
#include "io/text/records_draft.h"

namespace cleave::core {

std::string last_cell(const Table& table, const std::string& column, const std::string& text) {
  Array<char> cell;
  if (table.format.is_delimited()) {
    append_separator(table.head.dialect, cell);
    append_field(text, table.head.dialect, cell);
  } else {
    cell.push_back(',');
    append_json_string(column, cell);
    cell.push_back(':');
    append_json_string(text, cell);
  }
  return std::string(view_of(cell));
}

Buffer splice_cells(const Table& table, const Buffer& chunk, std::span<const std::string> cells,
                    std::span<const std::uint32_t> choices) {
  const ChunkView records(chunk);
  const bool is_json = !table.format.is_delimited();
  RecordsDraft out(chunk.size() + 16 * choices.size());
  for (std::size_t row = 0; row < choices.size(); ++row) {
    const std::string_view record = records.text(row);
    const std::size_t end = is_json ? record.rfind('}') : record.size() - (record.ends_with("\r\n") ? 2 : 1);
    copy_padded(out.bytes.extend(end), record.data(), end);
    const bool is_empty_object = is_json && trim(record.substr(0, end)) == "{";
    out.bytes.append(std::string_view(cells[choices[row]]).substr(is_empty_object ? 1 : 0));
    out.end_record(record.substr(end));
  }
  return std::move(out).finish();
}

}  // namespace cleave::core
