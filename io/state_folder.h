#pragma once

#include <memory>
#include <string>

namespace cleave::core {

class StateStore;

/// A cluster's state as files in a folder, which is made if need be. Each coordinator writes only files of its own,
/// named by its term, so one that has been replaced cannot overwrite what its successor saved.
std::shared_ptr<StateStore> open_state_folder(const std::string& folder);

}  // namespace cleave::core
