#pragma once

// Dotted paths into opaque values. A step is a struct's member, or the key of a map of texts.

#include "base/buffer.h"
#include "frame/arrow/arrow_type.h"

namespace cleave::core {

/// Arrow's type for text that holds one JSON value.
ArrowType json_text_type(std::string name);
bool is_json_text(const ArrowType& type);

/// How far a path leads into a type.
struct MemberPath {
  /// Follows `path` until it ends or reaches text. Nothing if the type has no such member.
  static std::optional<MemberPath> find(const ArrowType& parent, std::string_view path);

  struct Step {
    std::uint32_t member = 0;
    /// If the step goes into a map.
    std::optional<std::string> key{};
  };

  std::vector<Step> steps{};
  /// What the steps lead to. It is nullable, since anything on the way may be null.
  ArrowType type{};
  /// What is left of the path, which can only lead on through JSON in that text.
  std::optional<std::string> rest{};
};

struct MemberChunk {
  /// Of `MemberPath::type`.
  Buffer chunk;
  /// Some row has the member, if only as a null.
  bool is_found = false;
};

MemberChunk take_member(const ArrowType& parent, const MemberPath& path, const Buffer& chunk);

/// A chunk of the texts or opaque values that lie end to end in `bytes`. An empty one is a null.
Buffer encode_end_to_end(const Array<char>& bytes, std::span<const std::size_t> ends);

}  // namespace cleave::core
