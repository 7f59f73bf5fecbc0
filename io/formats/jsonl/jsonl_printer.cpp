#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/json_text.h"
#include "frame/values.h"
#include "io/formats/jsonl/jsonl.h"

namespace cleave::core {
namespace {

class JsonlPrinter final : public RowPrinter {
 public:
  JsonlPrinter(const WritePlan& plan, const Block& chunks) {
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      const Field& field = plan.schema[i];
      Array<char> lead(1, i == 0 ? '{' : ',');
      append_json_string(field.name, lead);
      lead.push_back(':');
      const bool opaque = field.type.kind == Type::opaque;
      const Buffer chunk = opaque ? opaque_as_text(field, chunks[i]) : chunks[i];
      columns_.push_back(
          {field.name, opaque ? DataType{} : field.type, std::move(lead), chunk, decode(chunk), is_nested(field)});
    }
  }

  bool print(std::size_t row, Array<char>& out) override {
    for (const Column& column : columns_) {
      copy_padded(out.extend(column.lead.size()), column.lead.data(), column.lead.size());
      column.is_json && !column.values.is_null(row)
          ? out.append(column.values.texts[row])
          : append_json_value(column.type, column.values, row, column.name, out);
    }
    out.append(std::string_view("}\n"));
    return true;
  }

 private:
  struct Column {
    std::string_view name;
    DataType type;
    Array<char> lead;
    Buffer chunk;
    Values values;
    bool is_json;
  };

  std::vector<Column> columns_;
};

}  // namespace

std::unique_ptr<RowPrinter> make_jsonl_printer(const WritePlan& plan, const Block& columns) {
  return std::make_unique<JsonlPrinter>(plan, columns);
}

}  // namespace cleave::core
