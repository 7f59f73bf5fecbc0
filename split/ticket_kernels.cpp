#include "base/array.h"
#include "split/tickets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/ticket_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Plain loops without branches, which the compiler turns into each target's vector code.
HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

template <class Ticket>
void make_tickets_as(const TicketForm form, std::span<const std::uint64_t> places,
                     const std::uint32_t* HWY_RESTRICT buckets, std::uint32_t* HWY_RESTRICT segments, char* codes) {
  auto* HWY_RESTRICT tickets = reinterpret_cast<Ticket*>(codes);
  const auto last = static_cast<Ticket>(form.last());
  for (std::size_t i = 0; i < places.size(); ++i) {
    segments[i] = static_cast<std::uint32_t>(places[i] >> form.place_bits);
    tickets[i] = (static_cast<Ticket>(places[i]) << form.bucket_bits & last) | buckets[i];
  }
}

void make_tickets(TicketForm form, std::span<const std::uint64_t> places, const std::uint32_t* buckets,
                  std::uint32_t* segments, char* tickets) {
  const auto make = form.width() == 16   ? make_tickets_as<std::uint16_t>
                    : form.width() == 32 ? make_tickets_as<std::uint32_t>
                                         : make_tickets_as<std::uint64_t>;
  make(form, places, buckets, segments, tickets);
}

/// Each ticket trades its place for its row, so that one scattered store serves both results.
template <class Ticket>
void sort_tickets_as(const TicketForm form, const char* codes, std::span<std::uint32_t> rows,
                     std::uint32_t* HWY_RESTRICT buckets) {
  const auto* HWY_RESTRICT tickets = reinterpret_cast<const Ticket*>(codes);
  const int bits = form.bucket_bits;
  const auto last_bucket = static_cast<Ticket>((std::uint64_t{1} << bits) - 1);
  const std::size_t count = rows.size();
  Array<Ticket> sorted(count);
  Ticket* HWY_RESTRICT by_place = sorted.data();
  constexpr std::size_t lookahead = padding / sizeof(Ticket);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) {
    __builtin_prefetch(by_place + (tickets[row + lookahead] >> bits), 1);
    by_place[tickets[row] >> bits] = static_cast<Ticket>(row << bits) | (tickets[row] & last_bucket);
  }
  for (std::size_t place = 0; place < count; ++place) {
    buckets[place] = static_cast<std::uint32_t>(by_place[place] & last_bucket);
    rows[place] = static_cast<std::uint32_t>(by_place[place] >> bits);
  }
}

void sort_by_tickets(TicketForm form, const char* tickets, std::span<std::uint32_t> rows, std::uint32_t* buckets) {
  const auto sort = form.width() == 16   ? sort_tickets_as<std::uint16_t>
                    : form.width() == 32 ? sort_tickets_as<std::uint32_t>
                                         : sort_tickets_as<std::uint64_t>;
  sort(form, tickets, rows, buckets);
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(make_tickets);
HWY_EXPORT(sort_by_tickets);

void make_tickets(TicketForm form, std::span<const std::uint64_t> places, const std::uint32_t* buckets,
                  std::uint32_t* segments, char* tickets) {
  HWY_DYNAMIC_DISPATCH(make_tickets)(form, places, buckets, segments, tickets);
}

void sort_by_tickets(TicketForm form, const char* tickets, std::span<std::uint32_t> rows, std::uint32_t* buckets) {
  HWY_DYNAMIC_DISPATCH(sort_by_tickets)(form, tickets, rows, buckets);
}

}  // namespace cleave::core
#endif
