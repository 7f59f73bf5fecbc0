#include "frame/schema.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"

namespace cleave {
namespace {

constexpr std::array<std::string_view, 10> type_names{"bool",   "int",  "float", "decimal",   "text",
                                                      "binary", "uuid", "date",  "timestamp", "opaque"};

}  // namespace

std::string_view name_of(Type type) noexcept {
  const auto index = static_cast<std::size_t>(type);
  return index < type_names.size() ? type_names[index] : "unknown";
}

namespace core {

Storage DataType::storage() const {
  if (kind == Type::floating) return Storage::floats;
  return kind == Type::boolean || kind == Type::integer || is_time() ? Storage::integers : Storage::bytes;
}

std::optional<Type> type_named(std::string_view name) {
  const auto* found = std::ranges::find(type_names, name);
  if (found == type_names.end()) return std::nullopt;
  return static_cast<Type>(found - type_names.begin());
}

std::vector<std::string> names_of(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.size());
  for (const Field& field : schema) names.push_back(field.name);
  return names;
}

std::vector<std::string> unique_names(std::vector<std::string> names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, std::size_t> uses;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const bool unnamed = trim(names[column]).empty();
    const std::string stem = unnamed ? cat("c", column + 1) : names[column];
    if (unnamed ? taken.insert(stem).second : uses[stem]++ == 0) {
      names[column] = stem;
      continue;
    }
    std::size_t suffix = std::max<std::size_t>(uses[stem], 2);
    while (!taken.insert(names[column] = cat(stem, "_", suffix)).second) ++suffix;
  }
  return names;
}

std::optional<std::uint32_t> match_column(std::span<const std::string> names, std::string_view name) {
  if (const auto exact = std::ranges::find(names, name); exact != names.end()) return exact - names.begin();
  const auto fits = [wanted = lower(trim(name))](const std::string& other) { return lower(trim(other)) == wanted; };
  if (std::ranges::count_if(names, fits) != 1) return std::nullopt;
  return std::ranges::find_if(names, fits) - names.begin();
}

std::uint32_t find_column(std::span<const std::string> names, std::string_view name) {
  if (const auto column = match_column(names, name)) return *column;
  fail("there is no column ", quote(name), choices_for(name, names));
}

std::vector<std::uint32_t> find_columns(std::span<const std::string> names, std::span<const std::string> arguments) {
  std::vector<std::uint32_t> columns;
  for (const std::string& argument : arguments) {
    const bool whole = match_column(names, argument).has_value();
    for (const std::string& name : whole ? std::vector{argument} : split_at(argument, ',')) {
      const std::uint32_t column = find_column(names, name);
      if (std::ranges::find(columns, column) == columns.end()) columns.push_back(column);
    }
  }
  return columns;
}

}  // namespace core
}  // namespace cleave
