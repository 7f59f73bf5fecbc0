#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace cleave::core {

/// XXH3, 64 bits.
std::uint64_t hash_bytes(std::string_view bytes);
/// XXH3, 128 bits.
std::array<std::uint64_t, 2> wide_hash_bytes(std::string_view bytes);
/// The CRC-32 of gzip and Parquet. `before` is that of the bytes before these.
std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before = 0);
/// Sixteen hex digits.
std::string hex_text(std::uint64_t number);
/// From the system's entropy: for names that must differ between runs, never for splits.
std::uint64_t unique_number();

/// hash_bytes() of bytes that come in pieces.
class Checksum {
 public:
  Checksum();
  void add(std::string_view bytes);
  std::uint64_t value() const;

 private:
  struct State;
  std::unique_ptr<State, void (*)(State*)> state_;
};

}  // namespace cleave::core
