#include "split/keys/key_set.h"

#include <utility>

#include "frame/chunk.h"
#include "frame/value_order.h"
#include "split/keys/key_text.h"
#include "split/text/normalizer.h"

namespace cleave::core {

ListedKeys ListedKeys::fitted_to(const Schema& fields, std::size_t first) const {
  ListedKeys fitted{.batches = std::vector<Block>(batches.size())};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::size_t column = first + i + (fields[i].type.kind == Type::text ? width() : 0);
    fitted.schema.push_back(schema[column]);
    for (std::size_t batch = 0; batch < batches.size(); ++batch)
      fitted.batches[batch].push_back(batches[batch][column]);
  }
  return fitted;
}

KeySet::KeySet(Schema fields, const ListedKeys& keys, bool normalize)
    : fields_(std::move(fields)), listed_(keys.schema), normalize_(normalize) {
  for (Block chunks : keys.batches) {
    const std::vector<Values> columns = comparable(listed_, chunks);
    Array<std::uint32_t> ids(columns.front().size());
    table_.intern(row_keys(columns).keys, ids.data());
  }
}

Array<std::uint32_t> KeySet::mark(Block chunks) const {
  const std::vector<Values> columns = comparable(fields_, chunks);
  Array<std::uint32_t> marks(columns.front().size());
  table_.find(row_keys(columns).keys, marks.data());
  for (std::uint32_t& mark : marks) mark = mark == KeyTable::absent ? 0 : 1;
  return marks;
}

std::vector<Values> KeySet::comparable(const Schema& own, Block& chunks) const {
  std::vector<Values> columns;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (!compare_directly(fields_[i].type, listed_[i].type)) chunks[i] = as_comparable(own[i].type, chunks[i]);
    if (normalize_ && fields_[i].type.kind == Type::text) chunks[i] = normalize_chunk(chunks[i]);
    columns.push_back(decode(chunks[i]));
  }
  return columns;
}

}  // namespace cleave::core
