#include "io/formats/xlsx/sheet.h"

#include "base/text.h"
#include "io/formats/xlsx/sheet_cutter.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

/// In a block, it stands before each cell's text.
struct StoredCell {
  std::uint32_t row;
  std::uint16_t column;
  std::uint16_t is_text;
  std::uint32_t size;
};

/// Cells of one kind that are worth a warning.
struct Tally {
  void add(CellPlace place) {
    if (count++ == 0) first = place;
  }
  void add(const Tally& later) {
    if (count == 0) first = later.first;
    count += later.count;
  }
  std::string text(std::string_view noun) const {
    return count == 1 ? cat("the ", noun, " in ", first.name())
                      : cat(count_of(count, noun), " from ", first.name(), " on");
  }

  std::uint64_t count = 0;
  CellPlace first{};
};

class SheetReader final : public XmlReader {
 public:
  /// Without a spill, it stops at the first value.
  SheetReader(const Package& package, const Workbook& book, const SheetEntry& entry, std::shared_ptr<Spill> spill)
      : package_(package), book_(book), entry_(entry) {
    sheet_.spill = std::move(spill);
  }

  void start(std::string_view element, XmlAttributes attributes) override {
    if (is_in_cell_) {
      is_in_value_ = element == "v";
      has_value_ |= is_in_value_;
      has_formula_ |= element == "f";
      if (!is_in_value_) inline_text_.start(element);
    } else if (is_in_data_) {
      if (element == "c") start_cell(attributes);
      if (element == "row") start_row(attributes["r"]);
    } else if (element == "sheetData") {
      is_in_data_ = true;
    } else if (element == "mergeCell") {
      add_merge(attributes["ref"]);
    }
  }

  void text(std::string_view piece) override {
    if (is_in_value_) {
      value_.append(piece);
    } else if (is_in_cell_) {
      inline_text_.text(piece);
    }
  }

  void end(std::string_view element) override {
    if (std::exchange(is_in_value_, false)) return;
    if (!is_in_cell_) {
      is_in_data_ &= element != "sheetData";
    } else if (element == "c") {
      end_cell();
    } else {
      inline_text_.end(element, block_);
      check_row_size();
    }
  }

  /// Moves the rows that it holds to the spill.
  void flush() {
    check_table_size(package_.name(), package_.size(), sheet_.text_bytes);
    if (!block_.empty()) sheet_.blocks.emplace_back(sheet_.spill->append(view_of(block_)), block_.size());
    block_.clear();
  }

  /// Takes over what another reader, which has been flushed, found in the next rows.
  void append(const SheetReader& later) {
    if (later.rows_end_ > 0 && later.first_row_ < rows_end_) fail_damaged("the rows are out of order");
    rows_end_ = std::max(rows_end_, later.rows_end_);
    const Sheet& own = later.sheet_;
    sheet_.blocks.insert(sheet_.blocks.end(), own.blocks.begin(), own.blocks.end());
    sheet_.merges.insert(sheet_.merges.end(), own.merges.begin(), own.merges.end());
    sheet_.columns.resize(std::max(sheet_.columns.size(), own.columns.size()));
    for (std::size_t i = 0; i < own.columns.size(); ++i) {
      auto& [values_end, others_end] = sheet_.columns[i];
      values_end = std::max(values_end, own.columns[i].values_end);
      others_end = std::max(others_end, own.columns[i].others_than_text_end);
    }
    check_table_size(package_.name(), package_.size(), sheet_.text_bytes += own.text_bytes);
    if (errors_.count == 0) first_error_ = later.first_error_;
    errors_.add(later.errors_);
    uncomputed_.add(later.uncomputed_);
    zeros_.add(later.zeros_);
    has_computed_value_ |= later.has_computed_value_;
  }

  Sheet finish() && {
    flush();
    std::ranges::sort(sheet_.merges, {},
                      [](const Merge& merge) { return std::pair(merge.first.row, merge.first.column); });
    const auto warn = [this](const Tally& tally, std::string_view noun, const std::string& before,
                             std::string_view after) {
      if (tally.count > 0) sheet_.warnings.emplace_back(tally.first.row, cat(before, tally.text(noun), after));
    };
    constexpr std::string_view advice = "; open the workbook in Excel or LibreOffice, and save it";
    warn(errors_, "error", "null stands for ", cat(" (", quote(first_error_), ")"));
    warn(uncomputed_, "formula", "null stands for ", cat(", for which no value is stored", advice));
    if (book_.awaits_computing && !has_computed_value_)
      warn(zeros_, "formula", "0 is stored for ", cat(", which may never have been computed", advice));
    return std::move(sheet_);
  }

 private:
  enum class CellType : std::uint8_t { number, shared_string, string, boolean, error, iso_time };

  [[noreturn]] void fail_damaged(const std::string& problem) const {
    fail(printable(package_.name()), " is damaged: in its sheet ", quote(entry_.name), ", ", problem);
  }

