#pragma once

// What a report says, in whichever markup.

#include <nlohmann/json.hpp>

#include "ops/report/page.h"

namespace cleave::core {

/// The results of one command.
struct Report {
  /// Where a table was divided.
  Json manifest{};
  Display display{};
  /// What an audit prints, where parts were checked.
  Json audit{};
  /// Otherwise, why they were not.
  std::string why_unchecked{};

  /// As a shell would take it.
  std::string command{};
  /// The notes and warnings, spelled.
  std::vector<std::string> messages{};
};

/// The whole of it, for a file.
std::string report_text(const Report& report, Page& page);
/// Only the results, as a fragment of HTML.
std::string notebook_html(const Report& report);

}  // namespace cleave::core
