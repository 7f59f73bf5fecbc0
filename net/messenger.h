#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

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

  static constexpr std::chrono::milliseconds beat_interval{250};
  static constexpr std::chrono::milliseconds silence_limit{4000};
  static constexpr std::string_view left = "has left";
  static constexpr std::string_view silent = "stopped answering";
  static constexpr std::string_view refusing = "has given this process up for lost";

  Messenger(Handler handler, OnLost on_lost);
  ~Messenger() { stop(); }

  NodeId id() const { return id_; }
  /// Until this, it reaches no node but its own.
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

  void run();
  void accept(const Route& route, std::string_view packet);
  void accept_letter(NodeId from, Peer& peer, Letter letter);
  void serve(NodeId caller, std::uint8_t method, const Message& request, const Reply& reply);
  Reply answerer(NodeId caller, std::uint64_t call);
  void tick();
  Peer* find_peer(NodeId node);
  Peer& add_peer(NodeId node, const Route& route);
  void lose(NodeId node, const std::string& reason);
  void send_bare(const Route& route, PacketKind kind, NodeId to);
  Error loss_of(NodeId node) const;
  void run_deferred(std::unique_lock<std::mutex>& lock);

  NodeId id_;
  Handler handler_;
  OnLost on_lost_;
  std::mutex mutex_;
  std::unique_ptr<Transport> transport_;
  bool stopping_ = false;
  std::map<NodeId, std::string> addresses_;
  std::map<NodeId, Peer> peers_;
  std::map<NodeId, Loss> lost_;
  std::map<std::string, Greeting> greetings_;
  std::condition_variable greeted_;
  std::uint64_t last_call_ = 0;
  Transport::Time last_tick_;
  /// To be run once the lock is let go.
  std::vector<std::function<void()>> deferred_;
  std::thread thread_;
};

}  // namespace cleave::core
