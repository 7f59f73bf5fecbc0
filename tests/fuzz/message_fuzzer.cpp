// Feeds bytes to everything that reads what a peer sent, up to the fields of a task.

#include "base/serialize.h"
#include "mrtask/cluster/protocol.h"
#include "net/link.h"
#include "net/wire.h"

namespace cleave::core {
namespace {

template <class... Types>
void unpack_as(const Message& message, std::size_t choice) {
  std::size_t index = 0;
  ((choice % sizeof...(Types) == index++ ? static_cast<void>(unpack<Types>(message)) : void()), ...);
}

void read_envelope(const Envelope& envelope) {
  unpack_as<RunRequest, std::vector<Need>, std::vector<Block>, JobSets, JobRequest, JobStart, JobStatus, Commit,
            FrameEntry, Member, ClusterStatus, Abort>(envelope.message, envelope.code);
}

}  // namespace
}  // namespace cleave::core

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  using namespace cleave::core;
  std::string_view bytes(data, size);
  if (size > 1 && data[0] % 2 == 0) {
    read_envelope({.code = static_cast<std::uint8_t>(data[1]), .message = {std::string(bytes.substr(2)), {Buffer()}}});
    return 0;
  }
  // Packets, each after one byte that gives its length.
  Link link([](const PacketHeader& /*header*/, std::string_view /*payload*/) {});
  link.send(Envelope{}.encode());
  while (!bytes.empty()) {
    const std::string_view packet = bytes.substr(1, static_cast<std::uint8_t>(bytes[0]));
    bytes.remove_prefix(1 + packet.size());
    const auto header = PacketHeader::of(packet);
    // The header of another version may be shorter, and the messenger refuses it before it reaches a link.
    if (!header || header->version != protocol_version) continue;
    if (const auto envelope = link.accept(*header, packet.substr(sizeof *header)))
      read_envelope(Envelope::decode(*envelope));
  }
  return 0;
} catch (const cleave::Error&) {
  return 0;
}
