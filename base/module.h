#pragma once

#include <string>

namespace cleave::core {

/// Calls the function `cleave_module` of lib/cleave/NAME.so, which is loaded on first use and for good. Linking these
/// libraries would slow every start. Null if the build has no such module; throws if it cannot be loaded.
const void* load_module(const std::string& name);

}  // namespace cleave::core
