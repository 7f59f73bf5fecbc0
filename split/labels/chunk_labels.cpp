#include "split/labels/chunk_labels.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>

#include "base/assert.h"
#include "base/key_table.h"
#include "base/random.h"
#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "frame/arrow/export.h"
#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/text/cell.h"
#include "split/labels/label_text.h"

namespace cleave::core {
namespace {

/// What the cells spell, before repeats and nulls are dropped: each row's tokens, and the name of each distinct token.
/// The empty name is no label.
struct Tokens {
  Array<std::uint32_t> ends{};
  Array<std::uint32_t> ids = Array<std::uint32_t>(0);
  std::vector<std::string> names{};
};

/// Calls `cut(text, pieces)` for each cell that is not null. Returns the distinct pieces, by their ids.
template <class Cut>
KeyTable cut_cells(const Values& cells, Tokens& tokens, Cut cut) {
  constexpr std::size_t batch = 1024;
  KeyTable distinct;
  Array<std::string_view> pieces;
  tokens.ends.resize(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!cells.is_null(row)) cut(cells.texts[row], pieces);
    tokens.ends[row] = tokens.ids.size() + pieces.size();
    if (pieces.size() < batch && row + 1 < cells.size()) continue;
    distinct.intern(pieces, tokens.ids.extend(pieces.size()));
    pieces.clear();
  }
  return distinct;
}

[[noreturn]] void fail_as_no_list(const Field& column, std::string_view cell) {
  if (trim(cell).starts_with('[') || trim(cell).starts_with('{'))
    fail("column ", quote(column.name), " holds ", quote(cell), ", which is no flat list of labels");
  const std::size_t mark = cell.find_first_of("|;,");
  fail("column ", quote(column.name), " holds ", quote(cell), ", which is no list; add ", option("label-sep", "SEP"),
       " to cut it into labels", mark == std::string_view::npos ? "" : " at " + quote(cell.substr(mark, 1)),
       ", or use ", option("stratify"), " if each row has one label");
}

[[noreturn]] void fail_as_list(const Field& column) {
  fail("column ", quote(column.name), " holds lists already; leave out ", option("label-sep"));
}

Tokens tokens_of_spelled_lists(const Field& column, const Buffer& chunk) {
  Tokens tokens;
  const KeyTable distinct =
      cut_cells(decode(chunk), tokens, [&](std::string_view cell, Array<std::string_view>& pieces) {
        if (!append_list_tokens(cell, true, pieces) && !trim(cell).empty() && !is_null_word(trim(cell)))
          fail_as_no_list(column, cell);
      });
  for (std::size_t id = 0; id < distinct.size(); ++id) tokens.names.push_back(name_of_list_token(distinct.key(id)));
  return tokens;
}

Tokens tokens_of_separated_texts(const Field& column, const Buffer& chunk, std::string_view separator) {
  Tokens tokens;
  const KeyTable distinct =
      cut_cells(decode(chunk), tokens, [&](std::string_view cell, Array<std::string_view>& pieces) {
        // A label may well stand in brackets, as [1] and [deleted] do.
        if (cell.starts_with('[') && cell.find_first_of("\"',") != std::string_view::npos &&
            append_list_tokens(cell, false, pieces))
          fail_as_list(column);
        append_separated_tokens(cell, separator, pieces);
      });
  for (std::size_t id = 0; id < distinct.size(); ++id) tokens.names.emplace_back(trim(distinct.key(id)));
  return tokens;
}

/// A column in which no cell has the separator is read as numbers, if its labels are.
Tokens tokens_of_numbers(const Field& column, const Buffer& chunk) {
  const Factors factors = factor(chunk);
  Tokens tokens{Array<std::uint32_t>(rows_of(chunk)), Array<std::uint32_t>(rows_of(chunk))};
  std::iota(tokens.ends.begin(), tokens.ends.end(), 1);
  for (std::uint32_t row = 0; row < tokens.ids.size(); ++row)
    tokens.ids[row] = factors.choices.empty() ? row : factors.choices[row];
  tokens.names.resize(factors.values.size());
  for (const std::uint32_t id : tokens.ids) {
    if (!tokens.names[id].empty() || is_missing(factors.values, id)) continue;
    const std::string text = text_of(column.type, factors.values, id);
    tokens.names[id] = column.type.is_number() ? name_of_list_token(text) : text;
    // 1,2 may have been read as a fraction, and 1-2-3 as a date.
    if (column.type.is_time() || (column.type.is_number() && tokens.names[id].find('.') != std::string::npos)) {
      fail(option("label-sep"), " needs text, but column ", quote(column.name), " was read as type ",
           name_of(column.type.kind), "; read it with ", option("type", printable(column.name) + "=text"));
    }
  }
  return tokens;
}

const ArrowType& without_dictionary(const ArrowType& type) {
  const ArrowType* found = &type;
  while (found->shape.kind == ArrowShape::dictionary) found = found->children.data();
  return *found;
}

/// The distinct elements as one list, spelled as JSON, and read back: so they get the names that JSON Lines gives them.
std::vector<std::string> names_of_elements(const Field& column, const KeyTable& elements) {
  const auto count = static_cast<std::uint32_t>(elements.size());
  Array<char> list(1, 1);
  list.append({reinterpret_cast<const char*>(&count), sizeof count});
  list.append(elements.bytes());
  const std::string_view cell = view_of(list);
  const Buffer json = opaque_as_text(column, encode_plainly({&cell, 1}));
  Array<std::string_view> spelled_elements;
  append_list_tokens(decode(json).texts[0], true, spelled_elements);
  CLEAVE_ASSERT(spelled_elements.size() == count);
  std::vector<std::string> names;
  for (const std::string_view element : spelled_elements) names.push_back(name_of_list_token(element));
  return names;
}

Tokens tokens_of_arrow_lists(const Field& column, const Buffer& chunk) {
  const ArrowType declared = ArrowType::of(column);
  const ArrowType& list = without_dictionary(declared);
  const bool is_list = list.shape.kind == ArrowShape::list || list.shape.kind == ArrowShape::fixed_list;
  if (!is_list || without_dictionary(list.children.front()).format.starts_with('+'))
    fail("column ", quote(column.name), " holds no flat lists of labels");
  const ArrowType& element = list.children.front();
  Tokens tokens;
  const KeyTable distinct =
      cut_cells(decode(chunk), tokens, [&](std::string_view cell, Array<std::string_view>& pieces) {
        // frame/arrow/import.h describes the bytes.
        for (const char* at = cell.data() + 1 + sizeof(std::uint32_t); at < cell.end();) {
          const char* end = skip_opaque(element, at);
          pieces.push_back({std::exchange(at, end), end});
        }
      });
  tokens.names = names_of_elements(column, distinct);
  return tokens;
}

/// Whether a cell is 1 or true. Throws unless it is that, 0, false or null.
bool is_set(const Field& column, const Values& values, std::size_t row, bool is_alone) {
  if (is_missing(values, row)) return false;
  if (column.type.kind == Type::opaque)
    fail("column ", quote(column.name), " holds lists, but several columns of labels must each hold 0 and 1");
  const std::string text = text_of(column.type, values, row);
  const std::string_view word = trim(text);
  const std::string name = word.empty() || is_null_word(word) ? "0" : lower(name_of_list_token(word));
  if (name == "1" || name == "true") return true;
  if (name == "0" || name == "false") return false;
  fail("column ", quote(column.name), " holds ", quote(text), ", but ",
       is_alone
           ? cat("a column of labels holds lists, or 0 and 1; use ", option("stratify"), " if each row has one label")
           : "several columns of labels must each hold 0 and 1, or true and false");
}

/// The rows in which a column of 0 and 1 is set.
Array<std::uint32_t> rows_with_flag(const Field& column, const Buffer& chunk, bool is_alone) {
  const Values values = decode(chunk);
  Array<std::uint32_t> rows(values.size());
  std::size_t count = 0;
  const bool is_plain = column.type.kind == Type::boolean || column.type.kind == Type::integer;
  for (std::uint32_t row = 0; row < values.size(); ++row) {
    const bool is_bit = is_plain && (values.integers[row] & ~std::int64_t{1}) == 0;
    const bool is_float_bit = values.storage == Storage::floats && (values.floats[row] == 0 || values.floats[row] == 1);
    rows[count] = row;
    count += is_bit         ? values.integers[row]
             : is_float_bit ? values.floats[row] == 1
                            : is_set(column, values, row, is_alone);
  }
  return Array<std::uint32_t>(std::span<const std::uint32_t>(rows.data(), count));
}

Tokens tokens_of_flags(const Schema& columns, std::span<const Buffer> chunks) {
  Tokens tokens{.ends = Array<std::uint32_t>(rows_of(chunks.front()), 0), .names = names_of(columns)};
  std::vector<Array<std::uint32_t>> flagged;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    flagged.push_back(rows_with_flag(columns[column], chunks[column], columns.size() == 1));
    for (const std::uint32_t row : flagged.back()) ++tokens.ends[row];
  }
  tokens.ids.resize(std::reduce(tokens.ends.begin(), tokens.ends.end(), std::size_t{0}));
  std::exclusive_scan(tokens.ends.begin(), tokens.ends.end(), tokens.ends.begin(), std::uint32_t{0});
  for (std::uint32_t column = 0; column < flagged.size(); ++column) {
    for (const std::uint32_t row : flagged[column]) tokens.ids[tokens.ends[row]++] = column;
  }
  return tokens;
}

