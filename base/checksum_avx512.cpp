// Compiled for AVX-512, so it must share no inline code with other files.

#include "base/checksum_vectors.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cleave::core {

void add_to_checksum_in_avx512(void* state, const char* bytes, std::size_t size) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state), bytes, size);
}

}  // namespace cleave::core
