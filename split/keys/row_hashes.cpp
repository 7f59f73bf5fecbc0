#include "split/keys/row_hashes.h"

#include <array>

#include "base/assert.h"
#include "base/hash.h"
#include "base/random.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "split/text/normalizer.h"

namespace cleave::core {

void RowHashes::add(const Buffer& chunk, bool normalize) {
  CLEAVE_ASSERT(rows_of(chunk) == first.size());
  Normalizer normalized;
  const auto [values, choices] = factor(chunk);
  Array<std::array<std::uint64_t, 2>> own(values.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (is_missing(values, i)) {
      own[i] = {0, 1};
    } else if (values.storage == Storage::bytes) {
      own[i] = wide_hash_bytes(normalize ? normalized(values.texts[i]) : values.texts[i]);
    } else {
      own[i][0] = own[i][1] = ordinal_at({}, values, i);
    }
  }
  for (std::size_t row = 0; row < first.size(); ++row) {
    const auto& [a, b] = own[choices.empty() ? row : choices[row]];
    first[row] = mix(first[row] ^ a);
    second[row] = mix(second[row] + b + 0x9E3779B97F4A7C15);
  }
}

}  // namespace cleave::core
