#include "io/formats/arrow/parquet_column.h"

#include <algorithm>
#include <map>

#include "frame/chunk_format.h"
#include "io/formats/arrow/pages/leaf_writer.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_entries = most_dictionary_entries;

std::optional<Physical> physical_type_of(const ArrowType& type) {
  using enum Physical;
  static const std::map<std::string, Physical, std::less<>> types{
      {"b", boolean}, {"c", int32}, {"C", int32}, {"s", int32},   {"S", int32},   {"i", int32},   {"I", int32},
      {"tdD", int32}, {"l", int64}, {"L", int64}, {"tsm", int64}, {"tsu", int64}, {"tsn", int64}, {"f", float32},
      {"g", float64}, {"u", bytes}, {"U", bytes}, {"vu", bytes},  {"z", bytes},   {"Z", bytes},   {"vz", bytes}};
  const auto found = types.find(type.format.substr(0, type.format.find(':')));
  if (found == types.end() || !type.children.empty() || type.metadata.contains("ARROW:extension:name"))
    return std::nullopt;
  return found->second;
}

Array<std::uint32_t> rows_without(std::span<const std::uint8_t> nulls) {
  Array<std::uint32_t> rows(nulls.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < nulls.size(); ++row) {
    rows[count] = row;
    count += nulls[row] == 0 ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

/// A chunk as Parquet wants it: which rows have a value, and those values alone.
struct FlatColumn {
  FlatColumn(const Buffer& chunk, bool wants_dictionary) {
    Factors factors = wants_dictionary ? factor(chunk) : Factors{decode(chunk), {}};
    if (!factors.choices.empty() && adopt(factors)) return;
    values = factors.choices.empty() ? std::move(factors.values) : factors.values.gather(factors.choices);
    if (const Array<std::uint8_t> nulls = std::exchange(values.nulls, {}); !nulls.empty()) {
      std::ranges::transform(nulls, levels.extend(nulls.size()), std::logical_not());
      values = values.gather(rows_without(nulls));
    }
  }

  /// Takes the chunk's own dictionary, but for entries that no row uses: they may be values of another part.
  bool adopt(const Factors& factors) {
    Array<std::uint32_t> entries;
    Array<std::uint32_t> places(factors.values.size());
    bool has_null = false;
    for (const std::uint32_t choice : factors.chosen()) {
      has_null |= factors.values.is_null(choice);
      places[choice] = factors.values.is_null(choice) ? most_entries : entries.size();
      if (!factors.values.is_null(choice)) entries.push_back(choice);
    }
    if (entries.empty() || entries.size() > most_entries) return false;
    values = factors.values.gather(entries);
    indices.resize(factors.choices.size());
    std::ranges::transform(factors.choices, indices.begin(), [&](std::uint32_t choice) { return places[choice]; });
    if (!has_null) return true;
    std::ranges::transform(indices, levels.extend(indices.size()),
                           [](std::uint32_t index) { return index != most_entries; });
    std::size_t kept = 0;
    for (const std::uint32_t index : indices) {
      indices[kept] = index;
      kept += index != most_entries ? 1 : 0;
    }
    indices.resize(kept);
    return true;
  }

  /// 1 for each row with a value. Empty where all have one.
  Array<std::uint8_t> levels;
  /// The dictionary's entries if there are indices, and otherwise one for each row with a value.
  Values values;
  Array<std::uint32_t> indices;
};

template <class To, class From>
Buffer narrowed(const Array<From>& values) {
  Array<To> out(values.size());
  std::ranges::transform(values, out.begin(), [](From value) { return static_cast<To>(value); });
  return Buffer(std::move(out));
}

PlainValues plain_values(const Leaf& leaf, Values values) {
  switch (leaf.type) {
    case Physical::boolean: return {narrowed<std::uint8_t>(values.integers)};
    case Physical::int32: return {narrowed<std::int32_t>(values.integers)};
    case Physical::int64: return {Buffer(std::move(values.integers))};
    case Physical::float32: return {narrowed<float>(values.floats)};
    case Physical::float64: return {Buffer(std::move(values.floats))};
    default: break;
  }
  PlainBuilder out(leaf);
  std::size_t size = 0;
  for (const std::string_view text : values.texts) size += sizeof(std::uint32_t) + text.size();
  out.expect(size);
  for (const std::string_view text : values.texts) {
    const auto length = static_cast<std::uint32_t>(text.size());
    char* at = out.bytes.extend(sizeof length + length);
    std::memcpy(at, &length, sizeof length);
    copy_padded(at + sizeof length, text.data(), length);
    out.ends.push_back(out.bytes.size());
  }
  return std::move(out).finish();
}

}  // namespace

bool is_flat_column(const ArrowType& type, const ColumnarNotes& notes, const Buffer& chunk) {
  // A dictionary is one page, whose size must fit 31 bits.
  constexpr std::size_t largest_chunk = std::size_t{1} << 30;
  if (notes.has_int96 && type.format.starts_with("tsn")) return false;
  return physical_type_of(type) && is_page_codec(notes.leaf(type.name).codec) && chunk.size() <= largest_chunk &&
         (type.is_nullable() || !ChunkView(chunk).header.has_nulls);
}

void add_flat_column(const ArrowType& type, const ColumnarNotes& notes, const Buffer& chunk, ParquetGroup& group) {
  const Physical physical = *physical_type_of(type);
  const bool is_unsigned = type.data_type().is_unsigned || physical == Physical::boolean || physical == Physical::bytes;
  const Leaf leaf{.path = {type.name},
                  .type = physical,
                  .width = width_of(physical),
                  .max_definition = static_cast<std::uint8_t>(type.is_nullable() ? 1 : 0),
                  .order = is_unsigned ? Leaf::Order::is_unsigned : Leaf::Order::is_signed};
  const ColumnarNotes::Leaf style = notes.leaf(type.name);
  FlatColumn column(chunk, style.has_dictionary && physical != Physical::boolean);
  add_leaf(leaf, style,
           {{},
            Buffer(std::move(column.levels)),
            plain_values(leaf, std::move(column.values)),
            Buffer(std::move(column.indices))},
           group);
}

}  // namespace cleave::core
