#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/formats/csv/csv.h"

namespace cleave::core {
namespace {

class CsvPrinter final : public RowPrinter {
 public:
  CsvPrinter(const WritePlan& plan, const Block& chunks) : plan_(plan) {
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

}  // namespace

std::unique_ptr<RowPrinter> make_csv_printer(const WritePlan& plan, const Block& columns) {
  return std::make_unique<CsvPrinter>(plan, columns);
}

}  // namespace cleave::core
