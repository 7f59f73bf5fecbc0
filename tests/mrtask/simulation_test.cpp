// A seed chooses a cluster, its network, and up to three incidents that strike in the middle of a client's work.
//
//   CLEAVE_SEEDS=1000-100000 unit_tests --test-case='any seed*'    runs those seeds
//   CLEAVE_SEEDS=1234 unit_tests --test-case='any seed*'           replays one, and prints what the nodes log

#include <doctest/doctest.h>

#include <cstdlib>

#include "api/access.h"
#include "base/serialize.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/store/placement.h"
#include "tests/support/frames.h"
#include "tests/support/simulated_cluster.h"
#include "tests/support/simulated_disk.h"

namespace cleave::core {
namespace {

using namespace std::chrono_literals;
using RowNumbers = std::vector<std::int64_t>;
using Host = SimulatedCluster::Host;

constexpr auto timeout = SimulatedCluster::timeout;

Frame load_rows(const Cluster& cluster, const std::string& name) {
  return numbered_frame(cluster, even_layout(60, 15), name);
}

std::vector<Frame> split_rows(const Frame& frame) { return split(frame, Ratios{"0.7"}, Shuffle{}); }

RowNumbers fetch_rows(const Frame& frame) {
  const FrameHandle& handle = Access::handle(frame);
  Observer nobody;
  Values rows;
  run_job(handle.node(), nobody, "fetch", {&handle, 1}, [&](Job& job) {
    for (const Block& block : fetch_chunks(job, job.frame(), {0, job.frame().layout.chunks()}))
      decode_onto(block.front(), rows);
  });
  return {rows.integers.begin(), rows.integers.end()};
}

/// The rows of the frame, and then those of its parts.
const std::vector<RowNumbers>& right_rows() {
  static const auto rows = [] {
    const Cluster cluster = Cluster::embedded();
    const Frame frame = load_rows(cluster, "");
    std::vector<RowNumbers> all{fetch_rows(frame)};
    for (const Frame& part : split_rows(frame)) all.push_back(fetch_rows(part));
    return all;
  }();
  return rows;
}

ClusterStatus status_of(const Host& client) {
  return unpack<ClusterStatus>(client.node->ask_coordinator(Method::list_nodes));
}

class Story {
 public:
  Story(std::uint64_t seed, bool is_verbose)
      : random_(seed),
        options_{.seed = seed,
                 .workers = 1 + random_.next_below(3),
                 .copies = one_in(2) ? 2U : 1U,
                 .has_state = !one_in(5),
                 .spills = one_in(8),
                 .is_verbose = is_verbose},
        world_(options_),
        has_names_(!one_in(3)) {
    world_.say("cluster",
               cat(options_.workers, " workers, ", options_.copies, " copies", options_.has_state ? ", a state" : ""));
    if (!one_in(3)) world_.simulator.network = {random_.next_below(8), random_.next_below(20), up_to(200ms)};
    plan_incident();
  }

  /// Adds a word for each thing that happened to `seen`, and returns the hash of the history.
  std::uint64_t play(std::map<std::string, int>& seen) {
    const std::string error = error_of([this] { work(); });
    world_.say("client", error.empty() ? "done" : error);
    CAPTURE(error);
    CHECK((error.empty() || names_its_cause(error)));
    if (must_succeed()) CHECK((error.empty() || error.ends_with("which it may have made or not")));
    CHECK(world_.eventually(120s, [this] { return struck_.empty() && timed_incidents_ == 0; }));
    is_calm_ = true;
    if (options_.has_state || coordinator_deaths_ == 0) check_aftermath();
    for (const std::string& incident : incidents_) ++seen[cat(incident, error.empty() ? ", done" : ", failed")];
    return world_.simulator.history();
  }

 private:
  bool one_in(std::uint64_t count) { return random_.next_below(count) == 0; }
  Simulator::Duration up_to(Simulator::Duration most) { return Simulator::Duration(random_.next_below(most.count())); }

  void work() {
    frames_.push_back(load_rows(world_.cluster(), has_names_ ? "t" : ""));
    for (const Frame& part : split_rows(frames_.front())) frames_.push_back(part);
    const RowNumbers rows = fetch_rows(frames_.at(1));
    CHECK(rows == right_rows()[1]);
    frames_.pop_back();
    if (has_names_) drop_frame(*world_.client.node, "t.test");
    has_dropped_ = true;
  }

