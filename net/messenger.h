#pragma once

#include <map>
#include <thread>

#include "base/mutex.h"
#include "net/call.h"
#include "net/link.h"
#include "net/transport.h"

namespace cleave::core {

/// Carries calls between nodes. Those from one node to another arrive once and in order. A call has no deadline of its
/// own: it ends when it is answered, or when its node has been silent for too long and counts as lost, which is final.
/// Thread-safe. Handlers and replies run without its lock, mostly on its own thread, and must not block.
class Messenger {
 public:
  /// If it throws, it must not also reply.
  using Handler = std::function<void(NodeId caller, std::uint8_t method, const Message& request, const Reply& reply)>;
  /// `reason` is such as "stopped answering".
  using OnLost = std::function<void(NodeId node, const std::string& reason)>;

  static constexpr std::chrono::milliseconds heartbeat_interval{250};
  static constexpr std::chrono::milliseconds silence_limit{4000};
  static constexpr std::string_view left = "has left";
  static constexpr std::string_view silent = "stopped answering";
  static constexpr std::string_view refusing = "has given this process up for lost";

  Messenger(Handler handler, OnLost on_lost);
  ~Messenger() { stop(); }

  NodeId id() const { return id_; }
  /// Before this, only calls to this node itself succeed.
  void start(std::unique_ptr<Transport> transport);
  /// Says goodbye to all peers, and fails the calls that are open.
  void stop();

  /// Who listens at an address, or nothing if no one can be reached there. Waits for some seconds at most. Throws if
  /// the secret or the version is refused.
  std::optional<NodeId> dial(const std::string& address);
  /// Tells where a node listens. It is dialled when it is first called.
  void introduce(NodeId node, const std::string& address);
  /// Counts a peer as lost, though it may still answer.
  void give_up(NodeId node, const std::string& reason);

  /// A call to this node goes straight to its handler. Without a `reply`, no answer is sent.
  void call(NodeId node, std::uint8_t method, Message request, Reply reply);

 private:
  struct Peer {
    explicit Peer(Link::Emit emit) : link(std::move(emit)) {}
    Link link;
    Route route;
    Transport::Time last_heard;
    std::map<std::uint64_t, Reply> calls;
  };
  struct Loss {
    std::string message;
    Transport::Time when;
  };
  /// What came back from a dialled address.
  struct Greeting {
    NodeId node = 0;
    std::uint16_t version = 0;
  };

  void run(Transport& transport);
  void serve(NodeId caller, std::uint8_t method, const Message& request, const Reply& reply);
  Reply reply_to(NodeId caller, std::uint64_t call);
  void accept(const Route& route, std::string_view packet) REQUIRES(mutex_);
  void accept_envelope(NodeId from, Peer& peer, Envelope envelope) REQUIRES(mutex_);
  void tick() REQUIRES(mutex_);
  Peer* find_peer(NodeId node) REQUIRES(mutex_);
  Peer& add_peer(NodeId node, const Route& route) REQUIRES(mutex_);
  void lose(NodeId node, const std::string& reason) REQUIRES(mutex_);
  void send_bare(const Route& route, PacketKind kind, NodeId to) REQUIRES(mutex_);
  Error loss_of(NodeId node) const REQUIRES(mutex_);
  /// Releases the lock while the actions run.
  void run_deferred() REQUIRES(mutex_);

  const NodeId id_;
  const Handler handler_;
  const OnLost on_lost_;
  std::atomic<std::uint64_t> last_call_ = 0;
  Mutex mutex_;
  ConditionVariable greeted_;
  std::unique_ptr<Transport> transport_ GUARDED_BY(mutex_);
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::map<NodeId, std::string> addresses_ GUARDED_BY(mutex_);
  std::map<NodeId, Peer> peers_ GUARDED_BY(mutex_);
  std::map<NodeId, Loss> lost_ GUARDED_BY(mutex_);
  std::map<std::string, Greeting> greetings_ GUARDED_BY(mutex_);
  Transport::Time last_tick_ GUARDED_BY(mutex_);
  /// Handlers and replies, which must run without the lock.
  std::vector<std::function<void()>> deferred_ GUARDED_BY(mutex_);
  std::thread thread_ GUARDED_BY(mutex_);
};

}  // namespace cleave::core
