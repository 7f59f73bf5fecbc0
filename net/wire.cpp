#include "net/wire.h"

#include <bit>

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {
namespace {

static_assert(std::endian::native == std::endian::little, "the protocol sends numbers as they lie in memory");

std::uint64_t aligned(std::uint64_t size) { return (size + 7) / 8 * 8; }

}  // namespace

std::optional<PacketHeader> PacketHeader::of(std::string_view packet) {
  constexpr std::size_t alike_in_all_versions = 24;
  std::array<char, sizeof(PacketHeader)> bytes{};
  packet.copy(bytes.data(), bytes.size());
  const auto header = load_unaligned<PacketHeader>(bytes.data());
  const bool is_whole = packet.size() >= (header.version == protocol_version ? bytes.size() : alike_in_all_versions);
  return is_whole && header.magic == PacketHeader{}.magic ? std::optional(header) : std::nullopt;
}

Buffer Envelope::encode() const {
  std::vector<std::uint64_t> sizes;
  sizes.reserve(message.attachments.size());
  for (const Buffer& attachment : message.attachments) sizes.push_back(attachment.size());
  std::string front;
  Writer{front}(std::uint64_t{0}, kind, code, call, message.head, sizes);

  Array<char> bytes;
  bytes.reserve(aligned(front.size()) + bytes_of(message.attachments) + 8 * sizes.size());
  bytes.append(front);
  for (const Buffer& attachment : message.attachments) {
    bytes.resize(aligned(bytes.size()), 0);
    bytes.append(attachment.view());
  }
  const std::uint64_t length = bytes.size();
  if (length > largest_envelope)
    fail("a message between nodes would be larger than the limit of ", size_text(largest_envelope));
  std::memcpy(bytes.data(), &length, sizeof length);
  return Buffer(std::move(bytes));
}

Envelope Envelope::decode(const Buffer& bytes) {
  Envelope envelope;
  std::uint64_t length = 0;
  std::vector<std::uint64_t> sizes;
  Reader reader(bytes.view());
  reader(length, envelope.kind, envelope.code, envelope.call, envelope.message.head, sizes);
  Reader::require(length == bytes.size() && envelope.kind <= Kind::error);
  Reader::require(envelope.kind != Kind::error || envelope.code <= static_cast<std::uint8_t>(Failure::node_lost));
  std::uint64_t at = length - reader.bytes_left();
  for (const std::uint64_t size : sizes) {
    at = aligned(at);
    Reader::require(at <= length && size <= length - at);
    envelope.message.attachments.push_back(bytes.slice(at, size));
    at += size;
  }
  Reader::require(at == length);
  return envelope;
}

}  // namespace cleave::core
