#include "net/module/cluster_keys.h"

#include <openssl/sha.h>
#include <zmq.h>

#include <array>

#include "base/text.h"

namespace cleave::core {
namespace {

using Z85Key = std::array<char, 41>;

std::string derive(std::string_view role, const std::string& secret) {
  const std::string material = cat("cleave ", role, " key\n", secret);
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const std::uint8_t*>(material.data()), material.size(), digest.data());
  Z85Key key{};
  return zmq_z85_encode(key.data(), digest.data(), digest.size());
}

std::string public_key_of(const std::string& secret_key) {
  Z85Key key{};
  if (zmq_curve_public(key.data(), secret_key.c_str()) != 0)
    fail("this ZeroMQ was built without CURVE, so it cannot encrypt");
  return key.data();
}

}  // namespace

ClusterKeys::ClusterKeys(const std::string& secret)
    : server_secret(derive("server", secret)), client_secret(derive("client", secret)) {
  server_public = public_key_of(server_secret);
  client_public = public_key_of(client_secret);
}

}  // namespace cleave::core
