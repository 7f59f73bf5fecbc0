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
  /// Of a connection that came in.
  int descriptor = -1;
};

/// Carries packets. It may drop, delay and repeat them; tests put in one that does.
/// One thread calls wait() and receive(). All calls but wait() and wake() are made under one lock, and none blocks.
class Transport {
 public:
  enum class Trouble : std::uint8_t {
    none,            ///< As far as is known. A process that is stopped keeps its connections.
    looking_up,      ///< The host's name is not resolved yet.
    unacknowledged,  ///< The connection is open, but the machine at its other end does not answer.
    closed,          ///< There is no connection, and none can be made.
    refused,         ///< Whoever listens there has another secret.
  };

  virtual ~Transport() = default;

  /// The port that it listens on, if it does.
  virtual std::uint16_t port() const = 0;

  /// The packet is the two views, end to end. Never throws.
  virtual void send(const Route& to, std::string_view header, std::string_view payload) = 0;
  /// Hands over some of the packets that have come. Returns whether there were any.
  virtual bool receive(const std::function<void(const Route& from, std::string_view packet)>& accept) = 0;
  /// Returns when there may be packets, after wake(), or after the timeout.
  virtual void wait(std::chrono::milliseconds timeout) = 0;
  virtual void wake() = 0;
  /// A simulation returns true. It then calls `turn` itself whenever wait() would return, in place of that thread.
  virtual bool takes_turns(const std::function<void()>& /*turn*/) { return false; }

  /// Why nothing comes from there.
  virtual Trouble trouble(const Route& route) = 0;
  virtual void hang_up(const std::string& address) = 0;
};

/// ZeroMQ with CURVE. Without an address it only dials. Throws if it cannot listen.
std::unique_ptr<Transport> make_zmq_transport(const std::string& secret, const std::optional<Address>& listen);
/// What the module that holds it gives.
struct ZmqModule {
  decltype(&make_zmq_transport) make_transport;
};

}  // namespace cleave::core
