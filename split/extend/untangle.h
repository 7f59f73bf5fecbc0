#pragma once

#include "split/extend/known_groups.h"

namespace cleave::core {

/// Takes apart the groups that reach into two parts, for any way of finding groups. New rows join in their order, but
/// for each that would join two parts. The method is tried on fewer and fewer of them to find those, so a group with
/// very many such rows reaches a limit of work, after which its later new rows are all set aside.
void untangle(Job& job, const Keys& keys, const SplitSpec& spec, const KeyFrame& row_places, RowPlaces places,
              KnownGroups& groups);

}  // namespace cleave::core