  /// A row or a cell without a number follows the one before it.
  void start_row(std::string_view number) {
    const std::uint64_t end = number.empty() ? rows_end_ + 1 : parse_count(number).value_or(0);
    if (end > most_sheet_rows) fail_damaged(cat("there are more than ", with_commas(most_sheet_rows), " rows"));
    if (end <= rows_end_) fail_damaged(cat("the row ", quote(number), " is out of order"));
    if (rows_end_ == 0) first_row_ = static_cast<std::uint32_t>(end - 1);
    rows_end_ = static_cast<std::uint32_t>(end);
    columns_end_ = 0;
    if (block_.size() >= Input::spool_block) flush();
    row_start_ = block_.size();
  }

  void start_cell(XmlAttributes attributes) {
    const std::string_view name = attributes["r"];
    const auto place = name.empty() ? CellPlace{0, columns_end_} : CellPlace::named(name);
    if (!place || place->column < columns_end_ || place->column >= most_sheet_columns || rows_end_ == 0)
      fail_damaged(cat("the cell ", quote(name), " in row ", rows_end_, " is out of place"));
    columns_end_ = place->column + 1;
    type_ = type_named(attributes["t"]);
    const std::string_view style = type_ == CellType::shared_string ? "" : attributes["s"];
    const std::uint64_t index = style.empty() ? 0 : parse_count(style).value_or(0);
    format_ = index < book_.formats.size() ? book_.formats[index] : NumberFormat{};
    is_in_cell_ = true;
    has_value_ = has_formula_ = false;
    value_.clear();
    cell_start_ = block_.size();
    block_.extend(sizeof(StoredCell));
  }

  CellType type_named(std::string_view name) const {
    if (name.empty() || name == "n") return CellType::number;
    if (name == "s") return CellType::shared_string;
    if (name == "str" || name == "inlineStr") return CellType::string;
    if (name == "b") return CellType::boolean;
    if (name == "e") return CellType::error;
    if (name != "d") fail_damaged(cat("the cell ", place().name(), " has the type ", quote(name)));
    return CellType::iso_time;
  }

  CellPlace place() const { return {rows_end_ - 1, columns_end_ - 1}; }

  /// Returns false if the value does not fit its type.
  bool append_value(std::string_view value) {
    switch (type_) {
      case CellType::number: return append_number_cell(value, {format_, book_.counts_from_1904, has_formula_}, block_);
      case CellType::string: append_unescaped_cell(value, block_); return true;
      case CellType::iso_time: append_iso_cell(value, format_, block_); return true;
      case CellType::boolean:
        block_.append(std::string_view(value == "1" || value == "true" ? "true" : "false"));
        return value == "1" || value == "true" || value == "0" || value == "false";
      case CellType::error:
        if (errors_.count == 0) first_error_ = value;
        errors_.add(place());
        return true;
      case CellType::shared_string: break;
    }
    const auto index = parse_count(value);
    if (!index || *index >= book_.string_ends.size()) return false;
    block_.append(book_.shared_string(*index));
    return true;
  }

  void end_cell() {
    is_in_cell_ = false;
    const std::string_view value = type_ == CellType::string ? view_of(value_) : trim(view_of(value_));
    if (!value.empty() && !append_value(value))
      fail_damaged(cat("the value ", quote(value), " does not fit the cell ", place().name()));
    const std::size_t size = block_.size() - cell_start_ - sizeof(StoredCell);
    if (has_formula_) count_formula(value, size);
    if (size == 0) return block_.resize(cell_start_);

    check_row_size();
    const bool is_text = type_ == CellType::shared_string || type_ == CellType::string;
    const StoredCell cell{place().row, static_cast<std::uint16_t>(place().column),
                          is_text ? std::uint16_t{1} : std::uint16_t{0}, static_cast<std::uint32_t>(size)};
    std::memcpy(&block_[cell_start_], &cell, sizeof cell);
    if (sheet_.columns.size() < columns_end_) sheet_.columns.resize(columns_end_);
    sheet_.columns[cell.column].values_end = rows_end_;
    if (!is_text) sheet_.columns[cell.column].others_than_text_end = rows_end_;
    sheet_.text_bytes += size;
    has_enough = !sheet_.spill;
  }

  void count_formula(std::string_view value, std::size_t size) {
    if (value == "0") {
      zeros_.add(place());
    } else if (value.empty() && size == 0 && !(has_value_ && type_ == CellType::string)) {
      uncomputed_.add(place());
    } else {
      has_computed_value_ = true;
    }
  }

  void check_row_size() const {
    if (block_.size() - row_start_ <= longest_record) return;
    fail(printable(package_.name()), ": row ", rows_end_, " of its sheet ", quote(entry_.name), " is longer than ",
         size_text(longest_record));
  }

  void add_merge(std::string_view range) {
    const std::size_t colon = range.find(':');
    const auto first = CellPlace::named(range.substr(0, colon));
    const auto last = CellPlace::named(range.substr(colon + 1));
    if (first && last) sheet_.merges.push_back({*first, *last});
  }

  const Package& package_;
  const Workbook& book_;
  const SheetEntry& entry_;
  Sheet sheet_;
  Array<char> block_;
  std::size_t row_start_ = 0;
  std::size_t cell_start_ = 0;

