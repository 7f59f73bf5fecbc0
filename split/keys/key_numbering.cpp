#include "split/keys/key_numbering.h"

#include "frame/chunk.h"
#include "frame/value_order.h"
#include "io/table/scan.h"

namespace cleave::core {

namespace {

/// A text is its own key. Null is a byte that UTF-8 never has, and a text that starts with that byte gets another.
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
  if (!span || !span->is_dense) return;
  direct_ = Array<std::uint32_t>(span->count + 1);
  heap_zero(direct_.data(), direct_.capacity_bytes());
}

void KeyNumbering::expect(std::size_t keys) {
  if (direct_.empty()) span_ ? integers_.reserve(keys) : table_.reserve(keys);
}

Array<std::uint32_t> KeyNumbering::number(std::span<const Buffer> chunks) {
  std::size_t next = size_;
  Array<std::uint32_t> ids = number_rows(chunks);
  if (next == size_) return ids;
  if (size_ - next == ids.size()) {
    key_bytes_ += bytes_of(keys_.emplace_back(chunks.begin(), chunks.end()));
    return ids;
  }
  Array<std::uint32_t> first_rows(size_ - next);
  for (std::uint32_t row = 0, found = 0; next < size_; ++row) {
    first_rows[found] = row;
    const std::uint32_t is_new = ids[row] == next ? 1 : 0;
    found += is_new;
    next += is_new;
  }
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
  Factors factors = factor(chunks.front());
  if (factors.choices.empty()) return intern({&factors.values, 1});

  const Array<std::uint32_t> chosen = factors.chosen();
  Values values = factors.values.gather(chosen);
  const Array<std::uint32_t> ids = intern({&values, 1});
  Array<std::uint32_t> id_of(factors.values.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) id_of[chosen[i]] = ids[i];
  for (std::uint32_t& choice : factors.choices) choice = id_of[choice];
  return std::move(factors.choices);
}

Array<std::uint32_t> KeyNumbering::intern(std::span<Values> columns) {
  Values& values = columns.front();
  Array<std::uint32_t> ids(values.size());
  if (!span_) {
    const bool is_text = columns.size() == 1 && values.storage == Storage::bytes;
    table_.intern((is_text ? keys_of_texts(values) : row_keys(columns)).keys, ids.data());
    size_ = table_.size();
    return ids;
  }
  const auto null = static_cast<std::int64_t>(span_->least + span_->count);
  for (std::size_t row = 0; row < values.nulls.size(); ++row)
    values.integers[row] = values.nulls[row] != 0 ? null : values.integers[row];
  if (!direct_.empty()) {
    std::ranges::transform(values.integers, ids.begin(), [least = span_->least](std::uint64_t value) {
      return static_cast<std::uint32_t>(value - least);
    });
    intern_directly(ids);
  } else {
    integers_.intern(values.integers, ids.data());
    size_ = integers_.size();
  }
  return ids;
}

void KeyNumbering::intern_directly(Array<std::uint32_t>& offsets) {
  std::uint32_t* __restrict table = direct_.data();
  auto size = static_cast<std::uint32_t>(size_);
  constexpr std::size_t lookahead = 32;
  const std::uint32_t* last = offsets.end() - 1;
  for (std::uint32_t& id : offsets) {
    __builtin_prefetch(&table[*std::min<const std::uint32_t*>(&id + lookahead, last)]);
    std::uint32_t& place = table[id];
    const std::uint32_t is_new = place == 0 ? 1 : 0;
    size += is_new;
    place |= size & -is_new;
    id = place - 1;
  }
  size_ = size;
}

}  // namespace cleave::core
