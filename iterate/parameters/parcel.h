#pragma once

#include <cstdint>

namespace cleave::core {

/// The sections of what a worker sends a server in one round. The answer is one section: the values that were pulled.
enum ParcelSection : std::uint8_t { push_keys, push_values, pull_keys, parcel_sections };

}  // namespace cleave::core