  /// A later incident strikes in the midst of the work too, or of the recovery from the last.
  void plan_incident() {
    if (incidents_.empty() || one_in(2))
      return world_.simulator.after_steps(random_.next_below(200), [this] { strike(); });
    ++timed_incidents_;
    world_.simulator.after(up_to(2 * timeout), [this] {
      strike();
      --timed_incidents_;
    });
  }

  void strike() {
    if (is_calm_) return;
    choose_incident();
    if (incidents_.size() < 3 && one_in(2)) plan_incident();
  }

  void choose_incident() {
    const Host worker = world_.workers[random_.next_below(world_.workers.size())];
    const Host coordinator = world_.coordinators.back();
    switch (random_.next_below(10)) {
      case 0: return pause("client paused", world_.client, up_to(3 * timeout));
      case 1: return pause("worker paused", worker, up_to(timeout / 2));
      case 2: return pause("coordinator paused", coordinator, up_to(timeout / 2));
      case 3: return pause("worker given up", worker, timeout - 500ms + up_to(timeout));
      case 4: return pause("coordinator given up", coordinator, timeout - 500ms + up_to(2s));
      case 5: return kill_worker(worker);
      case 6: return replace_frozen(coordinator);
      default: return kill_coordinator(coordinator);
    }
  }

  /// False if the process is in no state to be struck.
  bool begin(const std::string& incident, const Host& host) {
    if (!host.process->is_running() || !struck_.insert(host.process).second) return false;
    world_.say(host.process->address(), "*** " + incident);
    incidents_.push_back(incident);
    return true;
  }

  void resume_after(Simulator::Duration time, const Host& host) {
    world_.simulator.after(time, [this, process = host.process] {
      world_.say(process->address(), "*** resumes");
      process->resume();
      struck_.erase(process);
    });
  }

  void pause(const std::string& incident, const Host& host, Simulator::Duration time) {
    if (!begin(incident, host)) return;
    host.process->pause();
    resume_after(time, host);
  }

  void kill_worker(const Host& host) {
    if (!begin("worker killed", host)) return;
    host.process->kill(one_in(2));
    struck_.erase(host.process);
    ++worker_deaths_;
  }

  void kill_coordinator(const Host& host) {
    const bool cuts_power = one_in(2);
    if (!begin(cuts_power ? "coordinator's power cut" : "coordinator killed", host)) return;
    ++coordinator_deaths_;
    // The power goes in the middle of the next save, if one comes soon.
    if (cuts_power) SimulatedDisk::get().fail_after(random_.next_below(6), SimulatedDisk::Fault::power_cut);
    world_.simulator.after(cuts_power ? up_to(5ms) : 0ms, [this, cuts_power, process = host.process] {
      process->kill(cuts_power);
      if (cuts_power) SimulatedDisk::get().reboot(random_.next());
      // At another address, a successor first waits to see that a silent coordinator does not answer.
      const std::string address = one_in(2) ? process->address() : world_.new_address();
      world_.simulator.after(up_to(2s), [this, address, process] {
        if (options_.has_state) world_.start_coordinator(address);
        struck_.erase(process);
      });
    });
  }

  void replace_frozen(const Host& host) {
    if (!options_.has_state || !begin("coordinator replaced", host)) return;
    ++coordinator_deaths_;
    host.process->pause();
    world_.start_coordinator(world_.new_address());
    // It wakes just after its successor has claimed the state, or long after.
    resume_after(Messenger::patience + 100ms + up_to(one_in(2) ? 100ms : 5000ms), host);
  }

  std::size_t count(const std::string& incident) const { return std::ranges::count(incidents_, incident); }

  /// Whether every chunk has outlived the nodes that died.
  bool keeps_all_chunks() const {
    const std::size_t deaths = worker_deaths_ + coordinator_deaths_;
    if (deaths == 0) return true;
    const bool has_spares = worker_deaths_ == 0 ? options_.has_state : options_.copies == 2;
    return deaths == 1 && has_spares && count("worker given up") + count("coordinator given up") == 0;
  }

  /// Frames without names wait only so long for their client.
  bool may_have_expired() const { return !has_names_ && incidents_.size() > 1 && count("client paused") > 0; }

  bool names_its_cause(const std::string& error) const {
    const auto mentions = [&](std::string_view text) { return error.find(text) != std::string::npos; };
    return mentions("127.0.0.1:") || mentions("is out of reach") ||
           ((may_have_expired() || !keeps_all_chunks()) && mentions("no longer exists"));
  }

