#include "split/key_numbering.h"

#include "frame/chunk.h"
#include "frame/value_order.h"

namespace cleave::core {

Array<std::uint32_t> KeyNumbering::number(std::span<const Buffer> chunks) {
  const auto intern = [this](std::span<const Values> columns) {
    const RowKeys keys = row_keys(columns);
    Array<std::uint32_t> ids(keys.keys.size());
    table_.intern(keys.keys, ids.data());
    return ids;
  };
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
  const Values values = factors.values.gather(chosen);
  const Array<std::uint32_t> ids = intern({&values, 1});
  for (std::size_t i = 0; i < chosen.size(); ++i) id_of[chosen[i]] = ids[i];
  for (std::uint32_t& choice : factors.choices) choice = id_of[choice];
  return std::move(factors.choices);
}

}  // namespace cleave::core
