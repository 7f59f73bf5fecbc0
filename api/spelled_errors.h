#pragma once

#include "base/text.h"

namespace cleave::core {

/// Every public C++ call runs in this, so that its errors have the message that the command prints.
decltype(auto) with_spelled_errors(const auto& call) try { return call(); } catch (const Error& error) {
  throw Error(error.failure(), spelled(error.what()));
}

}  // namespace cleave::core
