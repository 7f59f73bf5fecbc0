#pragma once

// From Arrow's arrays to cleave's values.
//
// An opaque value is a byte that says whether it is there, and then: a fixed value's bytes; a text's length in 4 bytes
// and its bytes; a list's length and its values; or a struct's values. A dictionary's entry stands as its value.

#include "base/buffer.h"
#include "frame/arrow/arrow_type.h"
#include "frame/values.h"

namespace cleave::core {

/// The rows [first, first + count) of an array, as values of `type.field()`. Texts are copied to `bytes`.
Values import_values(const ArrowType& type, const ArrowArray& array, std::size_t first, std::size_t count,
                     Array<char>& bytes);

/// The same rows as a chunk of `column`, whose type may be wider.
Buffer import_chunk(const ArrowType& type, const ArrowArray& array, std::size_t first, std::size_t count,
                    const Field& column);

/// Appends one row of an array to `out`, as an opaque value.
void append_opaque(const ArrowType& type, const ArrowArray& array, std::size_t row, Array<char>& out);

/// Copies the entries of an array's dictionaries, at any depth, to the `categories` of its type.
void keep_categories(ArrowType& type, const ArrowArray& array);

}  // namespace cleave::core
