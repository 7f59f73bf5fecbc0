#include <doctest/doctest.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <thread>

#include "base/text.h"
#include "mrtask/runtime/completer.h"
#include "tests/support/frames.h"
#include "tests/support/test_tasks.h"

namespace cleave::core {
namespace {

Cluster with_threads(int threads) { return Cluster::embedded(Option{"threads", std::to_string(threads)}); }

struct Counters {
  std::atomic<int> setups = 0;
  std::atomic<int> teardowns = 0;
  std::atomic<int> started = 0;
  std::atomic<int> ended = 0;
};
std::optional<Counters> counters;

struct Bracket {
  static std::string map(const Rows& rows) { return std::to_string(rows.first_row()); }
  static void reduce(std::string& left, const std::string& right) { left = cat("(", left, " ", right, ")"); }
};
CLEAVE_TASK(Bracket, "test.bracket");

struct Slow {
  std::uint64_t throws_at = UINT64_MAX;

  static void setup() { ++counters->setups; }
  static void teardown() { ++counters->teardowns; }
  static std::vector<Column> outputs() { return {{"half", Type::floating}, {"name", Type::text}}; }
  void map(const Rows& rows, NewColumns& columns) const {
    if (rows.first_row() >= throws_at) throw std::runtime_error("on purpose");
    ++counters->started;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    for (const std::int64_t row : rows.integers("row")) {
      columns.add_float(0, static_cast<double>(row) / 2);
      row % 2 == 0 ? columns.add_null(1) : columns.add_text(1, std::to_string(row));
    }
    ++counters->ended;
  }
  void serialize(auto& archive) { archive(throws_at); }
};
CLEAVE_TASK(Slow, "test.slow");

struct Spell {
  static std::string map(const Rows& rows) {
    std::string text;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      text += cat(static_cast<int>(rows.floats("half")[i] * 10), rows.nulls("name")[i] != 0 ? "-" : "+",
                  rows.texts("name")[i], " ");
    }
    return text;
  }
  static void reduce(std::string& left, const std::string& right) { left += right; }
};
CLEAVE_TASK(Spell, "test.spell");

const Frame* frame_for_nesting = nullptr;
struct Nested {
  static void map(const Rows& /*rows*/) { split(*frame_for_nesting, Ratios{"0.5"}); }
};
CLEAVE_TASK(Nested, "test.nested");

}  // namespace

TEST_CASE("the last arrival runs the completion, and a failure skips it and is reported once") {
  for (const bool failing : {false, true}) {
    std::string log;
    const auto root =
        Completer::root(2, [&](const std::exception_ptr& failure) { log += failure ? "failed" : "done"; });
    const auto child = Completer::child(root, 2, [&] { log += "child "; });
    child->arrive();
    root->arrive();
    for (int i = 0; i < 2 && failing; ++i) child->attempt([] { fail("no"); });
    CHECK(log.empty());
    child->arrive();
    CHECK(log == (failing ? "failed" : "child done"));
  }
}

TEST_CASE("the reduce tree depends only on the chunks") {
  std::set<std::uint64_t> sums;
  for (const int threads : {1, 2, 7}) {
    const Cluster cluster = with_threads(threads);
    CHECK(cluster.submit(Bracket{}, numbered_frame(cluster, even_layout(5, 1))).get() == "((0 1) (2 (3 4)))");
    CHECK(cluster.submit(Bracket{}, numbered_frame(cluster, {})).get().empty());
    sums.insert(cluster.submit(RootMean{}, numbered_frame(cluster, even_layout(100'000, 137))).get());
  }
  CHECK(sums.size() == 1);
}

TEST_CASE("a task makes output columns between one setup and one teardown") {
  counters.emplace();
  const Cluster cluster = with_threads(3);
  const Frame wider = cluster.submit(Slow{}, numbered_frame(cluster, even_layout(4, 3))).frame();
  CHECK(wider.columns().size() == 3);
  CHECK(cluster.submit(Spell{}, wider).get() == "0- 5+1 10- 15+3 ");
  CHECK(counters->setups == 1);
  CHECK(counters->teardowns == 1);
}

TEST_CASE("a failure or a cancel stops the rest, waits for what had started, and leaves nothing") {
  const Cluster cluster = with_threads(4);
  const Frame frame = numbered_frame(cluster, even_layout(5000, 1));
  const NodeUsage before = usage_of(cluster);
  for (const bool cancelled : {false, true}) {
    counters.emplace();
    auto future = cluster.submit(Slow{cancelled ? UINT64_MAX : 20}, frame);
    while (cancelled && future.progress() == 0) std::this_thread::yield();
    if (cancelled) future.cancel();
    CHECK(error_of([&] { future.get(); }) == (cancelled ? "interrupted" : "on purpose"));
    CHECK(counters->started.load() == counters->ended.load());
    CHECK(counters->started < 5000);
    CHECK(counters->teardowns == 1);
    CHECK(usage_of(cluster).chunks == before.chunks);
    CHECK(usage_of(cluster).memory_used == before.memory_used);
  }
}

TEST_CASE("a task that waits for a job gets an error, and not a deadlock") {
  const Cluster cluster = with_threads(1);
  const Frame frame = numbered_frame(cluster, even_layout(10, 5));
  frame_for_nesting = &frame;
  CHECK(error_of([&] { cluster.submit(Nested{}, frame).get(); }).starts_with("a task must not start or wait"));
}

TEST_CASE("a frame's memory goes with its last handle") {
  const Cluster cluster = with_threads(2);
  {
    const Frame frame = numbered_frame(cluster, even_layout(1000, 100));
    CHECK(usage_of(cluster).chunks == 10);
  }
  CHECK(usage_of(cluster).memory_used == 0);
}

TEST_CASE("a block goes once each of its sections has had its last use") {
  const ScratchFolder folder;
  const auto budget = std::make_shared<Budget>(1 << 20);
  BlockStore store(folder.path, budget);
  store.put(1, 0, Block(3, Buffer::copy_of(std::string_view("section"))));
  Block read;
  CHECK(store.read({.set = 1, .first = 0, .count = 3}, read));
  CHECK(store.read({.set = 1, .first = 1, .count = 2, .is_last_use = true}, read));
  CHECK(store.blocks() == 1);
  CHECK(store.read({.set = 1, .first = 0, .count = 1, .is_last_use = true}, read));
  CHECK(store.blocks() == 0);
  CHECK(read.back().view() == "section");
}

}  // namespace cleave::core
