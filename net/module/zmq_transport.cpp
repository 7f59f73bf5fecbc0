#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <map>
#include <zmq.hpp>
#include <zmq_addon.hpp>

#include "base/array.h"
#include "base/mutex.h"
#include "base/text.h"
#include "net/module/cluster_keys.h"
#include "net/name_lookup.h"
#include "net/transport.h"
#include "net/wire.h"

namespace cleave::core {
namespace {

namespace sockopt = zmq::sockopt;

/// Long enough for a goodbye to leave, and no longer.
constexpr int linger_ms = 200;
constexpr int packets_in_a_turn = 16;

bool is_ipv6(const Address& resolved) { return resolved.host.find(':') != std::string::npos; }

/// The caller's lock guards the sockets. A socket's descriptor is edge-triggered, and any use of the socket may swallow
/// the edge, so send() asks the socket whether packets are waiting.
class ZmqTransport final : public Transport {
 public:
  ZmqTransport(const std::string& secret, const std::optional<Address>& listen)
      : keys_(secret), waker_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (listen) bind(listen->resolved());
    list_descriptors();
  }
  ~ZmqTransport() override {
    connections_.clear();  // A lookup that ends wakes this transport.
    close(waker_);
  }

  std::uint16_t port() const override { return port_; }

  void send(const Route& to, std::string_view header, std::string_view payload) override try {
    zmq::message_t packet(header.size() + payload.size());
    std::ranges::copy(payload, std::ranges::copy(header, packet.data<char>()).out);
    if (!to.dialled) return send_back(to, packet);
    Connection& connection = dial(to.name);
    connection.waiting.push_back(std::move(packet));
    flush(connection);
  } catch (const std::exception&) {
    wake();  // The packet is lost, as any may be, and the link will send it again.
  }

  bool receive(const std::function<void(const Route&, std::string_view)>& accept) override {
    arrived_.clear();
    try {
      if (router_) {
        check_keys();
        take_packets(router_, {"", false});
      }
      for (auto& [address, connection] : connections_) {
        if (connection.lookup) flush(connection);
        take_packets(connection.socket, {address, true});
      }
    } catch (const zmq::error_t&) {
      wake();  // A signal came; the packets are still there.
    }
    for (const auto& [route, packet] : arrived_) accept(route, packet.to_string_view());
    return !arrived_.empty();
  }

  void wait(std::chrono::milliseconds timeout) override {
    Lock lock(descriptors_mutex_);
    std::vector<pollfd> watched = descriptors_;
    lock.unlock();
    poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
    if (eventfd_t count = 0; watched.front().revents != 0) eventfd_read(waker_, &count);
  }

  void wake() override { eventfd_write(waker_, 1); }

  Trouble trouble(const Route& route) override {
    if (!route.dialled) return trouble_of_caller(route);
    const auto found = connections_.find(route.name);
    if (found == connections_.end()) return Trouble::closed;
    Connection& connection = found->second;
    for (std::vector<zmq::message_t> event;
         zmq::recv_multipart(connection.events, std::back_inserter(event), zmq::recv_flags::dontwait); event.clear()) {
      connection.take_event(load_unaligned<std::uint16_t>(event.front().data()));
    }
    return connection.trouble;
  }

  void hang_up(const std::string& address) override {
    const auto found = connections_.find(address);
    if (found == connections_.end()) return;
    found->second.socket.set(sockopt::linger, 0);
    connections_.erase(found);
    list_descriptors();
  }

 private:
  struct Connection {
    Connection(zmq::socket_t dealer, zmq::socket_t monitor) : events(std::move(monitor)), socket(std::move(dealer)) {}
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    // An event with no one to take it would block ZeroMQ's thread.
    ~Connection() { zmq_socket_monitor(socket.handle(), nullptr, 0); }

