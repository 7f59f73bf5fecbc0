#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "split/labels/placement.h"

namespace cleave::core {

/// Swaps items between parts until each cell is less than one row from its share, or the search stops gaining, and
/// returns whether they all are. Groups may also move alone; rows never do, so their parts keep their sizes.
///
/// The work is counted in steps and not in time, so the result depends on the arguments alone. `throw_if_stopped` is
/// called now and then.
bool search_swaps(Placement& placement, std::span<const std::uint64_t> sizes, std::uint64_t key,
                  const std::function<void()>& throw_if_stopped);

}  // namespace cleave::core
