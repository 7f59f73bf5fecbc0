#pragma once

// Splits are defined by this hash, so it can never change. docs/similar-images.md defines it, and it is computed in
// integers, so that every CPU gives the same bits.

#include <array>
#include <cstdint>
#include <optional>

#include "io/image/thumbnail.h"

namespace cleave::core {

inline constexpr std::uint32_t perceptual_hash_bits = 256;
using PerceptualHash = std::array<std::uint64_t, perceptual_hash_bits / 64>;

/// Nothing for an image that is so flat that its bits would tell nothing about it.
std::optional<PerceptualHash> perceptual_hash(const Thumbnail::Levels& levels);

}  // namespace cleave::core