  bool is_in_data_ = false;
  bool is_in_cell_ = false;
  bool is_in_value_ = false;
  std::uint32_t first_row_ = 0;
  /// One more than the numbers of the current row and cell.
  std::uint32_t rows_end_ = 0;
  std::uint32_t columns_end_ = 0;
  CellType type_ = CellType::number;
  NumberFormat format_;
  bool has_value_ = false;
  bool has_formula_ = false;
  Array<char> value_;
  RichText inline_text_;

  Tally errors_;
  std::string first_error_;
  Tally uncomputed_;
  Tally zeros_;
  bool has_computed_value_ = false;
};

/// While some threads parse a batch of documents, one unpacks and cuts the next batch.
Sheet read_in_parallel(const Work& work, Package& package, const Workbook& book, const SheetEntry& entry) {
  // More would only wait for the thread that unpacks.
  const std::size_t threads = std::min(work.threads(), 8U);
  const std::unique_ptr<Stream> xml = package.open(entry.part);
  SheetCutter cutter(*xml);
  SheetReader whole(package, book, entry, work.spill());
  std::vector<std::string> batch;
  do {
    const std::vector<std::string> documents = std::exchange(batch, {});
    std::vector<std::optional<SheetReader>> readers(documents.size());
    for_each_in_background(documents.size() + 1, threads, [&](std::size_t step) {
      if (step == 0) {
        batch = cutter.next(4 * threads);
        return;
      }
      SheetReader& reader = readers[step - 1].emplace(package, book, entry, work.spill());
      read_xml(documents[step - 1], package.name(), reader);
      reader.flush();
    });
    for (const std::optional<SheetReader>& reader : readers) whole.append(reader.value());
  } while (!batch.empty());
  return std::move(whole).finish();
}

}  // namespace

Sheet Sheet::read(const Work& work, Package& package, const Workbook& book, const SheetEntry& entry) {
  try {
    if (work.threads() > 1) return read_in_parallel(work, package, book, entry);
  } catch (const Error& error) {
    // The cuts may be at fault. If the sheet is, reading it in one go says where.
    if (error.failure() != Failure::failed) throw;
  }
  SheetReader reader(package, book, entry, work.spill());
  package.read(entry.part, reader);
  return std::move(reader).finish();
}

bool Sheet::has_values(Package& package, const Workbook& book, const SheetEntry& entry) {
  SheetReader reader(package, book, entry, nullptr);
  package.read(entry.part, reader);
  return reader.has_enough;
}

const SheetRow* RowCursor::next() {
  if (offset_ == block_.size()) {
    if (next_block_ == sheet_.blocks.size()) return nullptr;
    const auto [offset, size] = sheet_.blocks[next_block_++];
    block_.resize(size);
    sheet_.spill->read(offset, block_);
    offset_ = 0;
  }
  row_.number = load_unaligned<StoredCell>(&block_[offset_]).row;
  row_.cells.clear();
  while (offset_ < block_.size()) {
    const auto cell = load_unaligned<StoredCell>(&block_[offset_]);
    if (cell.row != row_.number) break;
    row_.cells.push_back({cell.column, cell.is_text != 0, {&block_[offset_ + sizeof cell], cell.size}});
    offset_ += sizeof cell + cell.size;
  }
  if (!sheet_.merges.empty()) fill_merged_cells();
  return &row_;
}

void RowCursor::fill_merged_cells() {
  std::erase_if(open_merges_, [this](const auto& open) { return open.second.last_row < row_.number; });
  const std::size_t own_cells = row_.cells.size();
  const auto own_cell = [&](std::uint32_t column) -> const SheetCell* {
    const std::span cells(row_.cells.data(), own_cells);
    const auto found = std::ranges::lower_bound(cells, column, {}, &SheetCell::column);
    return found != cells.end() && found->column == column ? &*found : nullptr;
  };
  for (; next_merge_ < sheet_.merges.size() && sheet_.merges[next_merge_].first.row <= row_.number; ++next_merge_) {
    const auto [first, last] = sheet_.merges[next_merge_];
    const SheetCell* cell = first.row == row_.number && last.row > first.row ? own_cell(first.column) : nullptr;
    if (cell != nullptr) open_merges_[first.column] = {last.row, cell->is_text, std::string(cell->text)};
  }
  for (const auto& [column, value] : open_merges_) {
    if (own_cell(column) == nullptr) row_.cells.push_back({column, value.is_text, value.text});
  }
  const auto filled = row_.cells.begin() + static_cast<std::ptrdiff_t>(own_cells);
  std::ranges::inplace_merge(row_.cells, filled, {}, &SheetCell::column);
}

void check_table_size(const std::string& name, std::uint64_t file_size, std::uint64_t text_size) {
  const std::uint64_t limit = (std::uint64_t{256} << 20) + 1000 * file_size;
  if (text_size <= limit) return;
  fail(printable(name), " would give more than ", size_text(limit), " of text, which is the limit for a workbook of ",
       size_text(file_size), "; if it is a real one, save its table as CSV");
}

}  // namespace cleave::core
