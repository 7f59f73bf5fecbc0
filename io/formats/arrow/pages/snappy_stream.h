#pragma once

#include "io/input/stream.h"

namespace cleave::core {

/// Inflates raw Snappy bit by bit, which its library cannot do. It keeps the last 4 MiB for copies to reach into, and
/// no known writer goes back that far. `fail_damaged` must throw.
std::unique_ptr<Stream> inflate_snappy(std::unique_ptr<Stream> source,
                                       std::function<void(const char* why)> fail_damaged);

}  // namespace cleave::core
