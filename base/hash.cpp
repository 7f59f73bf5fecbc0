#include "base/hash.h"

// The state's layout may change with the library's version, so all who touch it take it from one header.
#define XXH_INLINE_ALL
#include <isa-l/crc.h>
#include <xxhash.h>

#include <random>

#include "base/checksum_vectors.h"

namespace cleave::core {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::array<std::uint64_t, 2> wide_hash_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before) {
  return crc32_gzip_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::string hex_text(std::uint64_t number) {
  std::string text(16, '0');
  for (std::size_t at = text.size(); at-- > 0; number >>= 4) text[at] = "0123456789abcdef"[number & 15];
  return text;
}

std::uint64_t unique_number() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(1)(entropy);
}

struct Checksum::State {
  XXH3_state_t xxh3;
};

Checksum::Checksum() : state_(new State{}, [](State* state) { delete state; }) { XXH3_64bits_reset(&state_->xxh3); }

void Checksum::add(std::string_view bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return add_to_checksum_in_avx512(&state_->xxh3, bytes.data(), bytes.size());
  if (__builtin_cpu_supports("avx2")) return add_to_checksum_in_avx2(&state_->xxh3, bytes.data(), bytes.size());
#endif
  XXH3_64bits_update(&state_->xxh3, bytes.data(), bytes.size());
}

std::uint64_t Checksum::value() const { return XXH3_64bits_digest(&state_->xxh3); }

}  // namespace cleave::core
