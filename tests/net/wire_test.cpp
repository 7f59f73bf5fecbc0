#include "net/wire.h"

#include <doctest/doctest.h>

#include "base/serialize.h"
#include "mrtask/cluster/protocol.h"
#include "net/link.h"
#include "tests/support/frames.h"

namespace cleave::core {
namespace {

Envelope sample_envelope() {
  const RunRequest request{7, "a task", {"fields", {Buffer::copy_of(std::string("abc"))}}, {{0, 5}}, {{3, "there"}}};
  return {Envelope::Kind::request, 0, 9, pack(request)};
}

struct Shape {
  int corners = 0;
  void serialize(auto& archive) { archive(corners); }
};

struct Tile : Shape {
  int colour = 0;
  void save(auto& archive) const { archive(corners, colour); }
  void load(auto& archive) { archive(corners, colour); }
};

}  // namespace
}  // namespace cleave::core

CEREAL_SPECIALIZE_FOR_ALL_ARCHIVES(cleave::core::Tile, cereal::specialization::member_load_save)

namespace cleave::core {

TEST_CASE("a type travels by the functions that it has told cereal to use, and not by those that it inherits") {
  const Tile tile = unpack<std::vector<Tile>>(pack(std::vector<Tile>{{{4}, 7}})).at(0);
  CHECK(tile.corners == 4);
  CHECK(tile.colour == 7);
}

TEST_CASE("an envelope arrives as it was sent") {
  const auto request = unpack<RunRequest>(Envelope::decode(sample_envelope().encode()).message);
  CHECK(request.task == "a task");
  CHECK(request.fields.attachments.at(0).view() == "abc");
  CHECK(request.members.at(0).address == "there");
}

TEST_CASE("an envelope that is cut off is refused, and an altered one never read out of bounds") {
  const Buffer bytes = sample_envelope().encode();
  std::size_t refused = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    CHECK(error_of([&] { Envelope::decode(bytes.slice(0, at)); }) == "a message is malformed");
    std::string altered(bytes.view());
    altered[at] = '\xFF';
    refused +=
        error_of([&] { unpack<RunRequest>(Envelope::decode(Buffer::copy_of(altered)).message); }).empty() ? 0 : 1;
  }
  CHECK(refused > bytes.size() / 3);
}

TEST_CASE("a link holds back what the peer has not acknowledged") {
  std::uint64_t sent = 0;
  Link link([&](const PacketHeader& /*header*/, std::string_view payload) { sent += payload.size(); });
  link.send(Buffer(Array<char>(3 * Link::window, 0)));
  CHECK(sent == Link::window);
  link.accept({.acknowledged = 4}, {});
  CHECK(sent == Link::window + 4 * largest_payload);
}

TEST_CASE("an envelope past the limit is refused at its first packet") {
  Link link([](const PacketHeader& /*header*/, std::string_view /*payload*/) {});
  const std::uint64_t length = largest_envelope + 1;
  const std::string_view payload(reinterpret_cast<const char*>(&length), sizeof length);
  CHECK(error_of([&] { link.accept({.kind = PacketKind::data}, payload); }).find("limit") != std::string::npos);
}

}  // namespace cleave::core
