#pragma once

// In a shuffle, a row's ticket is its place in its segment, followed by the bits of its bucket.

#include "base/buffer.h"

namespace cleave::core {

struct TicketForm {
  /// A segment has 2 to the power of this many rows.
  std::uint8_t place_bits = 0;
  std::uint8_t bucket_bits = 0;

  std::uint64_t last() const { return (std::uint64_t{1} << (place_bits + bucket_bits)) - 1; }
  /// Of the codes that hold tickets.
  std::uint8_t width() const { return last() <= UINT16_MAX ? 16 : last() <= UINT32_MAX ? 32 : 64; }
};

/// Writes each row's ticket, from its place in the whole table, and replaces its bucket by its segment.
void make_tickets(TicketForm form, std::span<const std::uint64_t> places, std::uint32_t* buckets, char* tickets);

/// For each place of a segment.
struct SortedTickets {
  Array<std::uint32_t> rows;
  Array<std::uint32_t> buckets;
};
/// The tickets name each place once. It frees them as soon as it can, so that the result takes their room in the cache.
SortedTickets sort_tickets(TicketForm form, Buffer tickets);

}  // namespace cleave::core
