#pragma once

// In a shuffle, a row's ticket is its place in its segment, followed by the bits of its bucket.

#include <cstdint>
#include <span>

namespace cleave::core {

struct TicketForm {
  /// A segment has 2 to the power of this many rows.
  std::uint8_t place_bits = 0;
  std::uint8_t bucket_bits = 0;

  std::uint64_t last() const { return (std::uint64_t{1} << (place_bits + bucket_bits)) - 1; }
  /// Of the codes that hold tickets.
  std::uint8_t width() const { return last() <= UINT16_MAX ? 16 : last() <= UINT32_MAX ? 32 : 64; }
};

/// Writes each row's segment and ticket, from its place in the whole table.
void make_tickets(TicketForm form, std::span<const std::uint64_t> places, const std::uint32_t* buckets,
                  std::uint32_t* segments, char* tickets);

/// Writes the row and the bucket of each place. The tickets name each place once, and lie in padded memory.
void sort_by_tickets(TicketForm form, const char* tickets, std::span<std::uint32_t> rows, std::uint32_t* buckets);

}  // namespace cleave::core
