#include "split/audit/parts.h"

#include <numeric>

#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "frame/arrow/opaque_text.h"
#include "frame/chunk.h"
#include "frame/value_text.h"
#include "frame/values.h"
#include "frame/widen.h"
#include "io/format.h"
#include "mrtask/runtime/task.h"
#include "split/keys/key_index.h"
#include "split/keys/key_text.h"

namespace cleave::core {
namespace {

struct NumberParts {
  static constexpr std::string_view name = "audit.number_parts";

  FrameInfo numbers;
  std::vector<std::uint32_t> part_of_chunk;

  void map(Work& work, std::size_t chunk, const Block& /*inputs*/) const {
    work.put(numbers.set, chunk,
             {encode({.integers = Array<std::int64_t>(numbers.layout.rows_in(chunk), part_of_chunk[chunk])})},
             Keep::while_room);
  }
};

struct Align {
  static constexpr std::string_view name = "audit.align";

  KeyFrame table;
  Schema common;
  /// The columns that have no common type, and are compared by their text.
  std::vector<std::uint8_t> by_text;
  SetId set = 0;
  std::uint64_t first_block = 0;

  std::vector<Need> needs(std::size_t chunk) const { return table.needs(chunk); }

  void map(Work& work, std::size_t chunk, Block columns) const {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Field& own = table.field(i);
      Array<char> bytes;
      if (by_text[i] != 0) {
        columns[i] =
            own.type.kind == Type::opaque ? opaque_as_text(own, columns[i]) : as_comparable(own.type, columns[i]);
      } else if (own.type != common[i].type) {
        columns[i] = encode(widen(decode(columns[i]), own.type, common[i], bytes));
      }
    }
    work.put(set, first_block + chunk, std::move(columns), Keep::while_few);
  }
};

FrameInfo align(Job& job, const std::vector<PartRows>& tables) {
  std::vector<KeyFrame> chosen;
  std::vector<std::vector<std::string>> names;
  std::set<std::string> lacked;
  for (const PartRows& table : tables) {
    chosen.push_back({table.frame});
    names.push_back(names_of(table.frame.schema));
    lacked.insert(names.back().begin(), names.back().end());
  }
  FrameInfo all{job.new_set()};
  all.format_notes = tables.front().frame.format_notes;
  std::vector<std::uint8_t> by_text;
  for (const Field& field : tables.front().frame.schema) {
    if (!std::ranges::all_of(names, [&](const auto& own) { return match_column(own, field.name).has_value(); }))
      continue;
    std::optional<DataType> type = field.type;
    for (std::size_t i = 0; i < tables.size(); ++i) {
      chosen[i].columns.push_back(*match_column(names[i], field.name));
      const Field& own = chosen[i].field(all.schema.size());
      lacked.erase(own.name);
      // A float is the same number as a narrower one that prints alike.
      const bool prints =
          own.type.kind == Type::opaque || (own.type.kind == Type::floating && type && own.type.bits != type->bits);
      if (type && tables[i].frame.layout.rows() > 0) type = prints ? std::nullopt : common_type(*type, own.type);
    }
    all.schema.push_back(type == field.type ? field : Field{field.name, type.value_or(DataType{})});
    by_text.push_back(type ? 0 : 1);
  }
  if (all.schema.empty()) fail("the parts have no column in common; check their headers");
  if (!lacked.empty())
    job.observer().note(cat("rows are compared without ", quote(join(std::vector(lacked.begin(), lacked.end()), ", ")),
                            ", which some parts lack"));

  for (const KeyFrame& table : chosen) {
    run(job, Align{table, all.schema, by_text, all.set, all.blocks.size()}, table.frame.homes);
    for (std::size_t chunk = 0; chunk < table.frame.homes.size(); ++chunk)
      all.add_chunk(table.frame.layout.rows_in(chunk), all.blocks.size(), table.frame.homes[chunk]);
  }
  return all;
}

Parts with_all_columns(FrameInfo frame, std::vector<std::string> names) {
  Parts parts{.names = std::move(names), .frame = std::move(frame)};
  parts.rows.resize(parts.names.size());
  parts.columns.resize(parts.frame.schema.size());
  std::iota(parts.columns.begin(), parts.columns.end(), 0);
  // A row's number would hide that it stands in two parts.
  const auto is_number = [&](std::uint32_t column) { return is_row_number(parts.frame.schema[column]); };
  if (!std::ranges::all_of(parts.columns, is_number)) std::erase_if(parts.columns, is_number);
  return parts;
}

/// The runs of letters in small letters, also cut where a capital follows a small one.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  bool after_small = false;
  for (const char letter : name) {
    const bool is_small = letter >= 'a' && letter <= 'z';
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    if (!is_small && (!is_capital || after_small)) words.emplace_back();
    if (is_small || is_capital) words.back() += lower({&letter, 1});
    after_small = is_small;
  }
  return words;
}

