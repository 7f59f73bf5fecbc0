#pragma once

#include <cstddef>

namespace cleave::core {

/// XXH3_64bits_update(). On x86, only for processors that have AVX2.
void add_to_checksum_in_avx2(void* state, const char* bytes, std::size_t size);

}  // namespace cleave::core
