#pragma once

// The text of a typed value, as every text format writes it.

#include "base/array.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

/// Appends the text of a value that is not null. Binary values are their bytes, and opaque ones hex digits.
void append_text(const DataType& type, const Values& values, std::size_t row, Array<char>& out);
std::string text_of(const DataType& type, const Values& values, std::size_t row);
/// The text of a value of a type that is stored as integers.
std::string text_of(const DataType& type, std::int64_t value);

}  // namespace cleave::core
