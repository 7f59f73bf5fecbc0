#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "api/arguments.h"
#include "split/audit/audit.h"

namespace cleave::core {

struct ManifestAudit {
  /// A report for each repeat or pair.
  Json splits = Json::array();
  /// Files that are missing or altered.
  Json findings = Json::array();
  std::size_t files = 0;
};

/// Checks the files of a manifest, and what its method promises. `asked` is checked besides.
ManifestAudit audit_by_manifest(Job& job, const std::string& folder, const std::string& text,
                                const Arguments& arguments, const AuditSpec& asked);

}  // namespace cleave::core
