#pragma once

#include "base/buffer.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

/// Appends a key's text as the hash split defines it. Null adds nothing.
void append_key_text(const DataType& type, const Values& values, std::size_t row, Array<char>& out);

/// Whether equal values of two types have equal bits.
bool compare_directly(const DataType& a, const DataType& b);
/// Canonical texts, for comparing columns of different types. Two values get the same text if one field of a text file
/// could be read as either, as 7 and 7.0.
Buffer as_comparable(const DataType& type, const Buffer& chunk);

}  // namespace cleave::core
