// A workbook is read by writing one of its sheets as CSV, with a line for each row. So its types, its parts and its
// options are those of CSV, and a line that a message names is that row of the sheet.

#include "base/serialize.h"
#include "base/text.h"
#include "io/formats/xlsx/table_area.h"
#include "io/output/writer.h"
#include "io/table/table.h"

namespace cleave::core {
namespace {

constexpr std::string_view sheet_option = "sheet";

/// From the sheet to the head of its text.
struct SheetNotes {
  std::uint64_t lines_above = 0;
  bool has_header = false;
  std::vector<std::uint32_t> seeming_numbers{};
  std::vector<std::string> notes{};
  std::vector<std::pair<std::uint32_t, std::string>> warnings{};
};

std::vector<std::string> sheet_names(std::span<const SheetEntry> sheets) {
  std::vector<std::string> names;
  for (const SheetEntry& sheet : sheets) names.push_back(sheet.name);
  return names;
}

std::string quoted_names(std::span<const SheetEntry> sheets) {
  constexpr std::size_t most_shown = 10;
  std::vector<std::string> names = sheet_names(sheets.first(std::min(sheets.size(), most_shown)));
  std::ranges::transform(names, names.begin(), quote);
  return cat(join(names, ", "), sheets.size() > most_shown ? cat(" and ", sheets.size() - most_shown, " more") : "");
}

SheetEntry choose_sheet(Package& package, const Workbook& book, const std::string* asked, SheetNotes& notes) {
  const std::string file = printable(package.name());
  if (asked != nullptr) {
    const std::vector<std::string> names = sheet_names(book.sheets);
    const auto found = match_column(names, *asked);
    if (!found) fail(file, " has no sheet ", quote(*asked), choices_for(*asked, names));
    return book.sheets[*found];
  }
  if (book.sheets.size() == 1) return book.sheets.front();
  // Each look into a sheet passes over the whole directory of the zip.
  constexpr std::size_t most_searched = 200;
  if (book.sheets.size() > most_searched)
    fail(file, " has the sheets ", quoted_names(book.sheets), "; choose one with ", option(sheet_option, "NAME"));
  std::vector<SheetEntry> shown;
  std::vector<SheetEntry> hidden;
  for (const SheetEntry& sheet : book.sheets) {
    if (Sheet::has_values(package, book, sheet)) (sheet.is_hidden ? hidden : shown).push_back(sheet);
  }
  if (shown.empty()) std::swap(shown, hidden);
  if (shown.empty()) fail(file, " is empty");
  if (shown.size() > 1)
    fail(file, " has data in the sheets ", quoted_names(shown), "; choose one with ", option(sheet_option, "NAME"));
  if (!hidden.empty()) {
    notes.notes.push_back(cat("passed over the hidden ", hidden.size() == 1 ? "sheet " : "sheets ",
                              quoted_names(hidden), " (", option(sheet_option), " says otherwise)"));
  }
  return shown.front();
}

/// A space or a byte order mark would mean something else at the start of a field without quotes.
void append_cell(std::string_view text, Array<char>& out) {
  const auto needs_quotes = [](char letter) {
    return letter == ',' || letter == '"' || letter == '\n' || letter == '\r';
  };
  const bool starts_plainly = static_cast<unsigned char>(text[0]) > ' ' && !text.starts_with("\xEF\xBB\xBF");
  if (starts_plainly && std::ranges::none_of(text, needs_quotes)) return out.append(text);
  out.push_back('"');
  for (const char letter : text) {
    if (letter == '"') out.push_back('"');
    out.push_back(letter);
  }
  out.push_back('"');
}

/// The table of a sheet as CSV. An empty line stands for each row above it.
class SheetText final : public Stream {
 public:
  SheetText(const Input& file, Sheet sheet, const TableArea& area)
      : name_(file.name),
        file_size_(file.size()),
        sheet_(std::move(sheet)),
        width_(area.columns.size()),
        place_of_column_(sheet_.columns.size(), TableFile::absent),
        next_row_(area.first_row),
        lines_(area.first_row, '\n') {
    for (std::uint32_t place = 0; place < width_; ++place) place_of_column_[area.columns[place]] = place;
    do {
      row_ = cursor_.next();
    } while (row_ != nullptr && row_->number < next_row_);
  }

  std::size_t read(std::span<char> into) override {
    if (handed_ == lines_.size()) {
      lines_.clear();
      handed_ = 0;
      while (row_ != nullptr && lines_.size() < into.size()) append_line();
      check_table_size(name_, file_size_, size_ += lines_.size());
    }
    const std::size_t count = view_of(lines_).copy(into.data(), into.size(), handed_);
    handed_ += count;
    return count;
  }

