#pragma once

#include "split/extend/match_rows.h"

namespace cleave::core {

/// For rows of several files, whose leading path changes when a partner comes or goes: a row is old if any of its files
/// is. The columns of each side are the path and the partners. Throws if a row has old files of two places. The driver
/// holds all paths.
RowMatch match_files(Job& job, const ComparedRows& table, const ComparedRows& old, const FrameInfo& old_places,
                     RowPlaces places);

}  // namespace cleave::core
