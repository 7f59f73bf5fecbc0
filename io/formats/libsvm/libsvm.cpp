// LIBSVM: a label, and then `index:value` for each feature that is not 0. Its columns are `label` and `features`.

#include "base/text.h"
#include "io/text/column_parser.h"
#include "io/text/line_format.h"
#include "io/text/text_prefix.h"

namespace cleave::core {
namespace {

[[noreturn]] void fail_to_write() {
  fail("LIBSVM files can only be copied from LIBSVM files, record by record; choose another format with ",
       option("to"));
}

class LibsvmFormat final : public LineFormat {
 public:
  LibsvmFormat() : LineFormat({.name = "libsvm", .other_extensions = {"svm", "svmlight"}, .is_sparse = true}) {}

  /// A label, and then at least three `index:value` in ascending order. Fewer could be times of day.
  bool recognises(std::string_view start) const override {
    const std::vector<std::string> words = split_at(start.substr(0, start.find_first_of("\r\n")), ' ');
    if (words.size() < 4 || words[0].find_first_not_of("+-.0123456789") != std::string::npos) return false;
    std::optional<std::uint64_t> last;
    for (const std::string& word : std::span(words).subspan(1, 3)) {
      const auto index = parse_count(word.substr(0, word.find(':')));
      if (std::ranges::count(word, ':') != 1 || !index || index <= last) return false;
      last = index;
    }
    return true;
  }

  FileHead read_text_head(const InputBytes& bytes, const ReadOptions& options,
                          const FileHead* /*first*/) const override {
    const TextPrefix top(bytes, options);
    const std::string_view line = top.first_line();
    FileHead head{.dialect = {"", false},
                  .preamble = std::string(top.bom()),
                  .data_begin = std::min(top.offset(), bytes.size()),
                  .record_size = line.size(),
                  .format_notes = "libsvm:"};
    if (!line.empty()) head.dialect.line_end = line.substr(line.find_first_of("\r\n"));
    if (!top.text().empty()) head.names = {"label", "features"};
    return head;
  }

  LineRules line_rules(bool /*thorough*/) const override { return {.comment_mark = '#'}; }

  Block parse(Records& records, const Table& table, const TableFile& file,
              std::span<const ColumnRead> given) const override {
    std::vector<ColumnRead> reads(given.begin(), given.end());
    for (ColumnRead& read : reads) read.evidence.seen |= read.column == 0 ? 0U : Evidence::text;
    const auto cells_of = [&](std::size_t read, std::size_t first, std::span<std::string_view> cells) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::string_view line = trim(records.without_line_end(first + i));
        const std::size_t gap = std::min(line.find_first_of(" \t"), line.size());
        const std::size_t plus = line.starts_with('+') ? 1 : 0;
        cells[i] = reads[read].column == 0 ? line.substr(plus, gap - plus) : trim(line.substr(gap));
      }
    };
    return parse_columns(records, table, file, reads, cells_of);
  }

  void check_can_write(bool unchanged) const override {
    if (!unchanged) fail_to_write();
  }
  std::string new_cell(const Table&, const std::string&, const std::string&) const override { fail_to_write(); }
  std::unique_ptr<RowPrinter> make_printer(const WritePlan&, const Block&) const override { fail_to_write(); }
};

}  // namespace

const TableFormat* libsvm_format() { return new LibsvmFormat; }

}  // namespace cleave::core
