#include "net/messenger.h"

#include "base/hash.h"
#include "base/text.h"

namespace cleave::core {

using namespace std::chrono_literals;
using Trouble = Transport::Trouble;

Messenger::Messenger(Handlers handlers, Scheduler* scheduler)
    : id_(scheduler != nullptr ? scheduler->unique_number() : unique_number()),
      handlers_(std::move(handlers)),
      clock_(scheduler) {}

void Messenger::start(std::unique_ptr<Transport> transport) {
  const Lock lock(mutex_);
  CLEAVE_ASSERT(transport != nullptr && transport_ == nullptr);
  transport_ = std::move(transport);
  last_tick_ = clock_.now();
  const auto take_turn = [this] {
    const Lock turn_lock(mutex_);
    if (!stopping_) turn();
  };
  if (!transport_->takes_turns(take_turn)) thread_ = std::thread(&Messenger::run, this, std::ref(*transport_));
}

void Messenger::stop() {
  Lock lock(mutex_);
  if (!transport_ || std::exchange(stopping_, true)) return;
  transport_->wake();
  std::thread thread = std::move(thread_);
  CLEAVE_ASSERT(thread.get_id() != std::this_thread::get_id());
  lock.unlock();
  if (thread.joinable()) thread.join();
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

void Messenger::set_timeout(std::chrono::milliseconds timeout) {
  const Lock lock(mutex_);
  timeout_ = timeout;
}

std::optional<NodeId> Messenger::dial(const std::string& address) {
  constexpr auto interval = 20ms;
  Lock lock(mutex_);
  CLEAVE_ASSERT(transport_ != nullptr);
  greetings_[address] = {};
  Greeting greeting;
  // Counting the waits leaves out the time of a name lookup, and any time in which this process was stopped.
  for (auto waited = 0ms; waited < patience; waited += greeting.trouble == Trouble::looking_up ? 0ms : interval) {
    greeting = take_greeting(address);
    if (greeting.version != 0 || greeting.trouble >= Trouble::closed) break;
    clock_.wait_until(mutex_, greeted_, interval, [&]() REQUIRES(mutex_) { return greetings_[address].version != 0; });
  }
  greetings_.erase(address);
  if (greeting.version == protocol_version && greeting.node != 0) return greeting.node;
  transport_->hang_up(address);
  lock.unlock();
  if (greeting.version != 0) {
    fail("the node at ", address, " speaks protocol version ", greeting.version, ", but this program speaks version ",
         protocol_version);
  }
  if (greeting.trouble == Trouble::refused)
    fail(address, " refused the connection: it has another secret (see ", option("secret-file"), "), or is no cleaved");
  Address::parse(address, "an address").resolved();
  return std::nullopt;
}

Messenger::Greeting Messenger::greet(const std::string& address) {
  const Lock lock(mutex_);
  return stopping_ ? Greeting{} : take_greeting(address);
}

Messenger::Greeting Messenger::take_greeting(const std::string& address) {
  Greeting greeting = std::exchange(greetings_[address], {});
  if (greeting.version != 0) {
    greetings_.erase(address);
    if (greeting.node != 0 && !is_gone_for_good(greeting.node)) addresses_[greeting.node] = address;
    return greeting;
  }
  send_bare({address}, PacketKind::hello, 0);
  greeting.trouble = transport_->trouble({address});
  // The next greeting then looks the name up again, since it may have moved to another machine.
  if (greeting.trouble >= Trouble::closed) transport_->hang_up(address);
  return greeting;
}

void Messenger::introduce(NodeId node, const std::string& address) {
  const Lock lock(mutex_);
  if (node != id_ && !is_gone_for_good(node)) addresses_.try_emplace(node, address);
}

void Messenger::give_up(NodeId node, Parting parting, const std::string& reason) {
  const Lock lock(mutex_);
  if (!peers_.contains(node)) return;
  const Route route = peers_.at(node).route;
  lose(node, parting, reason, false);
  send_bare(route, PacketKind::heartbeat, node);
  transport_->wake();
}

void Messenger::reset_all_but(NodeId node) {
  Lock lock(mutex_);
  std::vector<NodeId> others;
  for (const auto& [other, peer] : peers_) {
    if (other != node) others.push_back(other);
  }
  lock.unlock();
  for (const NodeId other : others) give_up(other, Parting::reset, std::string(out_of_touch));
}

std::uint64_t Messenger::session_with(NodeId node) {
  const Lock lock(mutex_);
  return session_of(node);
}

std::chrono::milliseconds Messenger::silence_of(NodeId node) {
  const Lock lock(mutex_);
  const auto peer = peers_.find(node);
  if (peer == peers_.end()) return 0ms;
  return std::chrono::floor<std::chrono::milliseconds>(clock_.now() - peer->second.last_heard);
}

void Messenger::call(NodeId node, std::uint8_t method, Message request, Reply reply) {
  if (node == id_) return serve(id_, method, request, reply ? reply : reply_to(id_, 0, 0));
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

void Messenger::serve(NodeId caller, std::uint8_t method, const Message& request, const Reply& reply) const {
  try {
    handlers_.serve(caller, method, request, reply);
  } catch (...) {
    reply(Outcome::of(std::current_exception()));
  }
}

Reply Messenger::reply_to(NodeId caller, std::uint64_t session, std::uint64_t call) {
  if (call == 0) return [](const Outcome&) {};
  return [this, caller, session, call](Outcome outcome) {
    Buffer envelope;
    try {
      envelope = Envelope{Envelope::Kind::answer, 0, call, outcome.value()}.encode();
    } catch (...) {
      const Error error = *Outcome::of(std::current_exception()).error;
      envelope = Envelope{Envelope::Kind::error, static_cast<std::uint8_t>(error.failure()), call, {error.what(), {}}}
                     .encode();
    }
    const Lock lock(mutex_);
    const auto peer = peers_.find(caller);
    if (peer != peers_.end() && session_of(caller) == session) peer->second.link.send(envelope);
  };
}

void Messenger::run(Transport& transport) {
  Lock lock(mutex_);
  while (!stopping_) {
    if (turn()) continue;
    lock.unlock();
    transport.wait(heartbeat_interval / 2);
    lock.lock();
  }
}

bool Messenger::turn() {
  const bool busy = transport_->receive([this](const Route& route, std::string_view packet)
                                            REQUIRES(mutex_) { accept(route, packet); });
  if (clock_.now() - last_tick_ >= heartbeat_interval) tick();
  run_deferred();
  return busy;
}

void Messenger::run_deferred() {
  auto actions = std::exchange(deferred_, {});
  mutex_.unlock();
  for (auto& action : actions) std::exchange(action, nullptr)();
  mutex_.lock();
}

void Messenger::accept(const Route& route, std::string_view packet) {
  using enum PacketKind;
  const auto header = PacketHeader::of(packet);
  if (!header || header->from == 0 || header->from == id_) return;
  const NodeId from = header->from;
  const bool is_last = header->kind == refusal || header->kind == goodbye || header->kind == gone;
  const bool is_foreign = header->version != protocol_version;
  if (route.dialled && greetings_.contains(route.name) && (is_foreign || !is_last)) {
    greetings_[route.name] = {is_foreign ? 0 : from, header->version};
    greeted_.notify_all();
  }
  if (is_foreign || is_gone_for_good(from)) {
    if (!is_last) send_bare(route, refusal, from);
    return;
  }
  if (header->kind == hello) return send_bare(route, heartbeat, 0);
  if (header->to != id_) {
    // It is for an earlier process at this address, in whose name this one answers.
    const PacketHeader answer{.kind = gone, .from = header->to, .to = from};
    if (!route.dialled && !is_last) transport_->send(route, answer.bytes(), {});
    return;
  }
  if (!is_last) return accept_in_session(route, *header, packet.substr(sizeof *header));
  if (!peers_.contains(from)) add_peer(from, route);
  if (header->kind == refusal) return lose(from, Parting::refused, "has refused this process", true);
  if (header->kind == goodbye) return lose(from, Parting::left, "has left", true);
  lose(from, Parting::dead, std::string(silent), true);
}

void Messenger::accept_in_session(const Route& route, const PacketHeader& header, std::string_view payload) {
  const NodeId from = header.from;
  if (header.session < session_of(from)) return send_bare(route, PacketKind::heartbeat, from);
  if (header.session > session_of(from)) {
    if (peers_.contains(from)) lose(from, Parting::reset, std::string(out_of_touch), false);
    past_[from].session = header.session;
  }
  const auto known = peers_.find(from);
  Peer& peer = known != peers_.end() ? known->second : add_peer(from, route);
  if (!peer.route.dialled) peer.route = route;
  peer.last_heard = clock_.now();
  try {
    if (const auto envelope = peer.link.accept(header, payload))
      accept_envelope(from, peer, Envelope::decode(*envelope));
  } catch (const std::exception& error) {
    send_bare(route, PacketKind::refusal, from);
    lose(from, Parting::refused, cat("was refused: ", error.what()), true);
  }
}

void Messenger::accept_envelope(NodeId from, Peer& peer, Envelope envelope) {
  if (envelope.kind == Envelope::Kind::request) {
    deferred_.emplace_back([this, from, session = session_of(from), envelope = std::move(envelope)] {
      serve(from, envelope.code, envelope.message, reply_to(from, session, envelope.call));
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
  const TimePoint now = clock_.now();
  // Time in which this process was itself stalled does not count as the peers' silence.
  const auto stalled = now - std::exchange(last_tick_, now) - 2 * heartbeat_interval;
  std::vector<std::pair<NodeId, Parting>> unheard;
  for (auto& [node, peer] : peers_) {
    if (stalled > 0ms) peer.last_heard = std::min(now, peer.last_heard + stalled);
    if (const auto parting = judge_silence(node, peer, now)) unheard.emplace_back(node, *parting);
    peer.link.heartbeat();
  }
  for (const auto& [node, parting] : unheard) lose(node, parting, std::string(silent), false);
  hang_up_idle_connections();
  // A node that may come back must find the number of its next session.
  std::erase_if(past_, [&](const auto& entry) REQUIRES(mutex_) {
    return entry.second.parting >= Parting::dead && now - entry.second.when > 24h && !peers_.contains(entry.first);
  });
  deferred_.push_back(handlers_.on_tick);
}

std::optional<Parting> Messenger::judge_silence(NodeId node, Peer& peer, TimePoint now) {
  const auto silence = now - peer.last_heard;
  if (silence <= 2 * heartbeat_interval) return std::nullopt;
  const Trouble trouble = transport_->trouble(peer.route);
  if (trouble == Trouble::looking_up) {
    peer.last_heard = now;
    return std::nullopt;
  }
  if (trouble >= Trouble::closed && silence > std::min(patience, timeout_)) return Parting::dead;
  const bool is_stopped_client = !peer.route.dialled && !addresses_.contains(node) && trouble == Trouble::none;
  if (silence <= timeout_ || is_stopped_client) return std::nullopt;
  return Parting::silent;
}

void Messenger::hang_up_idle_connections() {
  std::erase_if(idle_, [this](const std::string& address) REQUIRES(mutex_) {
    const auto is_user = [&](const auto& peer) { return peer.second.route.name == address; };
    if (std::ranges::any_of(peers_, is_user)) return true;
    if (transport_->trouble({address}) < Trouble::closed) return false;
    transport_->hang_up(address);
    return true;
  });
}

Messenger::Peer* Messenger::find_peer(NodeId node) {
  if (const auto known = peers_.find(node); known != peers_.end()) return &known->second;
  const auto address = addresses_.find(node);
  return address == addresses_.end() || stopping_ || !transport_ ? nullptr : &add_peer(node, {address->second});
}

Messenger::Peer& Messenger::add_peer(NodeId node, const Route& route) {
  CLEAVE_ASSERT(node != id_ && !peers_.contains(node));
  const auto emit = [this, node, session = session_of(node)](PacketHeader header, std::string_view payload)
                        REQUIRES(mutex_) {
                          header.from = id_;
                          header.to = node;
                          header.session = session;
                          transport_->send(peers_.at(node).route, header.bytes(), payload);
                        };
  Peer& peer = peers_.try_emplace(node, emit).first->second;
  peer.route = route;
  peer.last_heard = clock_.now();
  return peer;
}

void Messenger::lose(NodeId node, Parting parting, const std::string& reason, bool is_final) {
  CLEAVE_ASSERT(peers_.contains(node));
  Peer peer = std::move(peers_.extract(node).mapped());
  Past& past = past_[node];
  ++past.session;
  past.parting = parting;
  past.is_final = is_final;
  past.reason = reason;
  past.when = clock_.now();
  if (const auto address = addresses_.extract(node)) past.name = "node " + address.mapped();
  if (peer.route.dialled) idle_.insert(peer.route.name);
  deferred_.emplace_back([this, node, parting, reason, calls = std::move(peer.calls), error = loss_of(node)] {
    handlers_.on_lost(node, parting, reason);
    for (const auto& [call, reply] : calls) reply({.error = error});
  });
}

void Messenger::send_bare(const Route& route, PacketKind kind, NodeId to) {
  transport_->send(route, PacketHeader{.kind = kind, .from = id_, .to = to, .session = session_of(to)}.bytes(), {});
}

std::uint64_t Messenger::session_of(NodeId node) const {
  const auto past = past_.find(node);
  return past == past_.end() ? 0 : past->second.session;
}

bool Messenger::is_gone_for_good(NodeId node) const {
  const auto past = past_.find(node);
  return past != past_.end() && past->second.is_final;
}

Error Messenger::loss_of(NodeId node) const {
  const auto past = past_.find(node);
  if (past == past_.end()) return {Failure::node_lost, "a node cannot be reached"};
  return {Failure::node_lost, cat(past->second.name, " ", past->second.reason)};
}

}  // namespace cleave::core
