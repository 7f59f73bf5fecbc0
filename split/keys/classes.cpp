#include "split/keys/classes.h"

#include "frame/chunk.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {

Classes Classes::of(Job& job, const KeyFrame& keys) {
  if (std::optional<KeyIndex> index = KeyIndex::build_if_few(job, keys)) return static_cast<RowClasses&&>(*index);
  return SpreadClasses::of(job, keys);
}

std::vector<std::uint32_t> Classes::larger_than(Job& job, std::uint64_t rows) const {
  std::vector<std::uint32_t> found;
  for (std::uint32_t number = 0; few() != nullptr && number < size(); ++number) {
    if (few()->sizes[number] > rows) found.push_back(number);
  }
  if (few() != nullptr || spread()->largest <= rows) return found;
  const auto find = [](ChunkInput& chunk, std::uint64_t most) {
    Array<std::uint32_t> own;
    for (std::uint64_t number = chunk.first_row; const std::uint64_t size : decode(chunk.columns.front()).integers) {
      if (size > most) own.push_back(number);
      ++number;
    }
    return Block{Buffer(std::move(own))};
  };
  for (const Block& own : map_chunks<"classes.find_large">(find, rows).collect(job, {{spread()->sizes, {0}}}))
    std::ranges::copy(own.front().as<std::uint32_t>(), std::back_inserter(found));
  return found;
}

Assignment Classes::assign(const Job& job, std::span<const std::uint32_t> bucket_of,
                           std::vector<std::uint64_t> sizes) const {
  CLEAVE_ASSERT(bucket_of.size() == size());
  Renumbering tables = few() != nullptr
                           ? few()->renumbering(job, bucket_of)
                           : Renumbering{{stored().layout.chunks()}, {encode_ids(bucket_of, sizes.size() - 1)}};
  return Assignment::stored(stored(), std::move(sizes), std::move(tables));
}

}  // namespace cleave::core
