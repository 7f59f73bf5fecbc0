#pragma once

// What cleave refuses in an Avro file. docs/avro.md lists these.

#include <cstdint>

namespace cleave::core::avro {

inline constexpr std::uint64_t longest_header = std::uint64_t{64} << 20;
inline constexpr std::uint32_t deepest_schema = 100;
/// Types and symbols, with each use of a name counted as its definition: a few names can stand for billions of types.
inline constexpr std::uint64_t heaviest_schema = 1'000'000;
inline constexpr std::uint64_t longest_namespace = 1024;
inline constexpr std::uint64_t widest_fixed = std::uint64_t{16} << 20;
/// What 256 bits hold. A longer decimal is read as bytes.
inline constexpr int most_decimal_digits = 76;

/// Levels of records, arrays and maps in a value of a recursive type.
inline constexpr int deepest_value = 2000;
/// Values that take no bytes, such as the items of an array of nulls, in one piece, beyond 64 for each of its bytes.
inline constexpr std::uint64_t most_empty_values = std::uint64_t{1} << 22;
/// A compressed block may unpack to the first, or to the second times its own size.
inline constexpr std::uint64_t unpacked_without_doubt = std::uint64_t{256} << 20;
inline constexpr std::uint64_t highest_ratio = 100;
inline constexpr std::uint64_t largest_packed_block = std::uint64_t{2} << 30;
/// The bytes of one piece when it is unpacked, and again those of its nested values when they are decoded.
inline constexpr std::uint64_t largest_piece = std::uint64_t{1} << 30;

}  // namespace cleave::core::avro
