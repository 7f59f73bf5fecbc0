#pragma once

#include <atomic>
#include <map>
#include <set>
#include <thread>

#include "base/scheduler.h"
#include "net/call.h"
#include "net/link.h"
#include "net/transport.h"

namespace cleave::core {

/// Why a session with a peer has ended.
enum class Parting : std::uint8_t {
  silent,   ///< Nothing came within the timeout. It may be paused, or cut off.
  reset,    ///< It lives, but one of the two has given the other up.
  dead,     ///< Its connection has closed, or another process has its address.
  left,     ///< It said goodbye.
  refused,  ///< One of the two broke the protocol.
};

/// Carries calls between nodes. Within a session, those from one node to another arrive once and in order. A call has
/// no deadline of its own: it ends when it is answered, or when its node is lost, which ends the session. A node that
/// is heard from again, or introduced again, gets a new session.
/// Thread-safe. Handlers and replies run without its lock, mostly on its own thread, and must not block.
class Messenger {
 public:
  struct Handlers {
    /// If it throws, it must not also reply.
    std::function<void(NodeId caller, std::uint8_t method, const Message& request, const Reply& reply)> serve;
    /// `reason` is such as "stopped answering". The session's calls fail only after this.
    std::function<void(NodeId node, Parting parting, const std::string& reason)> on_lost;
    /// With each heartbeat.
    std::function<void()> on_tick;
  };
  /// What has come of greeting an address.
  struct Greeting {
    NodeId node = 0;
    std::uint16_t version = 0;
    Transport::Trouble trouble = Transport::Trouble::none;
  };

  static constexpr std::chrono::milliseconds heartbeat_interval{250};
  /// How long a connection may stay closed, and how long a node that runs may take to answer a greeting.
  static constexpr std::chrono::milliseconds patience{4000};
  static constexpr std::chrono::seconds default_timeout{30};
  static constexpr std::string_view silent = "stopped answering";
  static constexpr std::string_view out_of_touch = "lost touch";

  Messenger(Handlers handlers, Scheduler* scheduler);
  ~Messenger() { stop(); }

  NodeId id() const { return id_; }
  const Clock& clock() const { return clock_; }
  /// Before this, only calls to this node itself succeed.
  void start(std::unique_ptr<Transport> transport);
  /// Says goodbye to all peers, and fails the calls that are open.
  void stop();
  /// How long a node may be silent. A client may be silent for as long as its machine keeps its connection.
  void set_timeout(std::chrono::milliseconds timeout);

  /// Who listens at an address, or nothing if no one can be reached there. Waits for some seconds at most. Throws if
  /// the host is unknown, or the secret or the version is refused.
  std::optional<NodeId> dial(const std::string& address);
  /// Does not wait: it asks who listens at an address, and returns what has come of asking before.
  Greeting greet(const std::string& address);
  /// Tells where a node listens. It is dialled when it is next called.
  void introduce(NodeId node, const std::string& address);
  /// Ends the session with a peer, though it may still answer.
  void give_up(NodeId node, Parting parting, const std::string& reason);
  void reset_all_but(NodeId node);

  /// Grows whenever the node is lost.
  std::uint64_t session_with(NodeId node);
  std::chrono::milliseconds silence_of(NodeId node);

  /// A call to this node goes straight to its handler. Without a `reply`, no answer is sent.
  void call(NodeId node, std::uint8_t method, Message request, Reply reply);

 private:
  struct Peer {
    explicit Peer(Link::Emit emit) : link(std::move(emit)) {}
    Link link;
    Route route;
    TimePoint last_heard;
    std::map<std::uint64_t, Reply> calls;
  };
  /// What is remembered of a node that has been lost at some time.
  struct Past {
    /// The present session, or else the next.
    std::uint64_t session = 0;
    Parting parting = Parting::silent;
    /// There will be no other session.
    bool is_final = false;
    std::string name = "a client";
    std::string reason;
    TimePoint when;
  };

  void run(Transport& transport);
  /// Returns whether there may be more packets.
  bool turn() REQUIRES(mutex_);
  void serve(NodeId caller, std::uint8_t method, const Message& request, const Reply& reply) const;
  Reply reply_to(NodeId caller, std::uint64_t session, std::uint64_t call);
  void accept(const Route& route, std::string_view packet) REQUIRES(mutex_);
  void accept_in_session(const Route& route, const PacketHeader& header, std::string_view payload) REQUIRES(mutex_);
  void accept_envelope(NodeId from, Peer& peer, Envelope envelope) REQUIRES(mutex_);
  Greeting take_greeting(const std::string& address) REQUIRES(mutex_);
  void tick() REQUIRES(mutex_);
  std::optional<Parting> judge_silence(NodeId node, Peer& peer, TimePoint now) REQUIRES(mutex_);
  void hang_up_idle_connections() REQUIRES(mutex_);
  Peer* find_peer(NodeId node) REQUIRES(mutex_);
  Peer& add_peer(NodeId node, const Route& route) REQUIRES(mutex_);
  void lose(NodeId node, Parting parting, const std::string& reason, bool is_final) REQUIRES(mutex_);
  void send_bare(const Route& route, PacketKind kind, NodeId to) REQUIRES(mutex_);
  std::uint64_t session_of(NodeId node) const REQUIRES(mutex_);
  bool is_gone_for_good(NodeId node) const REQUIRES(mutex_);
  Error loss_of(NodeId node) const REQUIRES(mutex_);
  /// Releases the lock while the actions run.
  void run_deferred() REQUIRES(mutex_);

  const NodeId id_;
  const Handlers handlers_;
  const Clock clock_;
  std::atomic<std::uint64_t> last_call_ = 0;
  Mutex mutex_;
  ConditionVariable greeted_;
  std::unique_ptr<Transport> transport_ GUARDED_BY(mutex_);
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::chrono::milliseconds timeout_ GUARDED_BY(mutex_) = default_timeout;
  std::map<NodeId, std::string> addresses_ GUARDED_BY(mutex_);
  std::map<NodeId, Peer> peers_ GUARDED_BY(mutex_);
  std::map<NodeId, Past> past_ GUARDED_BY(mutex_);
  std::map<std::string, Greeting> greetings_ GUARDED_BY(mutex_);
  /// The connections to lost nodes. They stay while they are open, since closing one would tell of this node's death.
  std::set<std::string> idle_ GUARDED_BY(mutex_);
  TimePoint last_tick_ GUARDED_BY(mutex_);
  /// Handlers and replies, which must run without the lock.
  std::vector<std::function<void()>> deferred_ GUARDED_BY(mutex_);
  std::thread thread_ GUARDED_BY(mutex_);
};

}  // namespace cleave::core
