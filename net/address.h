#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleave::core {

struct Address {
  /// Without the brackets of an IPv6 address.
  std::string host;
  std::uint16_t port = 0;

  /// Reads HOST:PORT. Throws a usage error that names `given_as`.
  static Address parse(std::string_view text, std::string_view given_as);

  std::string text() const;
  bool is_number() const;
  /// With the host as a number. Throws if the name is unknown.
  Address resolved() const;
  /// Of a resolved address.
  bool is_loopback() const { return host.starts_with("127.") || host == "::1"; }
  bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
};

}  // namespace cleave::core
