#pragma once

#include "base/json.h"
#include "split/audit/parts.h"
#include "split/audit/text_checks.h"
#include "split/methods/strata.h"

namespace cleave::core {

/// What is to be checked. Columns are arguments as the user gave them.
struct AuditSpec {
  void declare(OptionSet& options);
  /// Without any columns, it adds nothing.
  void add_group(std::vector<std::string> columns);

  /// Each is a key whose rows must stay in one part.
  std::vector<std::vector<std::string>> groups{};
  std::vector<std::string> linked{};
  std::vector<std::string> time{};
  std::vector<std::string> per{};
  TextOptions text{};
  /// Text in rows and keys is compared normalised.
  bool normalize = false;
  StrataColumns strata{};
  /// How the parts spell their dates.
  std::string date_format{};
  /// The input of a split may have held identical rows.
  bool forgives_identical_rows = false;
};

/// The report of one split, as docs/audit.md describes it.
Json audit_parts(Job& job, const Parts& parts, const AuditSpec& spec, MatchTable& matches);

}  // namespace cleave::core
