#include "tools/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace cleave::tools {
namespace {

void log(spdlog::level::level_enum level, std::string_view text) {
  static const auto logger = [] {
    auto made = std::make_shared<spdlog::logger>("cleave", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
    return made;
  }();
  const std::string line = core::spelled(text);
  logger->log(level, spdlog::string_view_t(line.data(), line.size()));
}

}  // namespace

void log_info(std::string_view text) { log(spdlog::level::info, text); }
void log_warning(std::string_view text) { log(spdlog::level::warn, text); }

}  // namespace cleave::tools
