#pragma once

#include "ops/recorded/recorded_result.h"
#include "ops/table/keyed_table.h"

namespace cleave::core {

/// Compares each part of a result with the rows that a plan gives it, by their count and the sum of their fingerprints.
/// Gives an example for each part that differs. Of a part with a file that is `left_out`, only the count is compared.
Json find_other_rows(Job& job, const RecordedResult& result, const std::set<const Json*>& left_out,
                     const KeyedTable& table, const InputOptions& input, Plan plan);

}  // namespace cleave::core
