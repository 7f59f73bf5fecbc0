// What cannot be timed from outside. It prints one JSON object: native_bench task|targets|network|exchange EVENTS_CSV,
// or native_bench faults EVENTS_CSV BYTES

#include <hwy/targets.h>
#include <sys/mman.h>

#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <zmq.hpp>

#include "api/access.h"
#include "api/commands.h"
#include "base/machine.h"
#include "base/text.h"
#include "bench/empty_task.h"
#include "cleave/cleave.h"
#include "net/module/cluster_keys.h"
#include "net/secret.h"

namespace cleave::core {
namespace {

/// What is compared takes turns, so that a slow spell of the machine hits both sides.
constexpr int turns = 9;

struct Sum {
  static double map(const Rows& rows) { return std::reduce(rows.floats("price").begin(), rows.floats("price").end()); }
  static void reduce(double& left, double right) { left += right; }
};
CLEAVE_TASK(Sum, "bench.sum");

struct Collect {
  static std::vector<double> map(const Rows& rows) {
    return {rows.floats("price").begin(), rows.floats("price").end()};
  }
  static void reduce(std::vector<double>& left, const std::vector<double>& right) {
    left.insert(left.end(), right.begin(), right.end());
  }
};
CLEAVE_TASK(Collect, "bench.collect");

double median_seconds(int runs, const std::function<void()>& body) {
  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    body();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

Json time_task(const std::string& path) {
  const Cluster cluster = Cluster::embedded();
  const Frame frame = load(cluster, path);
  const std::vector<double> prices = cluster.submit(Collect{}, frame).get();
  std::atomic<double> sum = 0;
  const auto plain_loop = [&, count = available_cores()] {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < count; ++i) {
      threads.emplace_back([&, i] {
        sum += std::reduce(prices.data() + prices.size() * i / count, prices.data() + prices.size() * (i + 1) / count);
      });
    }
  };
  Json all;
  for (int turn = 0; turn < turns; ++turn) {
    all["task"].push_back(median_seconds(21, [&] { sum += cluster.submit(Sum{}, frame).get(); }));
    all["loop"].push_back(median_seconds(21, plain_loop));
  }
  return all;
}

Json time_targets(const std::string& path) {
  const Cluster cluster = Cluster::embedded();
  Observer nobody;
  const Context context{[&] { return Access::node(cluster); }, nobody};
  const Frame frame = load(cluster, path);
  const std::string out = path + ".parts";
  const std::map<std::string, std::function<void()>> jobs{
      {"csv-random",
       [&] {
         run_command(context, "split", {path}, std::vector<Option>{{"ratios", "0.8"}, {"output", out}, {"force"}});
       }},
      {"load", [&] { load(cluster, path); }},
      {"mem-random", [&] { split(frame, Ratios{"0.8"}); }},
      {"mem-shuffle", [&] { split(frame, Ratios{"0.8"}, Shuffle{}); }}};
  const std::set<std::int64_t> targets{hwy::SupportedAndGeneratedTargets().front(), HWY_AVX2};
  Json all;
  for (const auto& [name, job] : jobs) {
    for (int turn = 0; turn < turns; ++turn) {
      for (const std::int64_t target : targets) {
        hwy::SetSupportedTargetsForTest(target);
        all[hwy::TargetName(target)][name].push_back(median_seconds(1, job));
      }
    }
  }
  std::filesystem::remove_all(out);
  return all;
}

/// What any split of the loaded table must pay if it is cold: as many fresh bytes, in huge pages and on all cores.
Json time_faults(const std::string& path, std::size_t bytes) {
  const Cluster cluster = Cluster::embedded();
  const Frame frame = load(cluster, path);
  const std::size_t share = bytes / available_cores();
  const auto touch = [share] {
    void* start = mmap(nullptr, share, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(start, share, MADV_HUGEPAGE);
    for (std::size_t at = 0; at < share; at += 4096) static_cast<volatile char*>(start)[at] = 1;
  };
  return {{"seconds", median_seconds(1, [&] {
             std::vector<std::jthread> threads;
             while (threads.size() < available_cores()) threads.emplace_back(touch);
           })}};
}

/// Two encrypted sockets on loopback, each with a context of its own, as two processes would have.
struct BareLine {
  BareLine() {
    const ClusterKeys keys(new_secret());
    server.set(zmq::sockopt::curve_server, true);
    server.set(zmq::sockopt::curve_secretkey, keys.server_secret);
    server.bind("tcp://127.0.0.1:0");
    client.set(zmq::sockopt::curve_serverkey, keys.server_public);
    client.set(zmq::sockopt::curve_publickey, keys.client_public);
    client.set(zmq::sockopt::curve_secretkey, keys.client_secret);
    client.connect(server.get(zmq::sockopt::last_endpoint));
  }

  /// Sends some messages, and waits for one answer.
  double seconds(int runs, int messages, std::size_t size) {
    const std::jthread echo([=, this] {
      zmq::message_t message;
      for (int received = 1; received <= runs * messages && server.recv(message); ++received) {
        if (received % messages == 0) server.send(zmq::str_buffer("done"));
      }
    });
    const std::string bytes(size, 'x');
    return median_seconds(runs, [&] {
      for (int i = 0; i < messages; ++i) client.send(zmq::buffer(bytes));
      if (zmq::message_t answer; !client.recv(answer)) fail("no answer came");
    });
  }

  /// Both ends send at once, as in a shuffle. Each stays only a few messages ahead, so that no fresh memory is needed.
  double seconds_both_ways(int runs, int messages, std::size_t size) {
    constexpr int lead = 16;
    const std::string bytes(size, 'x');
    const auto exchange = [&](zmq::socket_t& socket) {
      zmq::message_t message;
      for (int i = 0; i < messages + lead; ++i) {
        if (i < messages) socket.send(zmq::buffer(bytes));
        if (i >= lead && !socket.recv(message)) fail("no message came");
      }
    };
    return median_seconds(runs, [&] {
      const std::jthread other([&] { exchange(server); });
      exchange(client);
    });
  }

  zmq::context_t server_context;
  zmq::context_t client_context;
  zmq::socket_t server{server_context, zmq::socket_type::dealer};
  zmq::socket_t client{client_context, zmq::socket_type::dealer};
};

Json time_network(const std::string& path) {
  const Cluster cluster = Cluster::local(3, Option{"plugin", library_folder() + "/libbench_plugin.so"});
  const Frame frame = load(cluster, path, Option{"chunk-size", cat(std::filesystem::file_size(path) / 3 + 1)});
  BareLine line;
  constexpr int messages = 1000;
  constexpr std::size_t size = std::size_t{128} << 10;
  return {{"task", median_seconds(1001, [&] { cluster.submit(EmptyTask{}, frame).get(); })},
          {"round_trip", line.seconds(5001, 1, 64)},
          {"bytes_per_second", messages * size / line.seconds(3, messages, size)}};
}

/// With the size of message that suits it best.
Json time_exchange(const std::string& /*path*/) {
  constexpr std::size_t each_way = std::size_t{48} << 20;
  BareLine line;
  double best = 0;
  for (const std::size_t size : {64 << 10, 128 << 10, 256 << 10})
    best = std::max(best, 2 * each_way / line.seconds_both_ways(1, static_cast<int>(each_way / size), size));
  return {{"bytes_per_second", best}};
}

}  // namespace
}  // namespace cleave::core

int main(int count, char** words) try {
  using namespace cleave::core;
  if (count == 4 && std::string_view(words[1]) == "faults") {
    std::cout << json_text(time_faults(words[2], std::stoull(words[3])));
    return 0;
  }
  if (count != 3) fail_usage("usage: native_bench task|targets|network|exchange CSV, or native_bench faults CSV BYTES");
  const std::map<std::string, Json (*)(const std::string&)> timings{
      {"task", time_task}, {"targets", time_targets}, {"network", time_network}, {"exchange", time_exchange}};
  std::cout << json_text(timings.at(words[1])(words[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
