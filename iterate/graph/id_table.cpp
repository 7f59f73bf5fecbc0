#include "iterate/graph/id_table.h"

#include "base/hash.h"
#include "base/text.h"

namespace cleave::core {

Array<std::uint32_t> IdTable::intern(const Values& ids) {
  Array<std::uint32_t> numbers(ids.size());
  if (of_texts_) texts_.intern(ids.texts, numbers.data());
  if (!of_texts_) integers_.intern(ids.integers, numbers.data());
  return numbers;
}

std::uint32_t IdTable::intern(const VertexId& id) {
  const auto* text = std::get_if<std::string>(&id);
  if (of_texts_ != (text != nullptr))
    fail("the graph's ids are ", of_texts_ ? "texts" : "integers", ", but ", id_text(id), " is not");
  if (of_texts_) return texts_.intern(*text);
  std::uint32_t number = 0;
  integers_.intern({&std::get<0>(id), 1}, &number);
  return number;
}

VertexId IdTable::at(std::uint32_t number) const {
  return of_texts_ ? VertexId(std::string(texts_.key(number))) : integers_.keys()[number];
}

Values IdTable::values(std::span<const std::uint32_t> numbers) const {
  Values ids{of_texts_ ? Storage::bytes : Storage::integers};
  ids.resize(numbers.size());
  for (std::size_t i = 0; i < ids.texts.size(); ++i) ids.texts[i] = texts_.key(numbers[i]);
  for (std::size_t i = 0; i < ids.integers.size(); ++i) ids.integers[i] = integers_.keys()[numbers[i]];
  return ids;
}

Array<std::uint32_t> owners_of(const Values& ids, std::size_t shards) {
  CLEAVE_ASSERT(shards > 0);
  Array<std::uint32_t> owners(ids.size());
  std::ranges::transform(ids.texts, owners.begin(),
                         [shards](std::string_view id) { return below(hash_bytes(id), shards); });
  std::ranges::transform(ids.integers, owners.begin(),
                         [shards](std::uint64_t id) { return (id * 0x9E3779B97F4A7C15 >> 32) * shards >> 32; });
  return owners;
}

std::string id_text(const VertexId& id) {
  return id.index() == 0 ? std::to_string(std::get<0>(id)) : quote(std::get<1>(id));
}

}  // namespace cleave::core
