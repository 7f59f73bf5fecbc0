#pragma once

#include <deque>

#include "net/wire.h"

namespace cleave::core {

/// Envelopes to and from one peer, each delivered once and in order, over packets that may be lost or repeated. At most
/// a window of bytes is unacknowledged, which is the back-pressure. It has no clock, thread or socket.
class Link {
 public:
  /// Sends a packet whose header lacks only the two nodes.
  using Emit = std::function<void(PacketHeader header, std::string_view payload)>;

  static constexpr std::uint64_t window = std::uint64_t{8} << 20;

  explicit Link(Emit emit) : emit_(std::move(emit)) {}

  void send(const Buffer& envelope);
  /// Tells the peer that this side is alive, and what it has sent, so that the peer notices lost data.
  void heartbeat();
  /// Returns an envelope if the packet completes one. Throws if the peer breaks the protocol.
  std::optional<Buffer> accept(const PacketHeader& header, std::string_view payload);

 private:
  void emit(PacketKind kind, std::uint64_t sequence, std::string_view payload = {});
  void acknowledge(std::uint64_t sequence);
  void fill_window();
  std::optional<Buffer> assemble(std::string_view payload);

  Emit emit_;
  /// The payloads that are not acknowledged yet. The first has the number `first_outgoing_`, and `sent_` are in flight.
  std::deque<Buffer> outgoing_;
  std::uint64_t first_outgoing_ = 0;
  std::size_t sent_ = 0;
  std::uint64_t bytes_in_flight_ = 0;

  std::uint64_t expected_ = 0;
  bool gap_reported_ = false;
  std::uint64_t bytes_to_acknowledge_ = 0;
  Array<char> incoming_;
  std::uint64_t incoming_length_ = 0;
};

}  // namespace cleave::core
