#pragma once

// `split --extend`. The old parts are read again, their rows are found in the table, and the others are placed.

#include "ops/recorded/recorded_result.h"
#include "ops/table/keyed_table.h"
#include "split/split_spec.h"

namespace cleave::core {

/// Whether the method deals rows or groups at random. Otherwise a rule gives each row its part.
bool is_dealt(const SplitSpec& spec);
/// Throws, and says why, if a split that this spec made cannot be extended.
void check_can_extend(const RecordedResult& old, const SplitSpec& spec);
/// The columns by which an extended split knew its rows.
std::vector<std::string> recorded_id(const RecordedResult& result);

struct Extension {
  /// Throws if the old parts are not whole, or if some old row cannot keep its part.
  Plan plan(Job& job, const KeyedTable& table) const;

  const RecordedResult& old;
  const SplitSpec& spec;
  const InputOptions& input;
  /// These are among the table's key columns.
  std::vector<std::string> id{};
  bool has_same_options = false;
  /// For verify, which holds the parts against the table as they are, and needs no advice.
  bool is_check = false;
};

}  // namespace cleave::core
