#include <dlfcn.h>
#include <malloc.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "api/connect.h"
#include "base/text.h"
#include "io/file_system.h"
#include "io/state_folder.h"
#include "mrtask/cluster/node.h"
#include "mrtask/store/placement.h"
#include "net/rendezvous.h"
#include "net/secret.h"
#include "tools/command_line.h"
#include "tools/log.h"
#include "tools/signals.h"
#include "tools/terminal.h"

namespace cleave::tools {
namespace {

using namespace std::chrono_literals;
using core::cat;

constexpr auto join_patience = 60s;
constexpr auto running_jobs_patience = 60s;
constexpr auto tasks_patience = 3s;

struct DaemonOptions {
  void declare(core::OptionSet& options) {
    using enum core::Takes;
    options.section("Network");
    options.add(text, "listen", "HOST:PORT", "127.0.0.1:0 by default; port 0 means any",
                [this](const std::string& address) { listen = core::Address::parse(address, "--listen"); });
    options.text("advertise", advertise, "HOST", "the name by which others reach this node");
    options.add(text, "join", "HOST:PORT", "any node of the cluster; without it, this node coordinates",
                [this](const std::string& address) { first_node = core::Address::parse(address, "--join").text(); });
    options.text("rendezvous", rendezvous, "FILE", "the first node to claim this file coordinates", path);
    options.text("secret-file", secret_file, "FILE", "~/.config/cleave/secret by default; a first node makes it", path);
    options.finally([this] {
      // A URL must not become a local folder.
      if (!core::file_system_of(secret_file).is_local())
        core::fail_usage("--secret-file takes a local path; URLs are not supported");
    });
    options.exclusive({"join", "rendezvous"}, "each says where the cluster is");
    options.section("Node");
    options.count("copies", copies, "N", "of each chunk; the first node's holds for all", 1, 100);
    options.count("timeout", timeout_seconds, "SECONDS",
                  "for a silent node; 30 by default, and the first node's holds for all", 1, 86400);
    options.text("state", state, "DIR", "the coordinator keeps its catalog here, and can be started again", path);
    options.exclusive({"join", "state"}, "only the coordinator has a state");
    options.list(texts, "plugin", plugins, "LIB", "a library of tasks");
    options.flag("until-eof", until_eof, "exit when standard input closes");
    options.flag("version", version, "print the version");
    core::declare_worker(options, worker);
  }

