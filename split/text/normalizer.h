#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/array.h"
#include "base/buffer.h"
#include "frame/schema.h"
#include "frame/values.h"

namespace cleave::core {

/// Such as "15.0.0".
std::string unicode_version();

/// Normalises text: NFKC, then full case folding, then one space for each run of characters that are no letter, mark
/// or number, with none at the ends. A byte that is not UTF-8 is read as Latin-1.
///
/// A result is UTF-8 in padded memory, and is valid until the next call. Belongs to one thread.
class Normalizer {
 public:
  /// `text` lies in padded memory.
  std::string_view operator()(std::string_view text);
  /// The text of a value of any type. Null has none.
  std::string_view operator()(const DataType& type, const Values& values, std::size_t row);
  /// Without the vector path for ASCII. This defines the result.
  std::string_view plainly(std::string_view text);

 private:
  void append_ascii(std::string_view text);
  void append_unicode(std::string_view text);
  bool is_after_word() const { return !out_.empty() && out_.back() != ' '; }
  std::string_view finish();

  Array<char> out_ = Array<char>(0);
  Array<std::int32_t> code_points_;
  Array<char> spelled_ = Array<char>(0);
};

/// A chunk of texts, normalised. Null stays null.
Buffer normalize_chunk(const Buffer& chunk);

}  // namespace cleave::core
