#include "io/formats/arrow/pages/leaf.h"

#include <numeric>

#include "base/key_table.h"
#include "base/text.h"
#include "frame/kernels.h"

namespace cleave::core {
namespace {

using Rows = std::span<const std::uint32_t>;

/// Where each row's entries and values start, and then their counts. Either is empty where a row has one.
struct RowStarts {
  RowStarts(const Leaf& leaf, const LeafRows& rows) {
    const std::string_view repetitions = rows.repetitions.view();
    for (std::size_t at = repetitions.empty() ? std::string_view::npos : 0; at != std::string_view::npos;) {
      entries.push_back(at);
      at = repetitions.find('\0', at + 1);
    }
    if (!repetitions.empty()) entries.push_back(repetitions.size());
    const auto definitions = rows.definitions.as<std::uint8_t>();
    if (definitions.empty()) {
      values.append(entries);
      return;
    }
    values.resize(entries.empty() ? definitions.size() + 1 : entries.size());
    std::uint32_t count = values[0] = 0;
    for (std::size_t row = 0; row + 1 < values.size(); ++row) {
      values[row + 1] = count += entries.empty()
                                     ? (definitions[row] == leaf.max_definition ? 1 : 0)
                                     : std::count(definitions.data() + entries[row],
                                                  definitions.data() + entries[row + 1], leaf.max_definition);
    }
  }

