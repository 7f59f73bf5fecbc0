#pragma once

#include "split/extend/match_rows.h"
#include "split/split_spec.h"

namespace cleave::core {

/// What is known of one old split beside the table's rows.
struct OldRowsInTable {
  /// The place of each row.
  KeyFrame places{};
  /// Where rows are gone or may have changed: the old rows' keys of the groups, and then their places. So a group is
  /// still known when none of its old rows is left.
  std::optional<KeyFrame> old_keys{};
};

/// The columns that decide the groups of a split. None if it has no groups.
std::vector<KeyColumn> group_columns(const SplitSpec& spec, std::span<const std::string> table);

/// The groups of the grown table, and the parts that the old split gave them.
struct KnownGroups {
  /// Each row's group.
  KeyFrame numbers{};
  /// For each group, where its new rows go: to a part, to `unused` if they would join two parts, or to none yet.
  Array<std::uint32_t> places{};
};

/// The table once the new rows of known groups have followed them.
struct FollowedGroups {
  /// The split has groups. Throws if old rows of two parts have come to share one.
  static FollowedGroups find(Job& job, const Keys& keys, const SplitSpec& spec, const OldRowsInTable& old,
                             RowPlaces places);

  /// Each row's group and place. Only the rows of new groups have no place.
  KeyFrame numbers{};
  KeyFrame row_places{};
  /// For each part, and then for `unused`, the groups that have rows there.
  std::vector<std::uint64_t> groups_in{};
  /// The new rows that would join groups of two parts.
  std::uint64_t joining = 0;
};

}  // namespace cleave::core
