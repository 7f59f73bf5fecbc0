#include "split/keys/key_numbering.h"

#include "frame/chunk.h"
#include "frame/value_order.h"
#include "io/scan.h"

namespace cleave::core {

KeyNumbering::KeyNumbering(const std::optional<IntegerSpan>& span) : span_(span), direct_(nullptr, std::free) {
  if (!span || !span->is_dense) return;
  direct_.reset(static_cast<std::uint32_t*>(std::calloc(span->count + 1, 4)));
  if (!direct_) throw std::bad_alloc();
}

void KeyNumbering::expect(std::size_t keys) {
  if (span_ && !direct_) integers_.reserve(keys);
}

Array<std::uint32_t> KeyNumbering::number(std::span<const Buffer> chunks) {
  std::size_t next = size_;
  Array<std::uint32_t> ids = number_rows(chunks);
  if (next == size_) return ids;
  Array<std::uint32_t> first_rows(size_ - next);
  for (std::uint32_t row = 0, found = 0; next < size_; ++row) {
    first_rows[found] = row;
    const std::uint32_t is_new = ids[row] == next ? 1 : 0;
    found += is_new;
    next += is_new;
  }
  Block& batch = keys_.emplace_back();
  for (const Buffer& chunk : chunks) batch.push_back(first_rows.size() == ids.size() ? chunk : take(chunk, first_rows));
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

  // Only the values that rows choose are looked up, in the order in which they first do.
  Array<std::uint32_t> id_of(factors.values.size(), KeyTable::absent);
  Array<std::uint32_t> chosen;
  for (const std::uint32_t choice : factors.choices) {
    if (id_of[choice] != KeyTable::absent) [[likely]]
      continue;
    id_of[choice] = 0;
    chosen.push_back(choice);
    if (chosen.size() == id_of.size()) break;
  }
  Values values = factors.values.gather(chosen);
  const Array<std::uint32_t> ids = intern({&values, 1});
  for (std::size_t i = 0; i < chosen.size(); ++i) id_of[chosen[i]] = ids[i];
  for (std::uint32_t& choice : factors.choices) choice = id_of[choice];
  return std::move(factors.choices);
}

Array<std::uint32_t> KeyNumbering::intern(std::span<Values> columns) {
  Values& values = columns.front();
  Array<std::uint32_t> ids(values.size());
  if (!span_) {
    table_.intern(row_keys(columns).keys, ids.data());
    size_ = table_.size();
    return ids;
  }
  const auto null = static_cast<std::int64_t>(span_->least + span_->count);
  for (std::size_t row = 0; row < values.nulls.size(); ++row)
    values.integers[row] = values.nulls[row] != 0 ? null : values.integers[row];
  if (direct_) {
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
  std::uint32_t* __restrict table = direct_.get();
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
