#pragma once

// A chunk is some rows of one column, encoded in one immutable Buffer. It takes the smallest encoding that decodes to
// exactly what went in. All functions are thread-safe.

#include <functional>

#include "base/buffer.h"
#include "frame/values.h"

namespace cleave::core {

class KeyTable;

Buffer encode(const Values& values);
/// For values that are read only once. Texts get a dictionary only if they repeat often, since making one is slow.
Buffer encode_for_one_pass(const Values& values);
/// Texts that have been numbered, and few enough to be worth that.
Buffer encode_dictionary(const KeyTable& texts, const Values& codes);
/// A chunk of integers from numbers that are at most `largest`.
Buffer encode_ids(std::span<const std::uint32_t> ids, std::uint32_t largest);
/// Texts end to end, even where a dictionary would be smaller.
Buffer encode_plainly(std::span<const std::string_view> texts);

/// Texts point into `chunk`.
Values decode(const Buffer& chunk);
/// Appends the rows to `out`, which must be empty or of the same storage.
void decode_onto(const Buffer& chunk, Values& out);
/// The reverse of encode_ids().
Array<std::uint32_t> decode_ids(const Buffer& chunk);
/// The same, but without a copy where the chunk holds them so.
Buffer ids_of(const Buffer& chunk);

/// The given rows, in the given order. Fixed-width and dictionary codes are copied without being decoded.
Buffer take(const Buffer& chunk, std::span<const std::uint32_t> rows);
/// One take() for each selection, in time that grows with their total size.
std::vector<Buffer> take_each(const Buffer& chunk, std::span<const std::span<const std::uint32_t>> selections);

/// Chunks that hold nothing but 64-bit codes. Each is made just before its rows are taken, while it is in the cache.
struct LateColumns {
  std::size_t count = 0;
  std::function<Buffer(std::size_t index)> make{};
};
/// One buffer for each selection, which holds its rows as one chunk of each column, end to end and aligned to 8 bytes.
/// Each selection has a number in `waves`, and neighbours with the same number get slices of one allocation.
Block take_end_to_end(const Block& columns, std::span<const std::span<const std::uint32_t>> selections,
                      std::span<const std::uint32_t> waves, const LateColumns& late = {});

struct IntegerBounds {
  std::int64_t least = 0;
  std::int64_t greatest = 0;
};
/// No integer of the chunk lies outside these, though they may be those of the chunk that it was taken from.
IntegerBounds integer_bounds(const Buffer& chunk);

std::size_t rows_of(const Buffer& chunk);
/// Such as "packed 16", for people.
std::string encoding_of(const Buffer& chunk);

/// A dictionary view of a chunk, so that costly work is done once for each value: row i has values[choices[i]]. Some
/// values may be unused. Where `choices` is empty, row i has values[i].
struct Factors {
  Values values;
  Array<std::uint32_t> choices;

  /// The indices of the values that are used, in the order of their first rows.
  Array<std::uint32_t> chosen() const;
};
Factors factor(const Buffer& chunk);
/// The reverse, for texts.
Buffer encode(const Factors& factors);

}  // namespace cleave::core