std::optional<Stage> stage_of_word(std::string_view word) {
  for (const std::string_view ending : {"set", "data", "ing"}) {
    if (word.ends_with(ending)) word.remove_suffix(ending.size());
  }
  if (word == "train") return Stage::train;
  if (word == "val" || word == "valid" || word == "validation" || word == "dev" || word == "eval") return Stage::valid;
  return word == "test" ? std::optional(Stage::test) : std::nullopt;
}

}  // namespace

std::optional<Stage> stage_of(std::string_view name) {
  // The last word decides, since what comes before may be shared: train_test_split/test.csv.
  std::optional<Stage> stage;
  for (const std::string& word : words_of(name)) {
    if (const auto own = stage_of_word(word)) stage = own;
  }
  return stage;
}

std::optional<KeyFrame> Parts::format_column(std::string_view FormatTraits::* which) const {
  const TableFormat* format = format_of_notes(frame.format_notes);
  if (format == nullptr || (format->*which).empty()) return std::nullopt;
  const auto found = std::ranges::find(frame.schema, format->*which, &Field::name);
  if (found == frame.schema.end()) return std::nullopt;
  return KeyFrame{frame, {static_cast<std::uint32_t>(found - frame.schema.begin())}};
}

Parts Parts::of_rows(Job& job, const std::vector<PartRows>& tables, std::vector<std::string> names) {
  Parts parts = with_all_columns(tables.size() == 1 ? tables.front().frame : align(job, tables), std::move(names));
  NumberParts task{KeyFrame{parts.frame}.numbers(job.new_set()), {}};
  for (const PartRows& table : tables) std::ranges::copy(table.part_of_chunk, std::back_inserter(task.part_of_chunk));
  for (std::size_t chunk = 0; chunk < task.part_of_chunk.size(); ++chunk)
    parts.rows[task.part_of_chunk[chunk]] += parts.frame.layout.rows_in(chunk);
  parts.numbers = task.numbers;
  run(job, std::move(task), parts.frame.homes);
  return parts;
}

Parts Parts::of_tagged(Job& job, const FrameInfo& frame, const std::string& tag, std::vector<std::string> names) {
  Parts parts = with_all_columns(frame, std::move(names));
  const KeyFrame tags = parts.find({&tag, 1});
  std::erase(parts.columns, tags.columns.front());
  const KeyIndex index = KeyIndex::build(job, tags);
  const Values values = index.values(0);
  Array<std::uint32_t> part_of;
  for (std::size_t key = 0; key < index.size(); ++key) {
    const std::string name = values.is_null(key) ? "" : text_of(index.schema[0].type, values, key);
    part_of.push_back(std::ranges::find(parts.names, name) - parts.names.begin());
    if (part_of.back() == parts.names.size()) parts.names.push_back(name);
    parts.rows.resize(parts.names.size());
    parts.rows[part_of.back()] += index.sizes[key];
  }
  parts.is_tagged = true;
  parts.numbers = index.translate(job, part_of);
  return parts;
}

}  // namespace cleave::core
