
#include "base/assert.h"
#include "io/formats/csv/csv.h"
#include "io/text/column_parser.h"
#include "io/text/quick_cells.h"

namespace cleave::core {
namespace {

/// Room for the values of fields whose quotes are doubled. Growing it moves none of them.
class Scratch {
 public:
  void unquote(std::span<std::string_view> fields) {
    constexpr std::size_t block_size = std::size_t{256} << 10;
    std::size_t size = 0;
    for (const std::string_view field : fields) size += field.size();
    if (room_.size() < size) room_ = blocks_.emplace_back(std::max(size, block_size));
    room_ = room_.subspan(unquote_all(fields, room_.data()));
  }

 private:
  std::vector<Array<char>> blocks_;
  std::span<char> room_;
};

/// Calls `visit` with the index, the start and the size of one field in each of `count` rows.
template <class Visit>
[[gnu::always_inline]] inline void for_each_field(const Records& records, const TableFile& file, std::uint32_t field,
                                                  std::size_t first, std::size_t count, Visit visit) {
  const char* text = records.text.data();
  const std::uint32_t* separators = records.marks.separators.data();
  const std::uint32_t* separators_before = records.marks.separators_before.data() + first;
  const std::uint32_t* starts = records.starts.data() + first;
  const std::uint32_t* line_ends = records.marks.line_ends.data() + first;
  const std::size_t fields_after = file.fields - 1 - field;
  const std::size_t width = file.dialect.separator.size();
  const std::size_t stride = file.fields - 1;
  // Unless a record with separators was left out, one field's separators lie at equal steps.
  if (count > 0 && separators_before[count - 1] - separators_before[0] == (count - 1) * stride) {
    const auto walk = [&](const std::uint32_t* begins, std::size_t begin_step, std::size_t skipped,
                          const std::uint32_t* ends, std::size_t end_step) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t begin = begins[i * begin_step] + skipped;
        visit(i, text + begin, ends[i * end_step] - begin);
      }
    };
    const std::uint32_t* next = separators + (separators_before[0] - fields_after);
    if (field > 0 && fields_after > 0) return walk(next - 1, stride, width, next, stride);
    if (field > 0) return walk(next - 1, stride, width, line_ends, 1);
    if (fields_after > 0) return walk(starts, 1, 0, next, stride);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t* next = separators + (separators_before[i] - fields_after);
    const std::size_t begin = field == 0 ? starts[i] : next[-1] + width;
    visit(i, text + begin, (fields_after == 0 ? line_ends[i] : next[0]) - begin);
  }
}

/// Returns whether some field starts with a quote. In a wide table, that look at the text takes half of the time.
template <bool SeeksQuotes>
bool cut_fields(const Records& records, const TableFile& file, std::uint32_t field, std::size_t first,
                std::span<std::string_view> fields) {
  bool has_quote = false;
  for_each_field(records, file, field, first, fields.size(), [&](std::size_t i, const char* start, std::size_t size) {
    if (SeeksQuotes) has_quote |= *start == '"';
    fields[i] = {size == 0 ? nullptr : start, size};
  });
  return has_quote;
}

/// The same from the separators' bits. For one or two fields near a row's ends, that is faster than listing them all.
bool seek_fields(const Records& records, const TableFile& file, std::uint32_t field, std::size_t first,
                 std::span<std::string_view> fields) {
  const bool is_last = field + 1 == file.fields;
  const std::span line_ends(&records.marks.line_ends[first], fields.size());
  Array<std::uint32_t> begins(is_last && field > 0 ? line_ends : std::span(&records.starts[first], fields.size()));
  if (field > 0) {
    is_last ? find_previous_separators(records.marks, begins) : find_next_separators(records.marks, field - 1, begins);
    for (std::uint32_t& begin : begins) ++begin;
  }
  Array<std::uint32_t> ends(is_last ? line_ends : std::span<const std::uint32_t>(begins));
  if (!is_last) find_next_separators(records.marks, 0, ends);
  const char* text = records.text.data();
  bool has_quote = false;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    has_quote |= text[begins[i]] == '"';
    fields[i] = {begins[i] == ends[i] ? nullptr : text + begins[i], ends[i] - begins[i]};
  }
  return has_quote;
}

bool are_few_and_near_ends(const TableFile& file, std::span<const ColumnRead> reads) {
  constexpr std::uint32_t near = 4;
  return reads.size() <= std::min(2U, file.fields / 4) && std::ranges::all_of(reads, [&](const ColumnRead& read) {
           return file.field_of(read.column) < near || file.field_of(read.column) + 1 == file.fields;
         });
}

}  // namespace

bool find_fields(const Records& records, const TableFile& file, std::uint32_t field, std::size_t first,
                 bool seeks_quotes, std::span<std::string_view> fields) {
  CLEAVE_ASSERT(field < file.fields && first + fields.size() <= records.rows());
  const auto cut = seeks_quotes ? cut_fields<true> : cut_fields<false>;
  const bool has_quote =
      (records.marks.separator_bits.empty() ? cut : seek_fields)(records, file, field, first, fields);
  if (!file.dialect.skips_spaces()) return has_quote;
  for (std::string_view& spelled : fields) {
    spelled = without_padding(spelled, file.dialect);
    if (spelled.empty()) spelled = {};
  }
  return true;
}

Block parse_csv_columns(Records& records, const Table& table, const TableFile& file,
                        std::span<const ColumnRead> reads) {
  if (reads.empty()) return {};
  if (!are_few_and_near_ends(file, reads)) list_separators(records.marks);
  const bool has_quotes = file.dialect.quotes && records.text.find('"') != std::string_view::npos;
  Scratch scratch;
  const auto cells_of = [&](std::size_t read, std::size_t first, std::span<std::string_view> cells) {
    if (find_fields(records, file, file.field_of(reads[read].column), first, has_quotes, cells) && has_quotes)
      scratch.unquote(cells);
  };
  if (!records.marks.separator_bits.empty()) return parse_columns(records, table, file, reads, cells_of);
  const auto short_cells_of = [&](std::size_t read, std::size_t first, ShortCells& cells) {
    for_each_field(records, file, file.field_of(reads[read].column), first, cells.count,
                   [&cells](std::size_t i, const char* start, std::size_t size) { cells.set(i, start, size); });
  };
  const auto spellings_of = [&](std::size_t read, std::size_t first, std::span<std::string_view> cells) {
    for_each_field(records, file, file.field_of(reads[read].column), first, cells.size(),
                   [cells](std::size_t i, const char* start, std::size_t size) { cells[i] = {start, size}; });
  };
  return parse_columns(records, table, file, reads, cells_of, {spellings_of, short_cells_of});
}

}  // namespace cleave::core
