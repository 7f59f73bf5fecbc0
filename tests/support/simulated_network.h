#pragma once

#include <map>
#include <set>

#include "base/mutex.h"
#include "net/transport.h"

namespace cleave::core {

/// A network in one process that drops, delays and repeats packets by a seed. Its clock jumps ahead whenever all nodes
/// wait, so seconds of silence pass at once. It must outlive its transports. Thread-safe.
class SimulatedNetwork {
 public:
  struct Faults {
    std::uint64_t seed = 0;
    std::uint64_t drop_percent = 0;
    std::uint64_t repeat_percent = 0;
    std::uint64_t longest_delay_ms = 0;
    /// Each of these addresses dies, without a word, after so many data packets of anyone.
    std::map<std::string, std::uint64_t> deaths{};
    /// No packet passes between these two addresses.
    std::set<std::string> severed{};
  };

  std::unique_ptr<Transport> attach(const std::string& address);
  /// Until this, packets arrive at once and the clock stands still.
  void begin(Faults faults);

 private:
  class Endpoint;
  struct Packet {
    Route from;
    std::string bytes;
  };
  struct Mailbox {
    std::multimap<Transport::Time, Packet> packets;
    /// Set while its node waits.
    std::optional<Transport::Time> deadline;
    bool woken = false;
    std::uint64_t sent = 0;
  };

  void send(const std::string& from, const Route& to, std::string bytes);
  void wait(const std::string& address, std::chrono::milliseconds timeout);
  /// When a node that waits has something to do.
  Transport::Time next_event(const Mailbox& mailbox) const REQUIRES(mutex_);
  bool is_dead(const std::string& address) const REQUIRES(mutex_);

  Mutex mutex_;
  ConditionVariable changed_;
  std::map<std::string, Mailbox> mailboxes_ GUARDED_BY(mutex_);
  std::optional<Faults> faults_ GUARDED_BY(mutex_);
  std::uint64_t data_packets_ GUARDED_BY(mutex_) = 0;
  Transport::Time now_ GUARDED_BY(mutex_){};
};

}  // namespace cleave::core
