#pragma once

// An Avro schema, parsed from its JSON.

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace cleave::core::avro {

/// The first eight are the primitive types, in the order of `primitive_names`.
enum class Kind : std::uint8_t {
  null,
  boolean,
  int32,
  int64,
  float32,
  float64,
  bytes,
  string,
  fixed,
  enumeration,
  record,
  array,
  map,
  choice,     ///< A union.
  recursion,  ///< A record's name, used inside its own definition.
};

inline constexpr std::string_view primitive_names[] = {"null",  "boolean", "int",   "long",
                                                       "float", "double",  "bytes", "string"};

/// Unknown and invalid logical types are `none`, as the specification asks. `json` is BigQuery's `sqlType`.
enum class Logical : std::uint8_t { none, decimal, uuid, date, time, timestamp, local_timestamp, duration, json };

struct AvroType;

struct AvroField {
  std::string name;
  /// What cleave calls it: its name or, if Avro forbids that, what `column_attribute` holds.
  std::string column;
  const AvroType* type = nullptr;
  /// Its other JSON members, such as `doc` and `default`, each after a comma.
  std::string attributes{};
};

inline constexpr std::string_view column_attribute = "cleave.name";

struct AvroType {
  Kind kind = Kind::null;
  Logical logical = Logical::none;
  int precision = 0;
  /// A decimal's scale, or a time's digits after the point.
  int scale = 0;
  std::string name{};
  std::string name_space{};
  /// The JSON members that do not shape its values, the logical type among them, each after a comma.
  std::string attributes{};
  std::vector<std::string> symbols{};
  std::vector<AvroField> fields{};
  /// The items of an array, the values of a map, the branches of a union, the record of a recursion, or the types of
  /// those fields of a record that take any bytes.
  std::vector<const AvroType*> children{};

  /// The bytes of each value, if all have the same number.
  std::optional<std::uint64_t> width{};
  std::uint64_t least_bytes = 1;
  bool has_recursion = false;
  /// It is the record of a recursion.
  bool holds_itself = false;
  /// The branches of a union that are not null.
  std::size_t value_branches = 0;
  /// How deep and how large it is with each name replaced by its definition.
  std::uint32_t depth = 1;
  std::uint64_t weight = 1;

  /// For a union of null and one other type, that type. Otherwise this one.
  const AvroType& without_null() const;
};

/// Immutable, and so thread-safe.
class AvroSchema {
 public:
  /// Throws Damage.
  explicit AvroSchema(const std::string& json);
  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;

  const AvroType& root() const { return *root_; }
  /// The fields of a record. Any other root is the one column `value`.
  const std::vector<AvroField>& columns() const { return root_->kind == Kind::record ? root_->fields : only_column_; }

 private:
  std::deque<AvroType> types_;
  const AvroType* root_;
  std::vector<AvroField> only_column_;
};

/// As a JSON string.
std::string in_quotes(std::string_view text);

}  // namespace cleave::core::avro