Tokens tokens_of(const LabelSyntax& syntax, std::span<const Buffer> chunks) {
  const Field& column = syntax.columns.front();
  if (syntax.columns.size() > 1) return tokens_of_flags(syntax.columns, chunks);
  if (syntax.separator.empty()) {
    if (column.type.kind == Type::opaque) return tokens_of_arrow_lists(column, chunks.front());
    if (column.type.kind == Type::text) return tokens_of_spelled_lists(column, chunks.front());
    return tokens_of_flags(syntax.columns, chunks);
  }
  if (column.type.kind == Type::opaque) fail_as_list(column);
  if (column.type.kind == Type::text) return tokens_of_separated_texts(column, chunks.front(), syntax.separator);
  return tokens_of_numbers(column, chunks.front());
}

/// Replaces the elements of vectors of 0 and 1 by the positions that hold 1.
Tokens by_position(const Tokens& bits) {
  std::vector<std::uint8_t> is_one;
  for (const std::string& name : bits.names) is_one.push_back(name == "1" || name == "true" ? 1 : 0);
  Tokens positions;
  std::uint32_t begin = 0;
  for (const std::uint32_t end : bits.ends) {
    for (std::uint32_t position = 0; position < end - begin; ++position) {
      if (position == positions.names.size()) positions.names.push_back(std::to_string(position));
      if (is_one[bits.ids[begin + position]] != 0) positions.ids.push_back(position);
    }
    positions.ends.push_back(positions.ids.size());
    begin = end;
  }
  return positions;
}

