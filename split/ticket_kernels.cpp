#include "split/tickets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "split/ticket_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Plain loops without branches, which the compiler turns into each target's vector code.
HWY_BEFORE_NAMESPACE();
namespace cleave::core::HWY_NAMESPACE {

template <class Ticket>
void make_tickets_as(const TicketForm form, std::span<const std::uint64_t> places, std::uint32_t* HWY_RESTRICT buckets,
                     char* codes) {
  auto* HWY_RESTRICT tickets = reinterpret_cast<Ticket*>(codes);
  const auto last = static_cast<Ticket>(form.last());
  for (std::size_t i = 0; i < places.size(); ++i) {
    tickets[i] = (static_cast<Ticket>(places[i]) << form.bucket_bits & last) | buckets[i];
    buckets[i] = static_cast<std::uint32_t>(places[i] >> form.place_bits);
  }
}

void make_tickets(TicketForm form, std::span<const std::uint64_t> places, std::uint32_t* buckets, char* tickets) {
  const auto make = form.width() == 16   ? make_tickets_as<std::uint16_t>
                    : form.width() == 32 ? make_tickets_as<std::uint32_t>
                                         : make_tickets_as<std::uint64_t>;
  make(form, places, buckets, tickets);
}

/// Each ticket trades its place for its row, so that one scattered store serves both results.
template <class Ticket>
SortedTickets sort_tickets_as(const TicketForm form, Buffer codes) {
  const Ticket* HWY_RESTRICT tickets = codes.as<Ticket>().data();
  const std::size_t count = codes.as<Ticket>().size();
  const int bits = form.bucket_bits;
  const auto last_bucket = static_cast<Ticket>((std::uint64_t{1} << bits) - 1);
  Array<Ticket> sorted(count);
  Ticket* HWY_RESTRICT by_place = sorted.data();
  constexpr std::size_t lookahead = padding / sizeof(Ticket);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) {
    __builtin_prefetch(by_place + (tickets[row + lookahead] >> bits), 1);
    by_place[tickets[row] >> bits] = static_cast<Ticket>(row << bits) | (tickets[row] & last_bucket);
  }
  codes = {};
  SortedTickets result{{}, Array<std::uint32_t>(count)};
  std::uint32_t* HWY_RESTRICT buckets = result.buckets.data();
  for (std::size_t place = 0; place < count; ++place) {
    buckets[place] = static_cast<std::uint32_t>(by_place[place] & last_bucket);
    by_place[place] >>= bits;
  }
  if constexpr (std::is_same_v<Ticket, std::uint32_t>) {
    result.rows = std::move(sorted);
  } else {
    std::copy_n(by_place, count, result.rows.extend(count));
  }
  return result;
}

SortedTickets sort_tickets(TicketForm form, Buffer tickets) {
  const auto sort = form.width() == 16   ? sort_tickets_as<std::uint16_t>
                    : form.width() == 32 ? sort_tickets_as<std::uint32_t>
                                         : sort_tickets_as<std::uint64_t>;
  return sort(form, std::move(tickets));
}

}  // namespace cleave::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::core {

HWY_EXPORT(make_tickets);
HWY_EXPORT(sort_tickets);

void make_tickets(TicketForm form, std::span<const std::uint64_t> places, std::uint32_t* buckets, char* tickets) {
  HWY_DYNAMIC_DISPATCH(make_tickets)(form, places, buckets, tickets);
}

SortedTickets sort_tickets(TicketForm form, Buffer tickets) {
  return HWY_DYNAMIC_DISPATCH(sort_tickets)(form, std::move(tickets));
}

}  // namespace cleave::core
#endif
