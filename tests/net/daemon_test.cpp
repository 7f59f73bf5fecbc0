// Real daemons, which this test starts on loopback.

#include <doctest/doctest.h>

#include <zmq.hpp>

#include "api/access.h"
#include "api/local_nodes.h"
#include "base/machine.h"
#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/cluster/node.h"
#include "net/module/cluster_keys.h"
#include "net/secret.h"
#include "net/wire.h"
#include "tests/support/frames.h"
#include "tests/support/test_tasks.h"

namespace cleave::core {
namespace {

struct Older {
  static void map(const Rows& /*rows*/) {}
};
CLEAVE_TASK(Older, "test.versioned");

struct Unknown {
  static void map(const Rows& /*rows*/) {}
};
CLEAVE_TASK(Unknown, "test.unknown");

Cluster with_plugin(unsigned nodes) {
  return Cluster::local(nodes, Option{"plugin", library_folder() + "/libtest_plugin.so"});
}

Frame load_numbers(const Cluster& cluster) {
  const File file = File::temporary("/tmp");
  file.write("row\n");
  for (int row = 0; row < 5000; ++row) file.write(cat(row, "\n"));
  return load(cluster, cat("/dev/fd/", file.descriptor()), Option{"chunk-size", "700"});
}

/// A client that speaks in raw packets.
class RawClient {
 public:
  RawClient(const LocalNodes& daemon, const std::string& client_secret) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::rcvtimeo, 700);
    socket_.set(zmq::sockopt::curve_serverkey, ClusterKeys(daemon.secret()).server_public);
    socket_.set(zmq::sockopt::curve_publickey, ClusterKeys(client_secret).client_public);
    socket_.set(zmq::sockopt::curve_secretkey, ClusterKeys(client_secret).client_secret);
    socket_.connect("tcp://" + daemon.address());
  }

  void send(std::string_view bytes) { socket_.send(zmq::buffer(bytes), zmq::send_flags::dontwait); }
  std::optional<PacketHeader> ask(const PacketHeader& header, std::string_view payload = {}) {
    send(cat(header.bytes(), payload));
    zmq::message_t answer;
    return socket_.recv(answer) ? PacketHeader::of(answer.to_string_view()) : std::nullopt;
  }

 private:
  zmq::context_t context_;
  zmq::socket_t socket_{context_, zmq::socket_type::dealer};
};

}  // namespace

TEST_CASE("a floating-point reduce gives the same bits on 1, 2 and 3 nodes") {
  const Cluster embedded = Cluster::embedded();
  const std::uint64_t expected = embedded.submit(RootMean{}, load_numbers(embedded)).get();
  for (const unsigned nodes : {1, 2, 3}) {
    const Cluster cluster = with_plugin(nodes);
    CHECK(cluster.submit(RootMean{}, load_numbers(cluster)).get() == expected);
  }
}

TEST_CASE("a task that a node lacks, or has in another version, is an error that names both") {
  const Cluster cluster = with_plugin(1);
  const Frame frame = load_numbers(cluster);
  const std::string lacking = error_of([&] { cluster.submit(Unknown{}, frame).get(); });
  CHECK(lacking.starts_with("node 127.0.0.1:"));
  CHECK(lacking.ends_with("lacks the task 'test.unknown' (version 1); start it with --plugin"));
  CHECK(
      error_of([&] { cluster.submit(Older{}, frame).get(); }).ends_with("in version 2, but the caller has version 1"));
}

TEST_CASE("a daemon refuses what is not its protocol, and goes on serving") {
  const LocalNodes daemon(1, {}, false);
  const PacketHeader hello{.kind = PacketKind::hello, .from = 1};
  CHECK_FALSE(RawClient(daemon, "another secret").ask(hello));

  RawClient client(daemon, daemon.secret());
  const NodeId id = client.ask(hello).value().from;
  CHECK(client.ask({.version = protocol_version + 1, .kind = PacketKind::hello, .from = 2}).value().kind ==
        PacketKind::refusal);
  client.send("");
  client.send("garbage");
  for (const std::string& payload : {std::string("abc"), std::string(64, '\xFF'), cat('\x10', std::string(15, 0))}) {
    CHECK(client.ask({.kind = PacketKind::data, .from = 2 + payload.size(), .to = id}, payload).value().kind ==
          PacketKind::refusal);
  }
  CHECK_FALSE(RawClient(daemon, daemon.secret()).ask(hello, std::string(4 * largest_payload, 'x')));

  const auto node = std::make_shared<Node>(WorkerOptions{}, make_zmq_transport(daemon.secret(), std::nullopt));
  REQUIRE(node->connect(daemon.address()));
  for (const Method method : {Method::run, Method::fetch, Method::commit, Method::join, static_cast<Method>(200)}) {
    CHECK(error_of([&] { node->ask(id, method, {"\xFF\xFF\xFF", {}}); }) == "a message is malformed");
  }
  CHECK(load_numbers(Access::cluster(node)).rows() == 5000);
}

}  // namespace cleave::core