/// Numbers the distinct names from 1, in `names`, and returns each token's number. The empty name has 0.
Array<std::uint32_t> number_names(const Tokens& tokens, KeyTable& names) {
  Array<char> bytes(0);
  for (const std::string& name : tokens.names) bytes.append(name);
  Array<std::string_view> padded(1, empty_text());
  for (const char* at = bytes.data(); const std::string& name : tokens.names) {
    padded.push_back({at, name.size()});
    at += name.size();
  }
  Array<std::uint32_t> numbers(padded.size());
  names.intern(padded, numbers.data());
  return Array<std::uint32_t>(std::span<const std::uint32_t>(numbers).subspan(1));
}

}  // namespace

ChunkLabels ChunkLabels::read(const LabelSyntax& syntax, std::span<const Buffer> chunks, std::uint64_t first_row) {
  Tokens tokens = tokens_of(syntax, chunks);
  if (syntax.by_position) tokens = by_position(tokens);
  KeyTable names;
  const Array<std::uint32_t> number_of_token = number_names(tokens, names);

  ChunkLabels out;
  Array<Tally> tallies(names.size(), {});
  Array<std::uint32_t> last_row(names.size(), UINT32_MAX);
  // The labels take the place of the tokens, which are never fewer.
  std::uint32_t kept = 0;
  for (std::uint32_t row = 0, token = 0; row < tokens.ends.size(); ++row) {
    const std::uint32_t end = tokens.ends[row];
    out.shortest_list = std::min(out.shortest_list, end > token ? end - token : UINT32_MAX);
    out.longest_list = std::max(out.longest_list, end - token);
    const std::uint64_t hash = draw(0, first_row + row);
    for (; token < end; ++token) {
      const std::uint32_t number = number_of_token[tokens.ids[token]];
      if (number == 0 || std::exchange(last_row[number], row) == row) continue;
      ++tallies[number].rows;
      tallies[number].fingerprint += hash;
      tokens.ids[kept++] = number - 1;
    }
    tokens.ends[row] = kept;
  }
  tokens.ids.resize(kept);

  Array<std::string_view> texts;
  for (std::size_t number = 1; number < names.size(); ++number) texts.push_back(names.key(number));
  out.names = encode_plainly(texts);
  out.tallies = Buffer::copy_of(std::span<const Tally>(tallies).subspan(1));
  out.ends = Buffer(std::move(tokens.ends));
  // Vectors of 0 and 1 leave most of the tokens' memory idle.
  out.labels = tokens.ids.capacity_bytes() > 16 * std::size_t{kept} ? Buffer::copy_of(tokens.ids)
                                                                    : Buffer(std::move(tokens.ids));
  return out;
}

}  // namespace cleave::core
