#include "net/address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <memory>

#include "base/text.h"

namespace cleave::core {

Address Address::parse(std::string_view text, std::string_view given_as) {
  const std::size_t colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_count(text.substr(colon + 1));
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!port || *port > UINT16_MAX || host.empty()) {
    fail_usage(given_as, " takes HOST:PORT, with a port up to 65535, not ", quote(text));
  }
  return {host == "*" ? "0.0.0.0" : std::string(host), static_cast<std::uint16_t>(*port)};
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? cat(host, ":", port) : cat("[", host, "]:", port);
}

bool Address::is_number() const {
  in6_addr ignored{};
  return inet_pton(host.find(':') == std::string::npos ? AF_INET : AF_INET6, host.c_str(), &ignored) == 1;
}

Address Address::resolved() const {
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, nullptr, &found); error != 0) {
    fail("cannot find the host ", quote(host), ": ", gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(found, freeaddrinfo);
  // Both ends must choose alike where a name has addresses of both kinds.
  for (addrinfo* entry = found; entry != nullptr && found->ai_family != AF_INET; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) found = entry;
  }
  std::array<char, NI_MAXHOST> number{};
  getnameinfo(found->ai_addr, found->ai_addrlen, number.data(), number.size(), nullptr, 0, NI_NUMERICHOST);
  return {number.data(), port};
}

}  // namespace cleave::core