  core::Address listen{"127.0.0.1", 0};
  std::optional<std::string> advertise{};
  std::optional<std::string> first_node{};
  std::optional<std::string> rendezvous{};
  std::string secret_file = core::default_secret_file();
  unsigned copies = 1;
  std::uint64_t timeout_seconds = core::Messenger::default_timeout.count();
  std::optional<std::string> state{};
  std::vector<std::string> plugins{};
  bool until_eof = false;
  bool version = false;
  core::WorkerOptions worker{};
};

/// For good: its tasks stay registered.
void load_plugin(const std::string& path) {
  if (dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr) return;
  core::fail("cannot load the plugin ", core::printable(path), ": ",
             dlerror());  // NOLINT(concurrency-mt-unsafe): glibc's is.
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

class Daemon final : core::Observer {
 public:
  explicit Daemon(DaemonOptions options) : options_(std::move(options)) {
    if (options_.rendezvous) rendezvous_.emplace(*options_.rendezvous);
    for (const std::string& plugin : options_.plugins) load_plugin(plugin);
  }

  int run() {
    if (!core::keep_trying(join_patience, *this, [this] { return take_part(); })) {
      core::fail("no cluster answers at ", options_.first_node.value_or(options_.rendezvous.value_or("")));
    }
    print(cat("ready ", address_, "\n"));
    log_info(cat(coordinates() ? "coordinating" : "serving", " at ", address_, " with ",
                 core::count_of(node_->threads(), "thread")));
    const int status = serve();
    // A user's task that never returns must not keep the process.
    std::thread([status] {
      std::this_thread::sleep_for(tasks_patience);
      std::_Exit(status);
    }).detach();
    return status;
  }

 private:
  bool interrupted() override { return !leaving_ && (stop_requested() || is_orphaned(0ms)); }
  bool coordinates() const { return node_->coordinator() == node_->id(); }

  /// Also the daemon's way to sleep.
  bool is_orphaned(std::chrono::milliseconds wait) const {
    pollfd input{options_.until_eof ? STDIN_FILENO : -1, POLLIN, 0};
    std::array<char, 256> ignored{};
    return poll(&input, 1, static_cast<int>(wait.count())) > 0 &&
           read(STDIN_FILENO, ignored.data(), ignored.size()) <= 0;
  }

  void listen(bool first) {
    if (node_) return;
    auto transport = core::make_zmq_transport(core::read_secret(options_.secret_file, first), options_.listen);
    address_ =
        core::Address{options_.advertise.value_or(options_.listen.is_wildcard() ? host_name() : options_.listen.host),
                      transport->port()}
            .text();
    node_ = std::make_shared<core::Node>(options_.worker, std::move(transport), log_info);
  }

  bool take_part() {
    if (rendezvous_ ? rendezvous_->claim() : !options_.first_node) {
      listen(true);
      const auto state = options_.state ? core::open_state_folder(*options_.state) : nullptr;
      node_->coordinate(address_, {options_.copies, std::chrono::seconds(options_.timeout_seconds), state});
      if (rendezvous_) rendezvous_->publish(address_);
      return true;
    }
    const auto address = rendezvous_ ? rendezvous_->address() : options_.first_node;
    if (!address) return false;
    if (const core::Address first = core::Address::parse(*address, "--join").resolved();
        options_.listen.resolved().is_loopback() && !first.is_loopback() && !first.is_wildcard() && !options_.advertise)
      core::fail_usage("the cluster at ", *address,
                       " could not reach a node that listens on loopback; add --listen 0.0.0.0:0");
    listen(false);
    if (!node_->connect(*address)) {
      if (!std::exchange(has_waited_, true)) log_info(cat("waiting for the cluster at ", *address));
      return false;
    }
    node_->join(address_);
    return true;
  }

  int serve() {
    auto next_repair = std::chrono::steady_clock::now();
    while (!node_->ending()) {
      if (is_orphaned(50ms)) return 0;
      if (stop_requested()) return leave();
      const bool keeps_copies = coordinates() && (options_.copies > 1 || options_.state);
      if (!keeps_copies || std::chrono::steady_clock::now() < next_repair) continue;
      try {
        if (!core::run_relocations(node_, *this)) log_info("the copies are restored");
        next_repair = std::chrono::steady_clock::now() + 200ms;
      } catch (const Error& error) {
        if (!node_->ending()) log_warning(cat("cannot restore the copies: ", error.what()));
        next_repair = std::chrono::steady_clock::now() + 5s;
      }
    }
    return report_ending();
  }

  int report_ending() const {
    const core::Node::Ending ending = *node_->ending();
    ending.orderly ? log_info(ending.reason) : log_warning(ending.reason);
    return ending.orderly ? 0 : 1;
  }

  int leave() {
    leaving_ = true;
    try {
      if (coordinates() && options_.state) {
        core::run_relocations(node_, *this);
        log_info("the cluster waits until a coordinator is started on this state again");
      } else if (coordinates()) {
        node_->ask_coordinator(core::Method::stop_cluster);
        log_info("the coordinator was told to stop, so the cluster ends");
      } else if (core::keep_trying(running_jobs_patience, *this,
                                   [this] { return core::run_relocations(node_, *this); })) {
        log_info("all chunks are handed over");
      } else {
        log_warning("jobs are still running here; they will start again without this node");
      }
      return 0;
    } catch (const Error& error) {
      if (node_->ending()) return report_ending();
      log_warning(cat("cannot hand the chunks over: ", error.what()));
      return 1;
    }
  }

  DaemonOptions options_;
  std::string address_;
  bool has_waited_ = false;
  bool leaving_ = false;
  std::shared_ptr<core::Node> node_;
  std::optional<core::Rendezvous> rendezvous_;
};

int run(const std::vector<std::string>& words) {
  DaemonOptions daemon;
  core::OptionSet options("cleaved");
  daemon.declare(options);
  const auto arguments = parse_words(options, words, "cleaved", "One node of a cleave cluster");
  if (!arguments) return 0;
  if (!arguments->operands.empty())
    core::fail_usage("cleaved takes only options, and not ", core::quote(arguments->operands[0]));
  options.fill(arguments->options);
  if (!daemon.version) return Daemon(std::move(daemon)).run();
  print("cleaved " CLEAVE_VERSION "\n");
  return 0;
}

}  // namespace
}  // namespace cleave::tools

int main(int count, char** words) {
  // ZeroMQ allocates each packet anew. By default, malloc would give those pages back and fault them in again.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);   // NOLINT(concurrency-mt-unsafe): no thread has started.
  mallopt(M_TRIM_THRESHOLD, 16 << 20);  // NOLINT(concurrency-mt-unsafe)
  cleave::tools::catch_signals();
  try {
    return cleave::tools::run({words + 1, words + count});
  } catch (...) {
    return cleave::tools::report("cleaved", std::current_exception());
  }
}
