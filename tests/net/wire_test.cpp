#include "net/wire.h"

#include <doctest/doctest.h>

#include "base/serialize.h"
#include "mrtask/cluster/protocol.h"
#include "net/link.h"
#include "tests/support/frames.h"

namespace cleave::core {
namespace {

Letter sample_letter() {
  const RunRequest request{7, "a task", {"fields", {Buffer::copy_of(std::string("abc"))}}, {{0, 5}}, {{3, "there"}}};
  return {Letter::Kind::request, 0, 9, pack(request)};
}

}  // namespace

TEST_CASE("a letter arrives as it was sent") {
  const auto request = unpack<RunRequest>(Letter::decode(sample_letter().encode()).message);
  CHECK(request.task == "a task");
  CHECK(request.fields.attachments.at(0).view() == "abc");
  CHECK(request.members.at(0).address == "there");
}

TEST_CASE("a letter that is cut off is refused, and an altered one never read out of bounds") {
  const Buffer bytes = sample_letter().encode();
  std::size_t refused = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    CHECK(error_of([&] { Letter::decode(bytes.slice(0, at)); }) == "a message is malformed");
    std::string altered(bytes.view());
    altered[at] = '\xFF';
    refused += error_of([&] { unpack<RunRequest>(Letter::decode(Buffer::copy_of(altered)).message); }).empty() ? 0 : 1;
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

TEST_CASE("a letter past the limit is refused at its first packet") {
  Link link([](const PacketHeader& /*header*/, std::string_view /*payload*/) {});
  const std::uint64_t length = largest_letter + 1;
  const std::string_view payload(reinterpret_cast<const char*>(&length), sizeof length);
  CHECK(error_of([&] { link.accept({.kind = PacketKind::data}, payload); }).find("limit") != std::string::npos);
}

}  // namespace cleave::core
