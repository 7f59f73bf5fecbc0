#pragma once

// The options that the iterative jobs share.

#include "base/options.h"
#include "iterate/graph/supersteps.h"
#include "iterate/learn/linear.h"

namespace cleave::core {

/// Each of them sends to each other in every round.
inline constexpr std::uint64_t most_shards = 1024;

void declare_shards(OptionSet& options, std::uint64_t& shards);
void declare_epochs(OptionSet& options, std::uint64_t& epochs);
void declare_supersteps(OptionSet& options, SuperstepOptions& supersteps, bool& undirected);
void declare_training(OptionSet& options, Training& training);

}  // namespace cleave::core
