#include "split/keys/row_hashes.h"

#include <array>

#include "base/assert.h"
#include "base/hash.h"
#include "base/random.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "split/text/normalizer.h"

namespace cleave::core {

namespace {

using HashPair = std::array<std::uint64_t, 2>;

template <class PairOf>
void mix_in(RowHashes& hashes, PairOf pair_of) {
  std::uint64_t* __restrict first = hashes.first.data();
  std::uint64_t* __restrict second = hashes.second.data();
  for (std::size_t row = 0, rows = hashes.first.size(); row < rows; ++row) {
    const HashPair pair = pair_of(row);
    first[row] = mix(first[row] ^ pair[0]);
    second[row] = mix(second[row] + pair[1] + RowHashes::increment);
  }
}

}  // namespace

void RowHashes::add(const Buffer& chunk, bool normalize) {
  CLEAVE_ASSERT(rows_of(chunk) == first.size());
  constexpr HashPair null{0, 1};
  const auto twice = [](std::uint64_t ordinal) { return HashPair{ordinal, ordinal}; };
  const auto [values, choices] = factor(chunk);
  if (choices.empty() && values.storage == Storage::integers && values.nulls.empty())
    return mix_in(*this,
                  [&, integers = values.integers.data()](std::size_t row) { return twice(integers[row] ^ sign_bit); });
  if (choices.empty() && values.storage == Storage::floats) {
    return mix_in(*this, [&, floats = values.floats.data()](std::size_t row) {
      return std::isnan(floats[row]) ? null : twice(ordinal_of(floats[row]));
    });
  }
  Normalizer normalized;
  Array<HashPair> own(values.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (is_missing(values, i)) {
      own[i] = null;
    } else if (values.storage == Storage::bytes) {
      own[i] = wide_hash_bytes(normalize ? normalized(values.texts[i]) : values.texts[i]);
    } else {
      own[i] = twice(ordinal_at({}, values, i));
    }
  }
  if (choices.empty()) return mix_in(*this, [pairs = own.data()](std::size_t row) { return pairs[row]; });
  mix_in(*this, [pairs = own.data(), chosen = choices.data()](std::size_t row) { return pairs[chosen[row]]; });
}

}  // namespace cleave::core
