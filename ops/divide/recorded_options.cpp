#include "ops/divide/recorded_options.h"

#include "io/file_system.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace cleave::core {
namespace {

/// One name, or a list of several.
Json file_names(const std::vector<std::string>& paths) {
  Json names = Json::array();
  for (const std::string& path : paths) names.push_back(std::filesystem::path(without_secrets(path)).filename());
  return names.size() == 1 ? names.front() : names;
}

}  // namespace

Json json_of(std::span<const GivenOption> given) {
  Json recorded = Json::object();
  for (const auto& [name, takes, values, is_inherited] : given) {
    std::string key(name);
    std::ranges::replace(key, '-', '_');
    switch (takes) {
      case Takes::nothing: recorded[key] = true; break;
      case Takes::path:
      case Takes::paths: recorded[key] = file_names(values); break;
      case Takes::texts:
      case Takes::columns: recorded[key] = values; break;
      default: recorded[key] = values.front();
    }
  }
  return recorded;
}

std::vector<Option> options_in(const Json& recorded) {
  std::vector<Option> options;
  for (const auto& entry : recorded.items()) {
    std::string name = entry.key();
    std::ranges::replace(name, '_', '-');
    // A plain value iterates as a list of itself.
    for (const Json& value : entry.value())
      options.push_back({name, value.is_boolean() ? "" : value.get<std::string>()});
  }
  return options;
}

}  // namespace cleave::core
