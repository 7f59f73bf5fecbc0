#include "base/json.h"

#include <nlohmann/json.hpp>

namespace cleave::core {

std::string json_text(const Json& value, bool indented) {
  return value.dump(indented ? 2 : -1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace cleave::core