    void take_event(std::uint16_t event) {
      if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        trouble = Trouble::none;
      } else if (event == ZMQ_EVENT_CONNECTED) {
        if (trouble != Trouble::refused) trouble = Trouble::none;
      } else {
        trouble = std::max(trouble, event == ZMQ_EVENT_CONNECT_RETRIED ? Trouble::closed : Trouble::refused);
      }
    }

    zmq::socket_t events;
    zmq::socket_t socket;
    Trouble trouble = Trouble::looking_up;
    bool is_resolved = false;
    std::optional<NameLookup> lookup;
    /// The packets that were sent before the name was resolved.
    std::vector<zmq::message_t> waiting;
  };

  zmq::socket_t open(zmq::socket_type type) {
    zmq::socket_t socket(context_, type);
    socket.set(sockopt::linger, linger_ms);
    socket.set(sockopt::sndhwm, 0);  // The links bound what is queued, in bytes.
    socket.set(sockopt::rcvhwm, 64);
    socket.set(sockopt::maxmsgsize, static_cast<std::int64_t>(2 * largest_payload));
    return socket;
  }

  void bind(const Address& address) {
    zap_handler_ = zmq::socket_t(context_, zmq::socket_type::rep);
    zap_handler_.set(sockopt::linger, 0);
    zap_handler_.bind("inproc://zeromq.zap.01");
    router_ = open(zmq::socket_type::router);
    router_.set(sockopt::ipv6, is_ipv6(address));
    router_.set(sockopt::curve_server, true);
    router_.set(sockopt::curve_secretkey, keys_.server_secret);
    router_.set(sockopt::zap_domain, "cleave");
    router_.set(sockopt::router_mandatory, true);
    router_.set(sockopt::handshake_ivl, 10'000);
    try {
      router_.bind("tcp://" + address.text());
    } catch (const zmq::error_t& error) {
      fail("cannot listen on ", address.text(), ": ", error.what());
    }
    port_ = Address::parse(router_.get(sockopt::last_endpoint), "the bound address").port;
  }

  Connection& dial(const std::string& name) {
    const auto found = connections_.find(name);
    Connection& connection = found != connections_.end() ? found->second : add_connection(name);
    if (!connection.is_resolved && !connection.lookup)
      connection.lookup.emplace(Address::parse(name, "an address"), [this] { wake(); });
    return connection;
  }

  Connection& add_connection(const std::string& name) {
    zmq::socket_t socket = open(zmq::socket_type::dealer);
    socket.set(sockopt::handshake_ivl, 0);  // A node that is stopped must not look like one that has died.
    socket.set(sockopt::curve_serverkey, keys_.server_public);
    socket.set(sockopt::curve_publickey, keys_.client_public);
    socket.set(sockopt::curve_secretkey, keys_.client_secret);
    const std::string monitor = cat("inproc://events-", ++connections_opened_);
    zmq::socket_t events(context_, zmq::socket_type::pair);
    events.set(sockopt::rcvhwm, 0);
    events.set(sockopt::linger, 0);
    zmq_socket_monitor(socket.handle(), monitor.c_str(),
                       ZMQ_EVENT_CONNECTED | ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                           ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
    events.connect(monitor);
    Connection& connection = connections_.try_emplace(name, std::move(socket), std::move(events)).first->second;
    list_descriptors();
    return connection;
  }

  /// Connects once the name is resolved, and sends what waits. After a lookup that fails, the next packet starts
  /// another.
  void flush(Connection& connection) {
    if (connection.lookup) {
      if (!connection.lookup->is_done()) return;
      const std::optional<Address> address = connection.lookup->found();
      connection.lookup.reset();
      connection.trouble = address ? Trouble::none : Trouble::closed;
      if (!address) return connection.waiting.clear();
      connection.socket.set(sockopt::ipv6, is_ipv6(*address));
      connection.socket.connect("tcp://" + address->text());
      connection.is_resolved = true;
    }
    for (zmq::message_t& packet : std::exchange(connection.waiting, {})) put(connection.socket, packet);
  }

  /// Throws if the caller's connection has closed.
  void send_back(const Route& caller, zmq::message_t& packet) {
    router_.send(zmq::buffer(caller.name), zmq::send_flags::sndmore | zmq::send_flags::dontwait);
    put(router_, packet);
  }

  void put(zmq::socket_t& socket, zmq::message_t& packet) {
    socket.send(packet, zmq::send_flags::dontwait);
    if ((socket.get(sockopt::events) & ZMQ_POLLIN) != 0) wake();
  }

  Trouble trouble_of_caller(const Route& caller) {
    try {
      zmq::message_t empty;
      send_back(caller, empty);
    } catch (const zmq::error_t& error) {
      wake();
      return error.num() == EHOSTUNREACH ? Trouble::closed : Trouble::none;
    }
    // The kernel acknowledges for a process that is stopped, but not for a machine that is gone.
    tcp_info info{};
    socklen_t size = sizeof info;
    getsockopt(caller.descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
    return info.tcpi_retransmits + info.tcpi_probes > 1 ? Trouble::unacknowledged : Trouble::none;
  }

  /// CURVE alone would admit anyone who knows the server's public key.
  void check_keys() {
    for (std::vector<zmq::message_t> request;
         zmq::recv_multipart(zap_handler_, std::back_inserter(request), zmq::recv_flags::dontwait); request.clear()) {
      std::array<char, 41> key{};
      const bool has_key = request.size() == 7 && request[5].to_string_view() == "CURVE" && request[6].size() == 32;
      const bool admitted =
          has_key && keys_.client_public == zmq_z85_encode(key.data(), request[6].data<std::uint8_t>(), 32);
      const std::string status = admitted ? "200" : "400";
      const std::array<zmq::const_buffer, 6> answer{
          zmq::str_buffer("1.0"), {request.at(1).data(), request.at(1).size()}, zmq::buffer(status)};
      zmq::send_multipart(zap_handler_, answer);
    }
  }

  void take_packets(zmq::socket_t& socket, Route route) {
    std::vector<zmq::message_t> frames;
    for (int turn = 0;
         turn < packets_in_a_turn && zmq::recv_multipart(socket, std::back_inserter(frames), zmq::recv_flags::dontwait);
         ++turn) {
      if (!route.dialled) route = {frames.front().to_string(), false, zmq_msg_get(frames.back().handle(), ZMQ_SRCFD)};
      arrived_.emplace_back(route,
                            frames.size() == (route.dialled ? 1U : 2U) ? std::move(frames.back()) : zmq::message_t());
      frames.clear();
    }
  }

  void list_descriptors() {
    const Lock lock(descriptors_mutex_);
    descriptors_ = {{waker_, POLLIN, 0}};
    for (const zmq::socket_t* socket : {&zap_handler_, &router_}) {
      if (*socket) descriptors_.push_back({socket->get(sockopt::fd), POLLIN, 0});
    }
    for (const auto& [address, connection] : connections_)
      descriptors_.push_back({connection.socket.get(sockopt::fd), POLLIN, 0});
    wake();
  }

  ClusterKeys keys_;
  int waker_;
  zmq::context_t context_;
  zmq::socket_t zap_handler_;
  zmq::socket_t router_;
  std::map<std::string, Connection> connections_;
  std::uint64_t connections_opened_ = 0;
  std::uint16_t port_ = 0;
  std::vector<std::pair<Route, zmq::message_t>> arrived_;
  Mutex descriptors_mutex_;
  std::vector<pollfd> descriptors_ GUARDED_BY(descriptors_mutex_);
};

constexpr ZmqModule module{
    [](const std::string& secret, const std::optional<Address>& listen) -> std::unique_ptr<Transport> {
      return std::make_unique<ZmqTransport>(secret, listen);
    }};

}  // namespace

extern "C" const void* cleave_module() { return &module; }

}  // namespace cleave::core
