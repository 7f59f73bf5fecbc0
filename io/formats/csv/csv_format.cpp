#include <nlohmann/json.hpp>

#include "base/assert.h"
#include "base/hash.h"
#include "base/text.h"
#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/formats/csv/csv.h"

namespace cleave::core {
namespace {

/// As `--sep` reads it.
std::string separator_text(std::string_view separator) {
  std::string text;
  for (const char byte : separator) {
    const bool is_plain = byte >= ' ' && byte != '\\';
    text += is_plain ? std::string{byte} : byte == '\t' ? "\\t" : "\\x" + hex_text(byte & 0xFF).substr(14);
  }
  return text;
}

class CsvPrinter final : public RowPrinter {
 public:
  CsvPrinter(const WritePlan& plan, const Block& chunks) : plan_(plan) {
    CLEAVE_ASSERT(chunks.size() == plan.schema.size() && plan.dialect.separator.size() == 1);
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      const bool opaque = plan.schema[i].type.kind == Type::opaque;
      columns_.push_back(decode(opaque ? texts_.emplace_back(opaque_as_text(plan.schema[i], chunks[i])) : chunks[i]));
    }
  }

  bool print(std::size_t row, Array<char>& out) override {
    bool filled = columns_.size() == 1;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!is_missing(columns_[i], row)) {
        print_value(plan_.schema[i].type, columns_[i], row, out);
        filled = true;
      }
      out.push_back(i + 1 < columns_.size() ? plan_.dialect.separator[0] : '\n');
    }
    return filled;
  }

 private:
  void print_value(const DataType& type, const Values& values, std::size_t row, Array<char>& out) {
    if (values.storage != Storage::bytes) return append_text(type, values, row, out);
    if (type.kind != Type::decimal && type.kind != Type::uuid)
      return append_field(values.texts[row], plan_.dialect, out);
    text_.clear();
    append_text(type, values, row, text_);
    append_field(view_of(text_), plan_.dialect, out);
  }

  const WritePlan& plan_;
  Block texts_;
  std::vector<Values> columns_;
  Array<char> text_;
};

/// CSV and TSV differ only in their usual separator.
class DelimitedFormat final : public LineFormat {
 public:
  DelimitedFormat(std::string_view own_name, std::vector<std::string_view> extensions, std::string separator)
      : LineFormat({.name = own_name,
                    .other_extensions = std::move(extensions),
                    .family = "csv",
                    .has_text_cells = true,
                    .bad_rows = "with too many or too few fields"}),
        separator_(std::move(separator)) {}

  FileHead read_text_head(const InputBytes& bytes, const ReadOptions& options, const FileHead* first) const override {
    FileHead head = first != nullptr && !first->dialect.separator.empty()
                        ? follow_csv(bytes, separator_, options, *first)
                        : sniff_csv(bytes, separator_, options);
    warn_of_odd_rows(bytes, options, head);
    return head;
  }

  Block parse(Records& records, const Table& table, const TableFile& file,
              std::span<const ColumnRead> reads) const override {
    return parse_csv_columns(records, table, file, reads);
  }

  bool is_usual(const Table& table) const override {
    return table.format->family == family && std::ranges::all_of(table.files, [&](const TableFile& file) {
             return file.dialect.separator == separator_ && file.dialect.quotes && !file.dialect.spaced;
           });
  }

  std::string header_of(const Table& table, bool usual, const std::optional<std::string>& new_column) const override {
    const FileHead& head = table.head;
    if (!usual && head.header.empty()) return head.preamble;
    std::string names = rewrite_header(table);
    if (new_column) {
      check_room_after(names, head.dialect);
      names += new_cell(table, "", *new_column);
    }
    return usual ? names + "\n" : head.preamble + names + head.dialect.line_end;
  }

  Buffer read_records(const Work& work, const Table& table, const Piece& piece, bool plain_line_ends) const override {
    return read_csv_records(work, table, piece, plain_line_ends);
  }

  std::string new_cell(const Table& table, const std::string& /*column*/, const std::string& text) const override {
    Array<char> cell;
    append_separator(table.head.dialect, cell);
    append_field(text, table.head.dialect, cell);
    return std::string(view_of(cell));
  }

  Buffer add_cells(const Table& table, const Buffer& records, std::span<const std::string> cells,
                   std::span<const std::uint32_t> choices) const override {
    check_room_for_cell(table, records);
    return LineFormat::add_cells(table, records, cells, choices);
  }

  void complete(WritePlan& plan) const override {
    plan.dialect = {separator_};
    Array<char> header;
    for (const Field& field : plan.schema) {
      if (!header.empty()) header.append(separator_);
      append_field(field.name, plan.dialect, header);
    }
    plan.header = cat(view_of(header), "\n");
  }

  std::unique_ptr<RowPrinter> make_printer(const WritePlan& plan, const Block& columns) const override {
    return std::make_unique<CsvPrinter>(plan, columns);
  }

  void add_reading_options(const WritePlan& plan, Json& options) const override {
    options["sep"] = separator_text(plan.dialect.separator);
    options[plan.names_columns ? "header" : "no_header"] = true;
    options["skip"] = "0";
    options["keep_blank_rows"] = true;
    if (!plan.dialect.quotes) options["no_quotes"] = true;
  }

 private:
  std::string separator_;
};

}  // namespace

const TableFormat* csv_format() { return new DelimitedFormat("csv", {}, ","); }
const TableFormat* tsv_format() { return new DelimitedFormat("tsv", {"tab"}, "\t"); }

}  // namespace cleave::core
