#pragma once

// From Arrow's arrays to cleave's values.
//
// An opaque value is a byte that says whether it is there, and then: a fixed value's bytes; a text's length in 4 bytes
// and its bytes; a list's length and its values; or a struct's values. A dictionary's entry stands as its value.

#include "base/array.h"
#include "base/buffer.h"
#include "frame/arrow/arrow_type.h"
#include "frame/arrow/c_data.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

/// The rows [first, first + count) of an array, as values of `type.field()`. Texts are copied to `bytes`.
Values import_values(const ArrowType& type, const ArrowArray& array, std::size_t first, std::size_t count,
                     Array<char>& bytes);

/// The same rows as a chunk of `column`, whose type may be wider.
Buffer import_chunk(const ArrowType& type, const ArrowArray& array, std::size_t first, std::size_t count,
                    const Field& column);

void append_opaque(const ArrowType& type, const ArrowArray& array, std::size_t row, Array<char>& out);

/// Notes in `type` the dictionaries that an array has.
void keep_categories(ArrowType& type, const ArrowArray& array);

double float_of_half(std::uint16_t bits);

}  // namespace cleave::core
