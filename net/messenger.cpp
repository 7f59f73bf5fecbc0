#include "net/messenger.h"

#include "base/hash.h"
#include "base/text.h"

namespace cleave::core {

using namespace std::chrono_literals;

Messenger::Messenger(Handler handler, OnLost on_lost)
    : id_(unique_number()), handler_(std::move(handler)), on_lost_(std::move(on_lost)) {}

void Messenger::start(std::unique_ptr<Transport> transport) {
  const Lock lock(mutex_);
  CLEAVE_ASSERT(transport != nullptr && transport_ == nullptr);
  transport_ = std::move(transport);
  last_tick_ = transport_->now();
  thread_ = std::thread(&Messenger::run, this, std::ref(*transport_));
}

void Messenger::stop() {
  Lock lock(mutex_);
  if (!transport_ || std::exchange(stopping_, true)) return;
  transport_->wake();
  std::thread thread = std::move(thread_);
  CLEAVE_ASSERT(thread.get_id() != std::this_thread::get_id());
  lock.unlock();
  thread.join();
  lock.lock();
  for (auto& [node, peer] : std::exchange(peers_, {})) {
    send_bare(peer.route, PacketKind::goodbye, node);
    for (auto& [call, reply] : peer.calls) {
      deferred_.emplace_back(
          [reply = std::move(reply)] { reply({.error = Error(Failure::node_lost, "the node is stopping")}); });
    }
  }
  run_deferred();
}

std::optional<NodeId> Messenger::dial(const std::string& address) {
  Address::parse(address, "an address").resolved();
  Lock lock(mutex_);
  CLEAVE_ASSERT(transport_ != nullptr);
  greetings_[address] = {};
  auto trouble = Transport::Trouble::none;
  const auto deadline = transport_->now() + silence_limit;
  while (greetings_[address].version == 0 && trouble == Transport::Trouble::none && transport_->now() < deadline) {
    send_bare({address}, PacketKind::hello, 0);
    greeted_.wait_for(mutex_, 20ms);
    trouble = transport_->trouble(address);
  }
  const Greeting greeting = greetings_.extract(address).mapped();
  if (greeting.version == protocol_version && greeting.node != 0) {
    addresses_[greeting.node] = address;
    return greeting.node;
  }
  transport_->hang_up(address);
  if (greeting.version != 0) {
    fail("the node at ", address, " speaks protocol version ", greeting.version, ", but this program speaks version ",
         protocol_version);
  }
  if (trouble == Transport::Trouble::refused)
    fail(address, " refused the connection: it has another secret (see ", option("secret-file"), "), or is no cleaved");
  return std::nullopt;
}

void Messenger::introduce(NodeId node, const std::string& address) {
  const Lock lock(mutex_);
  if (node != id_ && !lost_.contains(node)) addresses_.try_emplace(node, address);
}

void Messenger::give_up(NodeId node, const std::string& reason) {
  const Lock lock(mutex_);
  if (!peers_.contains(node)) return;
  lose(node, reason);
  transport_->wake();
}

void Messenger::call(NodeId node, std::uint8_t method, Message request, Reply reply) {
  if (node == id_) return serve(id_, method, request, reply ? reply : reply_to(id_, 0));
  try {
    const std::uint64_t call = reply ? ++last_call_ : 0;
    const Buffer envelope = Envelope{Envelope::Kind::request, method, call, std::move(request)}.encode();
    const Lock lock(mutex_);
    Peer* peer = find_peer(node);
    if (peer == nullptr) throw loss_of(node);
    peer->link.send(envelope);
    if (reply) peer->calls[call] = std::exchange(reply, nullptr);
  } catch (...) {
    if (reply) reply(Outcome::of(std::current_exception()));
  }
}

void Messenger::serve(NodeId caller, std::uint8_t method, const Message& request, const Reply& reply) {
  try {
    handler_(caller, method, request, reply);
  } catch (...) {
    reply(Outcome::of(std::current_exception()));
  }
}

Reply Messenger::reply_to(NodeId caller, std::uint64_t call) {
  if (call == 0) return [](const Outcome&) {};
  return [this, caller, call](Outcome outcome) {
    Buffer envelope;
    try {
      envelope = Envelope{Envelope::Kind::answer, 0, call, outcome.value()}.encode();
    } catch (...) {
      const Error error = *Outcome::of(std::current_exception()).error;
      envelope = Envelope{Envelope::Kind::error, static_cast<std::uint8_t>(error.failure()), call, {error.what(), {}}}
                     .encode();
    }
    const Lock lock(mutex_);
    if (const auto peer = peers_.find(caller); peer != peers_.end()) peer->second.link.send(envelope);
  };
}

void Messenger::run(Transport& transport) {
  Lock lock(mutex_);
  while (!stopping_) {
    const bool busy = transport.receive([this](const Route& route, std::string_view packet)
                                            REQUIRES(mutex_) { accept(route, packet); });
    if (transport_->now() - last_tick_ >= heartbeat_interval) tick();
    run_deferred();
    if (busy) continue;
    lock.unlock();
    transport.wait(heartbeat_interval / 2);
    lock.lock();
  }
}

void Messenger::run_deferred() {
  auto actions = std::exchange(deferred_, {});
  mutex_.unlock();
  for (auto& action : actions) std::exchange(action, nullptr)();
  mutex_.lock();
}

void Messenger::accept(const Route& route, std::string_view packet) {
  const auto header = PacketHeader::of(packet);
  if (!header || header->from == 0 || header->from == id_) return;
  const bool refusal = header->kind == PacketKind::refusal;
  if (route.dialled && greetings_.contains(route.name)) {
    greetings_[route.name] = {refusal ? 0 : header->from, header->version};
    greeted_.notify_all();
  }
  if (header->version != protocol_version || lost_.contains(header->from)) {
    if (!refusal && header->kind != PacketKind::goodbye) send_bare(route, PacketKind::refusal, header->from);
    return;
  }
  if (header->kind == PacketKind::hello) return send_bare(route, PacketKind::heartbeat, 0);
  if (header->to != id_) return;  // It is for an earlier process at this address.

  const auto known = peers_.find(header->from);
  Peer& peer = known != peers_.end() ? known->second : add_peer(header->from, route);
  if (refusal || header->kind == PacketKind::goodbye) return lose(header->from, std::string(refusal ? refusing : left));
  if (!peer.route.dialled) peer.route = route;
  peer.last_heard = transport_->now();
  try {
    if (const auto envelope = peer.link.accept(*header, packet.substr(sizeof *header)))
      accept_envelope(header->from, peer, Envelope::decode(*envelope));
  } catch (const std::exception& error) {
    send_bare(route, PacketKind::refusal, header->from);
    lose(header->from, cat("was refused: ", error.what()));
  }
}

void Messenger::accept_envelope(NodeId from, Peer& peer, Envelope envelope) {
  if (envelope.kind == Envelope::Kind::request) {
    deferred_.emplace_back([this, from, envelope = std::move(envelope)] {
      serve(from, envelope.code, envelope.message, reply_to(from, envelope.call));
    });
    return;
  }
  auto call = peer.calls.extract(envelope.call);
  if (!call) fail("it answered a call that was not made");
  Outcome outcome{std::move(envelope.message)};
  if (envelope.kind == Envelope::Kind::error)
    outcome.error = Error(static_cast<Failure>(envelope.code), outcome.message.head);
  deferred_.emplace_back(
      [reply = std::move(call.mapped()), outcome = std::move(outcome)]() mutable { reply(std::move(outcome)); });
}

void Messenger::tick() {
  const Transport::Time now = transport_->now();
  // Time in which this process was itself stalled does not count as the peers' silence.
  const auto stalled = now - std::exchange(last_tick_, now) - 2 * heartbeat_interval;
  std::vector<NodeId> unheard;
  for (auto& [node, peer] : peers_) {
    if (stalled > 0ms) peer.last_heard = std::min(now, peer.last_heard + stalled);
    if (now - peer.last_heard > silence_limit) unheard.push_back(node);
    peer.link.heartbeat();
  }
  for (const NodeId node : unheard) lose(node, std::string(silent));
  std::erase_if(lost_, [&](const auto& entry) { return now - entry.second.when > 24h; });
}

Messenger::Peer* Messenger::find_peer(NodeId node) {
  if (const auto known = peers_.find(node); known != peers_.end()) return &known->second;
  const auto address = addresses_.find(node);
  return address == addresses_.end() || stopping_ || !transport_ ? nullptr : &add_peer(node, {address->second});
}

Messenger::Peer& Messenger::add_peer(NodeId node, const Route& route) {
  CLEAVE_ASSERT(node != id_ && !peers_.contains(node));
  const auto emit = [this, node](PacketHeader header, std::string_view payload) REQUIRES(mutex_) {
    header.from = id_;
    header.to = node;
    transport_->send(peers_.at(node).route, header.bytes(), payload);
  };
  Peer& peer = peers_.try_emplace(node, emit).first->second;
  peer.route = route;
  peer.last_heard = transport_->now();
  return peer;
}

void Messenger::lose(NodeId node, const std::string& reason) {
  CLEAVE_ASSERT(peers_.contains(node));
  Peer peer = std::move(peers_.extract(node).mapped());
  const auto address = addresses_.extract(node);
  lost_[node] = {cat(address ? "node " + address.mapped() : "a client", " ", reason), transport_->now()};
  // A new node may have taken the address over.
  const bool shared = std::ranges::any_of(peers_, [&](const auto& other) { return other.second.route == peer.route; });
  if (peer.route.dialled && !shared) transport_->hang_up(peer.route.name);
  deferred_.emplace_back([this, node, reason, calls = std::move(peer.calls), error = loss_of(node)] {
    on_lost_(node, reason);
    for (const auto& [call, reply] : calls) reply({.error = error});
  });
}

void Messenger::send_bare(const Route& route, PacketKind kind, NodeId to) {
  transport_->send(route, PacketHeader{.kind = kind, .from = id_, .to = to}.bytes(), {});
}

Error Messenger::loss_of(NodeId node) const {
  const auto loss = lost_.find(node);
  return {Failure::node_lost, loss != lost_.end() ? loss->second.message : "a node cannot be reached"};
}

}  // namespace cleave::core
