#pragma once

#include "base/array.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

/// In quotes, with escapes.
void append_json_string(std::string_view text, Array<char>& out);

/// A typed value. Throws, naming the column, for bytes that are not UTF-8.
void append_json_value(const DataType& type, const Values& values, std::size_t row, std::string_view column,
                       Array<char>& out);

/// The text of a string's content, which is written to `scratch` if it has escapes. Nothing if one is malformed.
std::optional<std::string_view> unescape_json(std::string_view content, char* scratch);

}  // namespace cleave::core
