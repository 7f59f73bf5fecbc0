#pragma once

// From JSON values to structs and lists: the type that holds all values of a column, and each value in that type.

#include "frame/arrow/arrow_type.h"
#include "io/text/json_tape.h"

namespace cleave::core {

/// What has been seen at one place of a column's values, such as `messages[].role`. It only ever grows, so pieces can
/// gather it apart.
struct JsonPlace {
  /// The key, if it is a member of objects.
  std::string name{};
  /// Bits that json_shape.cpp defines.
  std::uint32_t seen = 0;
  std::uint64_t values = 0;
  std::uint64_t objects = 0;
  /// The members of its objects in the order in which they first appear, or the one place of its lists' items.
  std::vector<JsonPlace> children{};
  std::map<std::string, std::uint32_t, std::less<>> child_by_name{};
  /// The number, among the parent's objects, of the last that had this member.
  std::uint64_t last_object = 0;

  void serialize(auto& archive) { archive(name, seen, values, objects, children, child_by_name); }
};

/// The shape of one column.
struct JsonShape {
  void add(const JsonToken& value);
  /// Adds the shape of later rows.
  void add(const JsonShape& later);

  /// Whether any value is an object or a list.
  bool is_nested() const;
  /// Values that no other type would hold unaltered stay JSON text. `notes` gets a line for each such place.
  ArrowType type(const std::string& column, std::vector<std::string>& notes) const;

  JsonPlace root{};
  std::uint64_t places = 0;
};

/// Writes JSON values as the opaque values of frame/arrow/import.h. Belongs to one thread.
class NestedEncoder {
 public:
  enum class Outcome : std::uint8_t { done, bad_escape, misfit };

  /// The type is one from JsonShape.
  explicit NestedEncoder(const ArrowType& type);

  Outcome append(const JsonToken& value, Array<char>& out) { return append(root_, value, out); }

 private:
  Outcome append(const JsonPlace& place, const JsonToken& value, Array<char>& out);
  Outcome append_members(const JsonPlace& place, const JsonToken& object, Array<char>& out);

  JsonPlace root_;
  /// The members of the objects that are being written, in the order of their types.
  Array<const JsonToken*> members_;
};

}  // namespace cleave::core