  Array<std::uint32_t> entries;
  Array<std::uint32_t> values;
};

/// Calls `visit` with the start and the end of each stretch of neighbouring rows.
template <class Visit>
void for_each_stretch(Rows starts, Rows rows, Visit visit) {
  for (std::size_t first = 0, i = 0; i < rows.size(); ++i) {
    if (i + 1 < rows.size() && rows[i + 1] == rows[i] + 1) continue;
    visit(starts[rows[first]], starts[rows[i] + 1]);
    first = i + 1;
  }
}

/// Items of `width` bytes. Row i has those from starts[i], or with no starts item i.
Buffer take_items(const Buffer& items, std::size_t width, Rows starts, Rows rows) {
  if (items.empty()) return {};
  Array<char> out;
  if (starts.empty()) {
    out.resize(rows.size() * width);
    gather_codes(items.data(), static_cast<int>(8 * width), items.size() / width, rows.data(), rows.size(), out.data());
    return Buffer(std::move(out));
  }
  std::size_t count = 0;
  for (const std::uint32_t row : rows) count += starts[row + 1] - starts[row];
  char* at = out.extend(count * width);
  for_each_stretch(starts, rows, [&](std::size_t begin, std::size_t end) {
    copy_padded(at, items.data() + begin * width, (end - begin) * width);
    at += (end - begin) * width;
  });
  return Buffer(std::move(out));
}

/// Outside lists: the values of those rows that have one.
Array<std::uint32_t> values_of(Rows starts, Rows rows) {
  Array<std::uint32_t> indices(rows.size());
  std::size_t count = 0;
  for (const std::uint32_t row : rows) {
    indices[count] = starts[row];
    count += starts[row + 1] - starts[row];
  }
  indices.resize(count);
  return indices;
}

PlainValues gathered(const Leaf& leaf, const PlainValues& values, Rows indices) {
  PlainBuilder out(leaf);
  out.add(values, indices);
  return std::move(out).finish();
}

/// Drops the values that no code names.
void compact(const Leaf& leaf, LeafRows& rows) {
  const Rows codes = rows.codes.as<std::uint32_t>();
  const std::size_t size = rows.values.count(leaf);
  Array<std::uint8_t> is_used(size, 0);
  // A small dictionary is soon seen whole.
  for (std::size_t first = 0, step = 8 * size; first < codes.size(); first += step) {
    for (const std::uint32_t code : codes.subspan(first, std::min(step, codes.size() - first))) is_used[code] = 1;
    if (std::memchr(is_used.data(), 0, size) == nullptr) return;
  }
  Array<std::uint32_t> used(size);
  Array<std::uint32_t> places(size);
  std::uint32_t count = 0;
  for (std::uint32_t code = 0; code < size; ++code) {
    used[count] = code;
    places[code] = count;
    count += is_used[code];
  }
  used.resize(count);
  rows.values = gathered(leaf, rows.values, used);
  rows.codes = take_items(Buffer(std::move(places)), 4, {}, codes);
}

LeafRows take_rows(const Leaf& leaf, const LeafRows& all, const RowStarts& starts, Rows rows, bool keeps_codes) {
  LeafRows out{take_items(all.repetitions, 1, starts.entries, rows),
               take_items(all.definitions, 1, starts.entries, rows)};
  const bool is_flat = starts.entries.empty();
  const Array<std::uint32_t> present =
      is_flat && !starts.values.empty() ? values_of(starts.values, rows) : Array<std::uint32_t>();
  if (is_flat && !starts.values.empty()) rows = present;
  const Rows value_starts = is_flat ? Rows() : Rows(starts.values);
  if (all.codes.empty() && is_flat) {
    out.values = gathered(leaf, all.values, rows);
  } else if (all.codes.empty() && leaf.width > 0) {
    out.values.bytes = take_items(all.values.bytes, leaf.width, value_starts, rows);
  } else if (all.codes.empty()) {
    PlainBuilder values(leaf);
    for_each_stretch(value_starts, rows,
                     [&](std::size_t begin, std::size_t end) { values.add(all.values, begin, end); });
    out.values = std::move(values).finish();
  } else if (Buffer codes = take_items(all.codes, 4, value_starts, rows); keeps_codes && !codes.empty()) {
    std::tie(out.values, out.codes) = std::pair(all.values, std::move(codes));
    compact(leaf, out);
  } else {
    out.values = gathered(leaf, all.values, codes.as<std::uint32_t>());
  }
  return out;
}

std::size_t count_values(const Leaf& leaf, std::span<const LeafRows> all) {
  std::size_t count = 0;
  for (const LeafRows& rows : all) count += rows.value_count(leaf);
  return count;
}

/// Not if some values are spelled out, or if most are in their own dictionary only for one row's sake.
bool gains_from_one_dictionary(const Leaf& leaf, std::span<const LeafRows> all) {
  constexpr std::size_t enough_to_tell = 10'000;
  std::size_t entries = 0;
  std::size_t codes = 0;
  for (const LeafRows& rows : all) {
    if (rows.codes.empty() && !rows.values.bytes.empty()) return false;
    entries += rows.values.count(leaf);
    codes += rows.value_count(leaf);
  }
  return entries < enough_to_tell || codes < 100 * all.size() || 4 * entries < 3 * codes;
}

void join_dictionaries(const Leaf& leaf, std::span<const LeafRows> all, LeafRows& out) {
  KeyTable table;
  Array<std::uint32_t> codes;
  codes.reserve(count_values(leaf, all));
  for (const LeafRows& rows : all) {
    Array<std::string_view> values(rows.values.count(leaf));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = rows.values.at(leaf, i);
    Array<std::uint32_t> ids(values.size());
    table.intern(values, ids.data());
    const Rows own = rows.codes.as<std::uint32_t>();
    std::ranges::transform(own, codes.extend(own.size()), [&](std::uint32_t code) { return ids[code]; });
  }
  PlainBuilder values(leaf);
  values.expect(table.bytes().size());
  values.bytes.append(table.bytes());
  if (leaf.width == 0) std::ranges::copy(table.offsets().subspan(1), values.ends.extend(table.size()));
  out.values = std::move(values).finish();
  out.codes = Buffer(std::move(codes));
}

}  // namespace

void PlainBuilder::expect(std::size_t more) {
  if (bytes.size() + more > INT32_MAX)
    fail("some rows of column ", quote(leaf_.path.front()), " take over 2 GiB together; see ", option("chunk-size"));
  bytes.reserve(bytes.size() + more);
}

void PlainBuilder::add(const PlainValues& values, std::span<const std::uint32_t> indices) {
  const std::size_t width = leaf_.width;
  std::size_t size = indices.size() * width;
  for (std::size_t i = 0; i < indices.size() && width == 0; ++i) size += values.at(leaf_, indices[i]).size();
  expect(size);
  char* at = bytes.extend(size);
  if (width == 1 || width == 4 || width == 8)
    return gather_codes(values.bytes.data(), static_cast<int>(8 * width), values.count(leaf_), indices.data(),
                        indices.size(), at);
  std::uint32_t* end = ends.extend(width == 0 ? indices.size() : 0);
  for (const std::uint32_t index : indices) {
    const std::string_view value = values.at(leaf_, index);
    copy_padded(at, value.data(), value.size());
    at += value.size();
    if (width == 0) *end++ = at - bytes.data();
  }
}

void PlainBuilder::add(const PlainValues& values, std::size_t begin, std::size_t end) {
  if (begin == end) return;
  const std::string_view last = values.at(leaf_, end - 1);
  const std::string_view all(values.at(leaf_, begin).data(), last.data() + last.size());
  expect(all.size());
  const auto shift = static_cast<std::uint32_t>(bytes.size() - (all.data() - values.bytes.data()));
  bytes.append(all);
  if (leaf_.width > 0) return;
  std::ranges::transform(values.ends.as<std::uint32_t>().subspan(begin, end - begin), ends.extend(end - begin),
                         [shift](std::uint32_t own) { return own + shift; });
}

std::size_t LeafRows::rows(const Leaf& leaf) const {
  return repetitions.empty() ? entries(leaf) : std::ranges::count(repetitions.view(), '\0');
}

std::vector<LeafRows> take_each(const Leaf& leaf, const LeafRows& rows, std::span<const Rows> selections,
                                bool keeps_codes) {
  const RowStarts starts(leaf, rows);
  std::vector<LeafRows> taken;
  for (const Rows selection : selections) taken.push_back(take_rows(leaf, rows, starts, selection, keeps_codes));
  return taken;
}

LeafRows join_rows(const Leaf& leaf, std::span<const LeafRows> all) {
  if (all.size() == 1) return all.front();
  Array<char> repetitions;
  Array<char> definitions;
  const bool has_nulls = std::ranges::any_of(all, [](const LeafRows& rows) { return !rows.definitions.empty(); });
  for (const LeafRows& rows : all) {
    repetitions.append(rows.repetitions.view());
    definitions.append(rows.definitions.view());
    if (has_nulls && rows.definitions.empty())
      definitions.resize(definitions.size() + rows.entries(leaf), static_cast<char>(leaf.max_definition));
  }
  LeafRows out{Buffer(std::move(repetitions)), Buffer(std::move(definitions))};
  if (gains_from_one_dictionary(leaf, all)) {
    join_dictionaries(leaf, all, out);
    return out;
  }
  PlainBuilder values(leaf);
  std::size_t plain_bytes = 0;
  for (const LeafRows& rows : all) plain_bytes += rows.codes.empty() ? rows.values.bytes.size() : 0;
  values.expect(std::max(plain_bytes, count_values(leaf, all) * leaf.width));
  for (const LeafRows& rows : all) {
    rows.codes.empty() ? values.add(rows.values, 0, rows.values.count(leaf))
                       : values.add(rows.values, rows.codes.as<std::uint32_t>());
  }
  out.values = std::move(values).finish();
  return out;
}

}  // namespace cleave::core
