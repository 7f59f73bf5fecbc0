#include "api/connect.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <thread>

#include "api/local_nodes.h"
#include "api/verbs.h"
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

std::shared_ptr<Node> start_local_nodes(const Arguments& arguments, unsigned count) {
  std::vector<std::string> options;
  for (const char* name : {"threads", "memory", "temp-dir", "copies", "plugin"}) {
    for (const std::string& value : arguments.all(name)) options.insert(options.end(), {cat("--", name), value});
  }
  if (!arguments.has("threads"))
    options.insert(options.end(), {"--threads", std::to_string(std::max(1U, available_cores() / count))});
  if (!arguments.has("memory"))
    options.insert(options.end(), {"--memory", std::to_string(available_memory() / 5 * 4 / count)});
  const WorkerOptions own = worker_options(arguments);
  arguments.count("copies", 1, count);
  auto daemons = std::make_shared<LocalNodes>(count, options, arguments.has("verbose"));
  std::shared_ptr<Node> node(new Node(own, make_zmq_transport(daemons->secret(), std::nullopt)),
                             [daemons](const Node* client) mutable {
                               delete client;
                               daemons = nullptr;
                             });
  if (!node->connect(daemons->address())) fail("the local nodes do not answer at ", daemons->address());
  return node;
}

std::shared_ptr<Node> connect_to_cluster(const Arguments& arguments, Observer& observer) {
  const auto given = arguments.text("cluster");
  const std::string fixed_address = given ? Address::parse(*given, core::option("cluster")).text() : "";
  const std::string file = arguments.text("rendezvous").value_or("");
  const std::string secret_file = arguments.text("secret-file").value_or(default_secret_file());
  const WorkerOptions own = worker_options(arguments);
  const auto wanted = arguments.count("wait-nodes", 1);
  const std::chrono::seconds patience(wanted ? arguments.count("wait-seconds", 0, 86400).value_or(60) : given ? 0 : 5);

  std::shared_ptr<Node> node;
  std::size_t joined = 0;
  std::string obstacle;
  const auto attempt = [&] {
    const auto address = given ? std::optional(fixed_address) : Rendezvous(file).address();
    obstacle = address ? cat("no cluster answers at ", *address)
                       : cat("no cluster has written its address to ", printable(file));
    // The first node makes the secret before it serves.
    if (!address || (wanted && !node && !std::filesystem::exists(secret_file))) return false;
    if (!node) node = std::make_shared<Node>(own, make_zmq_transport(read_secret(secret_file, false), std::nullopt));
    if (node->coordinator() == 0 && !node->connect(*address)) return false;
    if (!wanted) return true;
    joined = unpack<ClusterStatus>(node->ask_coordinator(Method::list_nodes)).nodes.size();
    obstacle = cat("only ", joined, " of ", count_of(*wanted, "node"), " joined the cluster at ", *address);
    return joined >= *wanted;
  };
  if (keep_trying(patience, observer, attempt)) return node;
  if (!node && given) read_secret(secret_file, false);
  fail(obstacle, wanted ? cat(" within ", patience.count(), " seconds (see --wait-seconds)") : "");
}

}  // namespace

WorkerOptions worker_options(const Arguments& arguments) {
  constexpr std::uint64_t most_threads = 1000;
  WorkerOptions options{static_cast<unsigned>(arguments.count("threads", 1, most_threads).value_or(0)),
                        arguments.size("memory").value_or(0)};
  if (const auto folder = arguments.text("temp-dir")) {
    if (!std::filesystem::is_directory(*folder)) fail("--temp-dir ", printable(*folder), " is not a folder");
    options.temp_dir = std::filesystem::absolute(*folder);
  }
  return options;
}

void load_plugins(const Arguments& arguments) {
  for (const std::string& path : arguments.all("plugin")) {
    if (dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr) continue;
    fail("cannot load the plugin ", printable(path), ": ", dlerror());  // NOLINT(concurrency-mt-unsafe): glibc's is.
  }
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

std::shared_ptr<Node> start_node(const Arguments& arguments, Observer& observer) {
  arguments.exclusive({"cluster", "rendezvous", "local-nodes"}, "each names a cluster");
  for (const char* option : {"copies", "plugin"}) arguments.depends(option, "local-nodes");
  arguments.depends("wait-seconds", "wait-nodes");
  if (const auto count = arguments.count("local-nodes", 1, most_local_nodes))
    return start_local_nodes(arguments, static_cast<unsigned>(*count));
  if (arguments.has("cluster") || arguments.has("rendezvous")) return connect_to_cluster(arguments, observer);
  arguments.depends("wait-nodes", "cluster");
  auto node = std::make_shared<Node>(worker_options(arguments));
  node->coordinate("embedded", 1);
  return node;
}

std::shared_ptr<Node> start_node(const std::vector<Option>& options, Observer& observer) {
  return start_node(Verb{"a cluster", "", "", {"Running", "On a cluster"}, nullptr}.arguments(options), observer);
}

std::string daemon_path() {
  for (std::filesystem::path folder = library_folder(); folder != folder.parent_path(); folder = folder.parent_path()) {
    if (const auto path = folder / "bin/cleaved"; std::filesystem::exists(path)) return path;
  }
  fail("the program cleaved is not installed beside ", library_folder());
}

}  // namespace cleave::core
