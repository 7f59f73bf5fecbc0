#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cleave/type.h"

namespace cleave::core {

/// How values of a type are held once decoded.
enum class Storage : std::uint8_t { integers, floats, bytes };

/// A type with all that a format needs to write it back as it came.
/// A date counts days, and a timestamp units, from 1970. A decimal is a little-endian integer of `bits` bits.
struct DataType {
  Type kind = Type::text;
  std::uint16_t bits = 64;
  bool is_unsigned = false;
  /// Digits after the point: a decimal's scale, or 0, 3, 6 or 9 for a timestamp's unit.
  std::int32_t scale = 0;
  std::string zone{};

  Storage storage() const;
  bool is_number() const { return kind == Type::integer || kind == Type::floating || kind == Type::decimal; }
  bool is_time() const { return kind == Type::date || kind == Type::timestamp; }
  bool operator==(const DataType&) const = default;
};

std::optional<Type> type_named(std::string_view name);

struct Field {
  std::string name;
  DataType type;
  /// All that a typed format said about it, to be written back as it came. Empty for other columns.
  std::string descriptor{};

  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

std::vector<std::string> names_of(const Schema& schema);

/// Names the empty ones by their position (`c3`) and numbers the repeats (`id_2`).
std::vector<std::string> unique_names(std::vector<std::string> names);

/// The column called `name`, or else the only one that differs from it in letter case or surrounding spaces.
std::optional<std::uint32_t> match_column(std::span<const std::string> names, std::string_view name);
/// Like match_column(), but throws an error that suggests the nearest name.
std::uint32_t find_column(std::span<const std::string> names, std::string_view name);
/// Resolves arguments that are each a column's name or a list with commas. A column named twice counts once.
std::vector<std::uint32_t> find_columns(std::span<const std::string> names, std::span<const std::string> arguments);

}  // namespace cleave::core
