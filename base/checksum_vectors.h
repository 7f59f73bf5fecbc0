#pragma once

#include <cstddef>

namespace cleave::core {

/// XXH3_64bits_update(), for x86 processors that have these vectors. Packages of xxHash are built without them.
void add_to_checksum_in_avx2(void* state, const char* bytes, std::size_t size);
void add_to_checksum_in_avx512(void* state, const char* bytes, std::size_t size);

}  // namespace cleave::core