  bool must_succeed() const {
    // Waits add up to the timeout when they follow each other.
    if (incidents_.size() > 1)
      return std::ranges::all_of(incidents_, [](const auto& each) { return each == "client paused"; });
    return keeps_all_chunks() && (options_.copies == 2 || count("worker given up") == 0);
  }

  void check_aftermath() {
    const Host& client = world_.client;
    const auto serves = [](const Host& host) { return host.process->is_running(); };
    CHECK(world_.eventually(30s, [&] { return std::ranges::count_if(world_.coordinators, serves) == 1; }));
    const std::size_t alive = 1 + std::ranges::count_if(world_.workers, serves);
    const auto has_healed = [&] {
      ClusterStatus status;
      const bool answers = error_of([&] { status = status_of(client); }).empty();
      return answers && status.nodes.size() == alive && status.frames_short_of_copies == 0;
    };
    const bool is_healed = world_.eventually(40s, has_healed);
    // A client finds a successor at a new address only through a worker.
    if (!is_healed && alive == 1 && coordinator_deaths_ > 0) return;
    CHECK(is_healed);
    if (!is_healed) return;
    check_frames();

    frames_.clear();
    std::vector<std::string> names = status_of(client).frames_out_of_reach;
    for (const FrameEntry& frame : list_frames(*client.node)) names.push_back(frame.name);
    CHECK((!has_dropped_ || std::ranges::count(names, "t.test") == 0));
    for (const std::string& name : names) drop_frame(*client.node, name);
    CHECK(world_.eventually(30s, [&] { return usage_of(world_.cluster()).chunks == 0; }));
  }

  void check_frames() {
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      const std::string error = error_of([&] {
        const Frame frame = has_names_ ? world_.cluster().frame(frames_[i].name()) : frames_[i];
        const RowNumbers rows = fetch_rows(frame);
        CHECK(rows == right_rows()[i]);
      });
      if (keeps_all_chunks() && !may_have_expired()) CHECK(error == "");
    }
  }

  Random random_;
  SimulatedCluster::Options options_;
  SimulatedCluster world_;
  bool has_names_;
  /// Those whose commits were confirmed.
  std::vector<Frame> frames_;
  bool has_dropped_ = false;
  std::vector<std::string> incidents_;
  /// The processes whose incidents are not over.
  std::set<const Simulator::Process*> struck_;
  std::size_t timed_incidents_ = 0;
  bool is_calm_ = false;
  std::size_t worker_deaths_ = 0;
  std::size_t coordinator_deaths_ = 0;
};

}  // namespace

TEST_CASE("any seed gives the right rows or a clear error, keeps what was committed, and leaks nothing") {
  const char* chosen = secure_getenv("CLEAVE_SEEDS");
  const std::vector<std::string> range = split_at(chosen != nullptr ? chosen : "0-499", '-');
  std::map<std::string, int> seen;
  for (std::uint64_t seed = std::stoull(range.front()); seed <= std::stoull(range.back()); ++seed) {
    CAPTURE(seed);
    Story(seed, range.size() == 1).play(seen);
  }
  if (chosen != nullptr) {
    for (const auto& [outcome, times] : seen) std::printf("%7d  %s\n", times, outcome.c_str());
    return;
  }
  for (const char* incident :
       {"client paused", "worker paused", "coordinator paused", "worker given up", "coordinator given up",
        "worker killed", "coordinator killed", "coordinator's power cut", "coordinator replaced"}) {
    CHECK(seen[cat(incident, ", done")] >= 10);
  }
  CHECK(seen["worker killed, failed"] >= 5);
}

TEST_CASE("a seed replays exactly") {
  std::map<std::string, int> seen;
  std::set<std::uint64_t> histories;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const std::uint64_t first = Story(seed, false).play(seen);
    CHECK(Story(seed, false).play(seen) == first);
    histories.insert(first);
  }
  CHECK(histories.size() == 40);
}

TEST_CASE("of two members that cannot reach each other, one stays out until they can, and jobs work") {
  SimulatedCluster world({.copies = 2});
  world.simulator.network.severed = {world.workers[0].process->address(), world.workers[1].process->address()};
  CHECK(fetch_rows(split_rows(load_rows(world.cluster(), "")).front()) == right_rows()[1]);
  const auto is_whole = [&] { return status_of(world.client).nodes.size() == 3; };
  CHECK_FALSE(world.eventually(30s, is_whole));
  world.simulator.network.severed.clear();
  CHECK(world.eventually(30s, is_whole));
}

}  // namespace cleave::core
