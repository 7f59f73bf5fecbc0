#include "split/keys/ordinals.h"

#include <nlohmann/json.hpp>

#include "frame/chunk.h"
#include "frame/value_json.h"
#include "frame/value_order.h"
#include "split/keys/map_chunks.h"
#include "split/permutation.h"

namespace cleave::core {

Ordinals::Ordinals(const DataType& type, const Buffer& chunk) : values(rows_of(chunk)) {
  Values decoded = decode(chunk);
  if (decoded.storage == Storage::integers) {
    std::ranges::transform(decoded.integers, values.begin(),
                           [flip = ordinal_of(type, 0)](std::int64_t value) { return value ^ flip; });
    missing = std::move(decoded.nulls);
    return;
  }
  const Array<double> numbers = as_doubles(type, decoded);
  missing.resize(numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    values[row] = ordinal_of(numbers[row]);
    missing[row] = std::isnan(numbers[row]) ? 1 : 0;
  }
}

double float_of_ordinal(std::uint64_t ordinal) {
  return std::bit_cast<double>((ordinal & sign_bit) != 0 ? ordinal ^ sign_bit : ~ordinal);
}

Json ordinal_json(const DataType& type, std::uint64_t ordinal) {
  if (type.storage() != Storage::integers) {
    return value_json({Type::floating},
                      {.storage = Storage::floats, .floats = Array<double>(1, float_of_ordinal(ordinal))}, 0);
  }
  return value_json(type,
                    {.integers = Array<std::int64_t>(1, static_cast<std::int64_t>(ordinal ^ ordinal_of(type, 0)))}, 0);
}

FrameInfo classify(Job& job, const KeyFrame& column, std::vector<std::uint64_t> bounds, std::uint32_t if_missing) {
  CLEAVE_ASSERT(std::ranges::is_sorted(bounds));
  const auto classify_chunk = [](ChunkInput& chunk, const std::vector<std::uint64_t>& cuts, std::uint32_t null_class) {
    const Ordinals ordinals(chunk.schema.front().type, chunk.columns.front());
    Array<std::uint32_t> classes(ordinals.values.size());
    find_parts(cuts, ordinals.values, classes.data());
    for (std::size_t row = 0; row < ordinals.missing.size(); ++row)
      classes[row] = ordinals.is_missing(row) ? null_class : classes[row];
    return Block{encode_ids(classes, std::max<std::uint32_t>(cuts.size(), null_class))};
  };
  const ChunkCall call = map_chunks<"split.classify">(classify_chunk, std::move(bounds), if_missing);
  return call.store(job, {column}, {{"", {Type::integer}}}).frame;
}

}  // namespace cleave::core
