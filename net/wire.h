#pragma once

// The bytes between nodes, as docs/protocol.md lays them out.

#include <array>

#include "net/call.h"

namespace cleave::core {

inline constexpr std::uint16_t protocol_version = 7;
inline constexpr std::size_t largest_payload = std::size_t{128} << 10;
inline constexpr std::uint64_t largest_envelope = std::uint64_t{16} << 30;

enum class PacketKind : std::uint16_t {
  refusal,    ///< The receiver broke the protocol, or speaks another version. The same in all versions.
  hello,      ///< Asks whoever listens for a heartbeat.
  heartbeat,  ///< The sender lives. Its sequence number is that of its next data.
  data,
  nack,  ///< Asks for all data from `acknowledged` on, again.
  goodbye,
  gone,  ///< The sender has ended. It comes from the process that has its address now.
};

struct PacketHeader {
  std::array<char, 4> magic{'C', 'L', 'V', 'E'};
  std::uint16_t version = protocol_version;
  PacketKind kind = PacketKind::heartbeat;
  NodeId from = 0;
  NodeId to = 0;
  std::uint64_t sequence = 0;
  /// The sender has all data before this.
  std::uint64_t acknowledged = 0;
  /// Grows whenever one of the two loses the other. Each session numbers its data from 0.
  std::uint64_t session = 0;

  /// Nothing if it is no packet of any version.
  static std::optional<PacketHeader> of(std::string_view packet);
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};
static_assert(sizeof(PacketHeader) == 48);

/// A request or an answer. It travels in one or more data packets.
struct Envelope {
  enum class Kind : std::uint8_t { request, answer, error };

  Kind kind = Kind::request;
  /// A request's method, or an error's Failure. An error's text is the message's head.
  std::uint8_t code = 0;
  /// Pairs an answer with its request. A request numbered 0 wants none.
  std::uint64_t call = 0;
  Message message{};

  /// It starts with its own length.
  Buffer encode() const;
  /// Throws if the bytes are malformed. The attachments are slices of them.
  static Envelope decode(const Buffer& bytes);
};

}  // namespace cleave::core
