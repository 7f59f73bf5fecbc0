#include "split/keys/classes.h"

#include "frame/chunk.h"

namespace cleave::core {

Classes Classes::of(Job& job, const KeyFrame& keys) {
  if (std::optional<KeyIndex> index = KeyIndex::build_if_few(job, keys)) return static_cast<RowClasses&&>(*index);
  return SpreadClasses::of(job, keys);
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
