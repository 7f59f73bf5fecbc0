#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "net/address.h"

namespace cleave::core {

/// Where a packet goes: an address that this process dials, or a connection that came in.
struct Route {
  std::string name;
  bool dialled = true;

  bool operator==(const Route&) const = default;
};

/// Carries packets, and tells the time. It may drop, delay and repeat them; tests put in one that does.
/// One thread calls wait() and receive(). All calls but wait() and wake() are made under one lock.
class Transport {
 public:
  using Time = std::chrono::steady_clock::time_point;
  enum class Trouble : std::uint8_t { none, unreachable, refused };

  virtual ~Transport() = default;

  /// The port that it listens on, if it does.
  virtual std::uint16_t port() const = 0;
  virtual Time now() const { return std::chrono::steady_clock::now(); }

  /// The packet is the two views, end to end. Never blocks or throws.
  virtual void send(const Route& to, std::string_view header, std::string_view payload) = 0;
  /// Hands over some of the packets that have come. Returns whether there were any.
  virtual bool receive(const std::function<void(const Route& from, std::string_view packet)>& accept) = 0;
  /// Returns when there may be packets, after wake(), or after the timeout.
  virtual void wait(std::chrono::milliseconds timeout) = 0;
  virtual void wake() = 0;

  /// Why a dialled address has not answered, as far as that is known.
  virtual Trouble trouble(const std::string& address) = 0;
  virtual void hang_up(const std::string& address) = 0;
};

/// ZeroMQ with CURVE. Without an address it only dials. Throws if it cannot listen.
std::unique_ptr<Transport> make_zmq_transport(const std::string& secret, const std::optional<Address>& listen);

}  // namespace cleave::core
