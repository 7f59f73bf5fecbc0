#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.h"
#include "mrtask/runtime/job.h"
#include "split/audit/parts.h"

namespace cleave::core {

/// What is to be checked. Columns are arguments as the user gave them.
struct AuditSpec {
  /// Each is a key whose rows must stay in one part.
  std::vector<std::vector<std::string>> groups{};
  std::vector<std::string> linked{};
  std::vector<std::string> time{};
  std::vector<std::string> per{};
  std::vector<std::string> stratify{};
  std::vector<std::pair<std::string, std::uint64_t>> bins{};
  /// The input of a split may have held identical rows.
  bool forgives_identical_rows = false;
};

/// The report of one split: its `parts`, `labels`, `drift`, `checked`, `findings` and `remarks`, as docs/audit.md says.
Json audit_parts(Job& job, const Parts& parts, const AuditSpec& spec);

}  // namespace cleave::core
