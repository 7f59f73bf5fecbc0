#include "split/keys/key_numbering.h"

#include "frame/chunk_format.h"
#include "frame/kernels.h"
#include "frame/value_order.h"
#include "split/assignment.h"

namespace cleave::core {
namespace {

/// A text is its own key. The key of null is the byte 0xFF, which UTF-8 never has. Binary values that start with 0xFF
/// are escaped with a second one.
RowKeys keys_of_texts(const Values& values) {
  static constexpr std::array<char, padding> null{'\xFF'};
  RowKeys out{Array<std::string_view>(std::span<const std::string_view>(values.texts)), {}};
  std::size_t size = 0;
  for (const std::string_view text : out.keys) size += text.starts_with(null[0]) ? text.size() + 1 : 0;
  out.bytes.reserve(size);
  for (std::size_t row = 0; row < out.keys.size() && (size > 0 || !values.nulls.empty()); ++row) {
    std::string_view& key = out.keys[row];
    if (values.is_null(row)) {
      key = {null.data(), 1};
    } else if (key.starts_with(null[0])) {
      out.bytes.push_back(null[0]);
      out.bytes.append(key);
      key = {out.bytes.end() - key.size() - 1, out.bytes.end()};
    }
  }
  return out;
}

}  // namespace

KeyNumbering::KeyNumbering(const std::optional<IntegerSpan>& span) : span_(span) {
  if (span && span->is_dense) integers_ = IntegerTable::of_range(span->least, span->count + 1);
}

void KeyNumbering::expect(std::size_t keys) {
  if (span_) return integers_.reserve(keys);
  table_.reserve(keys);
}

Array<std::uint32_t> KeyNumbering::number(std::span<const Buffer> chunks) {
  CLEAVE_ASSERT(span_ ? chunks.size() == 1 : !chunks.empty());
  std::size_t next = size();
  Array<std::uint32_t> ids = number_rows(chunks);
  const std::size_t end = size();
  if (next == end) return ids;
  CLEAVE_ASSERT(end - next <= ids.size());
  if (end - next == ids.size()) {
    key_bytes_ += bytes_of(keys_.emplace_back(chunks.begin(), chunks.end()));
    return ids;
  }
  // Of the rows with new keys, only each key's first stays.
  Array<std::uint32_t> first_rows(ids.size());
  find_rows_with(ids, next, end - next, first_rows.data());
  std::size_t found = 0;
  for (std::size_t i = 0; next < end; ++i) {
    const std::uint32_t row = first_rows[found] = first_rows[i];
    const std::uint32_t is_new = ids[row] == next ? 1 : 0;
    found += is_new;
    next += is_new;
  }
  first_rows.resize(found);
  Block& batch = keys_.emplace_back();
  for (const Buffer& chunk : chunks) batch.push_back(take(chunk, first_rows));
  key_bytes_ += bytes_of(batch);
  return ids;
}

Array<std::uint32_t> KeyNumbering::number_rows(std::span<const Buffer> chunks) {
  if (chunks.size() > 1) {
    std::vector<Values> columns;
    for (const Buffer& chunk : chunks) columns.push_back(decode(chunk));
    return intern(columns);
  }
  if (const ChunkView view(chunks.front()); span_ && view.header.is_dense() && view.header.width > 8)
    return intern_in_steps(view);
  Factors factors = factor(chunks.front());
  if (factors.choices.empty()) return intern({&factors.values, 1});

  const Array<std::uint32_t> chosen = factors.chosen();
  Values values = factors.values.gather(chosen);
  const Array<std::uint32_t> ids = intern({&values, 1});
  Array<std::uint32_t> id_of(factors.values.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) id_of[chosen[i]] = ids[i];
  renumber_ids(id_of, factors.choices);
  return std::move(factors.choices);
}

Array<std::uint32_t> KeyNumbering::intern(std::span<Values> columns) {
  Values& values = columns.front();
  Array<std::uint32_t> ids(values.size());
  if (!span_) {
    const bool is_text = columns.size() == 1 && values.storage == Storage::bytes;
    table_.intern((is_text ? keys_of_texts(values) : row_keys(columns)).keys, ids.data());
    return ids;
  }
  intern_integers(values, ids.data());
  return ids;
}

/// Decoded as a whole, the values would push the table out of the cache.
Array<std::uint32_t> KeyNumbering::intern_in_steps(ChunkView chunk) {
  constexpr std::size_t step = 2048;
  Array<std::uint32_t> ids(chunk.header.rows);
  Values values;
  for (std::size_t first = 0; first < ids.size(); first += step) {
    chunk.header.rows = static_cast<std::uint32_t>(std::min(step, ids.size() - first));
    values.resize(0);
    decode_onto(chunk, values);
    intern_integers(values, &ids[first]);
    chunk.codes += chunk.header.rows * chunk.header.width / 8;
  }
  return ids;
}

void KeyNumbering::intern_integers(Values& values, std::uint32_t* ids) {
  const auto null = static_cast<std::int64_t>(span_->least + span_->count);
  for (std::size_t row = 0; row < values.nulls.size(); ++row)
    values.integers[row] = values.nulls[row] != 0 ? null : values.integers[row];
  integers_.intern(values.integers, ids);
}

}  // namespace cleave::core