 private:
  void append_line() {
    std::size_t separators = 0;
    const auto skip_to = [&](std::size_t place) {
      for (; separators < place; ++separators) lines_.push_back(',');
    };
    if (row_->number == next_row_++) {
      for (const SheetCell& cell : row_->cells) {
        // A title that is merged down beside the table has no column in it.
        if (place_of_column_[cell.column] == TableFile::absent) continue;
        skip_to(place_of_column_[cell.column]);
        append_cell(cell.text, lines_);
      }
      row_ = cursor_.next();
    }
    skip_to(width_ - 1);
    lines_.push_back('\n');
  }

  std::string name_;
  std::uint64_t file_size_;
  Sheet sheet_;
  std::size_t width_;
  std::vector<std::uint32_t> place_of_column_;
  RowCursor cursor_{sheet_};
  const SheetRow* row_ = nullptr;
  std::uint32_t next_row_;
  Array<char> lines_;
  std::size_t handed_ = 0;
  std::uint64_t size_ = 0;
};

class XlsxFormat final : public TableFormat {
 public:
  explicit XlsxFormat(const TableFormat& csv) : TableFormat({.name = "xlsx"}), csv_(csv) {
    other_extensions = {"xlsm"};
    is_binary = true;
    written_as = &csv;
    own_options.push_back({sheet_option, "NAME", "the sheet of a workbook, if several have data"});
  }

  std::unique_ptr<Stream> transcribe(Work& work, Input& zip, const ReadOptions& options) const override {
    Package package(work, zip);
    const std::optional<Workbook> book = Workbook::read(package, work.budget());
    if (!book) return nullptr;
    SheetNotes own;
    const SheetEntry entry = choose_sheet(package, *book, options.format_option(sheet_option), own);
    Sheet sheet = Sheet::read(work, package, *book, entry);
    const TableArea area = TableArea::of(sheet, options.skip);

    own.lines_above = area.first_row;
    own.has_header = area.has_header;
    own.seeming_numbers = area.seeming_numbers;
    own.warnings = sheet.warnings;
    if (area.titles > 0)
      own.notes.push_back(
          cat("skipped ", count_of(area.first_row, "row"), " above the table (", option("skip"), " says otherwise)"));
    const auto is_merged_down = [&](const Merge& merge) {
      return merge.last.row > std::max(merge.first.row, area.first_row);
    };
    if (std::ranges::any_of(sheet.merges, is_merged_down))
      own.notes.emplace_back("each row of merged cells has their value");
    zip.notes = pack(own).head;
    return std::make_unique<SheetText>(zip, std::move(sheet), area);
  }

  FileHead read_head(const InputBytes& bytes, const ReadOptions& options, const FileHead* first) const override {
    const Input& input = bytes.input();
    if (!input.origin)
      fail(printable(input.name), " is damaged, or is no Excel workbook; if it is another format, name that with ",
           option("format"));
    const auto own = unpack<SheetNotes>({input.notes, {}});
    ReadOptions as_text = options;
    as_text.separator = ",";
    as_text.quotes = true;
    as_text.encoding.clear();
    as_text.skip = own.lines_above;
    if (own.has_header && !options.header) as_text.header = true;
    FileHead head = csv_.read_head(bytes, as_text, first);
    head.notes.insert(head.notes.begin(), own.notes.begin(), own.notes.end());
    for (const auto& [row, warning] : own.warnings) head.warnings.emplace_back(row + 1, warning);
    return head;
  }

  /// Text stays text, unless the user gives the column a type, or another file has real numbers in it.
  void join_heads(Table& table, const std::vector<FileHead>& heads) const override {
    std::vector<bool> is_text(table.names().size(), true);
    for (std::size_t i = 0; i < heads.size(); ++i) {
      const TableFile& file = table.files[i];
      if (!file.input.origin) return;
      if (file.data_begin >= file.data_end) continue;
      const auto own = unpack<SheetNotes>({file.input.notes, {}});
      for (std::uint32_t column = 0; column < is_text.size(); ++column)
        is_text[column] = is_text[column] && std::ranges::binary_search(own.seeming_numbers, file.field_of(column));
    }
    if (std::ranges::all_of(table.files, [](const TableFile& file) { return file.data_begin >= file.data_end; }))
      return;
    std::vector<std::pair<std::string, Type>> types;
    for (std::uint32_t column = 0; column < is_text.size(); ++column) {
      if (is_text[column]) types.emplace_back(table.names()[column], Type::text);
    }
    table.options.types.insert(table.options.types.begin(), types.begin(), types.end());
  }

  // The table is one of CSV files, so nothing asks this format for the rest.

  void cut_into_pieces(Job& job, Table& table, std::uint64_t usual_size) const override {
    csv_.cut_into_pieces(job, table, usual_size);
  }
  ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                           std::span<const ColumnRead> reads) const override {
    return csv_.read_columns(work, table, piece, reads);
  }
  std::unique_ptr<FormatWriter> make_writer(const WritePlan& plan, std::size_t files) const override {
    return csv_.make_writer(plan, files);
  }

 private:
  const TableFormat& csv_;
};

}  // namespace

const TableFormat* xlsx_format(const TableFormat& csv) { return new XlsxFormat(csv); }

}  // namespace cleave::core
