#include "api/connect.h"

#include <filesystem>

#include "api/commands.h"
#include "api/local_nodes.h"
#include "base/machine.h"
#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/cluster/node.h"
#include "net/rendezvous.h"
#include "net/secret.h"

namespace cleave::core {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t most_local_nodes = 64;

std::shared_ptr<Node> start_local_nodes(const ClusterOptions& options) {
  const WorkerOptions& own = options.worker;
  const unsigned count = options.local_nodes;
  std::vector<std::string> words{
      "--threads", cat(own.threads > 0 ? own.threads : std::max(1U, available_cores() / count)),
      "--memory",  cat(own.memory > 0 ? own.memory : available_memory() / 5 * 4 / count),
      "--copies",  cat(options.copies)};
  if (!own.temp_dir.empty()) words.insert(words.end(), {"--temp-dir", own.temp_dir});
  for (const std::string& plugin : options.plugins) words.insert(words.end(), {"--plugin", plugin});
  auto daemons = std::make_shared<LocalNodes>(count, words, options.shows_logs);
  std::shared_ptr<Node> node(new Node(own, make_zmq_transport(daemons->secret(), std::nullopt)),
                             [daemons](const Node* client) mutable {
                               delete client;
                               daemons = nullptr;
                             });
  if (!node->connect(daemons->address())) fail("the local nodes do not answer at ", daemons->address());
  return node;
}

std::shared_ptr<Node> connect_to_cluster(const ClusterOptions& options, Observer& observer) {
  const std::optional<std::string>& given = options.address;
  const std::string file = options.rendezvous.value_or("");
  const std::string secret_file = options.secret_file.value_or(default_secret_file());
  const std::optional<std::uint64_t> wanted = options.wait_nodes;
  const std::chrono::seconds patience(wanted ? options.wait_seconds : given ? 0 : 5);

  std::shared_ptr<Node> node;
  std::size_t joined = 0;
  std::string obstacle;
  const auto attempt = [&] {
    const auto address = given ? given : Rendezvous(file).address();
    obstacle = address ? cat("no cluster answers at ", *address)
                       : cat("no cluster has written its address to ", printable(file));
    // The first node makes the secret before it serves.
    if (!address || (wanted && !node && !std::filesystem::exists(secret_file))) return false;
    if (!node)
      node = std::make_shared<Node>(options.worker, make_zmq_transport(read_secret(secret_file, false), std::nullopt));
    if (node->coordinator() == 0 && !node->connect(*address)) return false;
    if (!wanted) return true;
    joined = unpack<ClusterStatus>(node->ask_coordinator(Method::list_nodes)).nodes.size();
    obstacle = cat("only ", joined, " of ", count_of(*wanted, "node"), " joined the cluster at ", *address);
    return joined >= *wanted;
  };
  if (keep_trying(patience, observer, attempt)) return node;
  if (!node && given) read_secret(secret_file, false);
  fail(obstacle, wanted ? cat(" within ", patience.count(), " seconds (see ", option("wait-seconds"), ")") : "");
}

}  // namespace

void declare_worker(OptionSet& options, WorkerOptions& worker) {
  constexpr std::uint64_t most_threads = 1000;
  options.section("Running");
  options.count("threads", worker.threads, "N", "all cores by default", 1, most_threads);
  options.size("memory", worker.memory, "for data that must be held; 80% of the machine's by default");
  options.add(Takes::path, "temp-dir", "DIR", "for data that does not fit", [&worker](const std::string& folder) {
    if (!std::filesystem::is_directory(folder)) fail(option("temp-dir"), " ", printable(folder), " is not a folder");
    worker.temp_dir = std::filesystem::absolute(folder);
  });
}

void ClusterOptions::declare(OptionSet& options) {
  declare_worker(options, worker);
  options.section("On a cluster");
  options.add(Takes::text, "cluster", "HOST:PORT", "any node of a running cluster",
              [this](const std::string& text) { address = Address::parse(text, option("cluster")).text(); });
  options.text("rendezvous", rendezvous, "FILE", "or the file that its nodes were started with", Takes::path);
  options.count("wait-nodes", wait_nodes, "N", "wait until this many have joined", 1);
  options.count("wait-seconds", wait_seconds, "N", "for how long; 60 by default", 0, 86400);
  options.text("secret-file", secret_file, "FILE", "~/.config/cleave/secret by default", Takes::path);
  options.count("local-nodes", local_nodes, "N", "or start N daemons for this command", 1, most_local_nodes);
  options.add(Takes::text, "copies", "N", "of each chunk, on local nodes",
              [this](const std::string& text) { copies = OptionSet::count_in("copies", text, 1, local_nodes); });
  options.list(Takes::texts, "plugin", plugins, "LIB", "a library of tasks, for local nodes");
  options.exclusive({"cluster", "rendezvous", "local-nodes"}, "each names a cluster");
  options.needs({"copies", "plugin"}, "local-nodes");
  options.needs({"wait-seconds"}, "wait-nodes");
  options.finally([this, &options] {
    if (!address && !rendezvous && local_nodes == 0) options.refuse({"wait-nodes"}, "needs " + option("cluster"));
  });
}

const std::vector<std::string>& ClusterOptions::names() {
  static const std::vector<std::string> all = [] {
    OptionSet options("");
    ClusterOptions unused;
    unused.declare(options);
    return options.names();
  }();
  return all;
}

bool keep_trying(std::chrono::seconds patience, Observer& observer, const std::function<bool()>& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!attempt()) {
    if (observer.interrupted()) throw Error(Failure::cancelled, "interrupted");
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(50ms);
  }
  return true;
}

std::shared_ptr<Node> start_node(const ClusterOptions& options, Observer& observer) {
  if (options.local_nodes > 0) return start_local_nodes(options);
  if (options.address || options.rendezvous) return connect_to_cluster(options, observer);
  auto node = std::make_shared<Node>(options.worker);
  node->coordinate("embedded");
  return node;
}

std::shared_ptr<Node> start_node(std::span<const Option> options, Observer& observer) {
  ClusterOptions cluster;
  const bool is_verbose = fill("a cluster", std::bind_front(&ClusterOptions::declare, &cluster), options).verbose;
  cluster.shows_logs = is_verbose;
  return start_node(cluster, observer);
}

std::string daemon_path() {
  for (std::filesystem::path folder = library_folder(); folder != folder.parent_path(); folder = folder.parent_path()) {
    if (const auto path = folder / "bin/cleaved"; std::filesystem::exists(path)) return path;
  }
  fail("the program cleaved is not installed beside ", library_folder());
}

}  // namespace cleave::core
