#pragma once

#include "split/split_spec.h"

namespace cleave::core {

/// Adds `--balance`, and the checks of what it combines with. Call it after the methods, which may settle the sizes.
void declare_balance(OptionSet& options, SplitSpec& spec);

/// Whether a part's own name, without its folder, says that it is for training.
bool is_training(const std::string& name);

}  // namespace cleave::core
