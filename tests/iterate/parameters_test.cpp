#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/text.h"
#include "cleave/cleave.h"
#include "tests/support/frames.h"

namespace cleave::core {

namespace {

using Lines = std::vector<std::string>;

/// Keeps all pushes in their order, and answers with their count.
struct Journal {
  using Parameter = std::string;
  using Pushed = std::int64_t;

  static std::string start(std::int64_t key) { return cat("k", key); }
  static void apply(std::string& journal, std::int64_t entry) {
    if (entry < 0) throw std::domain_error("a negative entry");
    journal += cat(" ", entry);
  }
  static std::int64_t answer(const std::string& journal) { return std::ranges::count(journal, ' '); }
};

using JournalWorker = cleave::Worker<Journal>;

struct Rounds {
  Journal server{};
  std::deque<std::int64_t> rows{};

  void on_record(const Record& record, JournalWorker& worker) {
    rows.push_back(record.integer("row"));
    worker.push(rows.back() % 2, rows.back());
    worker.pull(rows.back() % 2);
  }
  void on_answer(std::int64_t /*key*/, std::int64_t count, JournalWorker& worker) {
    worker.output(rows.front(), count);
    rows.pop_front();
  }
  static std::vector<Column> outputs() { return {{"row", Type::integer}, {"seen", Type::integer}}; }
  static void serialize(auto& /*archive*/) {}
};
CLEAVE_WORKER_LOGIC(Rounds, "test.rounds");

/// Each record pulls in all three ways, and so do open() and close().
struct Chains {
  Journal server{};
  std::int64_t culprit = -1;
  std::int64_t made = 0;
  std::int64_t answered = 0;
  std::int64_t most_waiting = 0;

  void open(auto& worker) {
    ++made;
    worker.pull(-1);
    static_cast<void>(dropped(worker));
  }
  /// It must not go on when its answer comes.
  Routine dropped(JournalWorker& worker) {
    co_await worker.pull_future(-1);
    ++answered;
  }
  Routine on_record(const Record& record, JournalWorker& worker) {
    most_waiting = std::max(most_waiting, made - answered);
    made += 4;
    worker.pull(1);
    worker.pull_future(2).then([this](std::int64_t /*count*/) { ++answered; });
    for (const std::int64_t key : {3, 4}) {
      co_await worker.pull_future(key);
      ++answered;
    }
    if (record.integer("row") == culprit) throw std::runtime_error("a bad row");
    worker.push(record.integer("row"), culprit < -1 ? culprit : 1);
  }
  void on_answer(std::int64_t /*key*/, std::int64_t /*count*/, JournalWorker& /*worker*/) { ++answered; }
  Routine close(JournalWorker& worker) const {
    const Answer<std::int64_t> last = worker.pull_future(-1);
    const bool was_ready = last.ready();
    co_await last;
    worker.push(-1, static_cast<std::int64_t>(worker.number()));
    worker.output(made == answered && !was_ready && last.ready(), most_waiting);
  }
  static std::vector<Column> outputs() { return {{"whole", Type::boolean}, {"waiting", Type::integer}}; }
  void serialize(auto& archive) { archive(culprit); }
};
CLEAVE_WORKER_LOGIC(Chains, "test.chains");

}  // namespace

TEST_CASE("a pull sees earlier rounds alone, and pushes are applied in the order of the workers") {
  for (const char* threads : {"1", "7"}) {
    const Cluster cluster = Cluster::embedded(Option{"threads", threads});
    const Frame frame = numbered_frame(cluster, even_layout(8, threads[0] == '1' ? 3 : 8));
    for (const auto& ranges : {std::optional<KeyRanges>(), std::optional(key_ranges(frame, "row", 5))}) {
      const auto result = start_workers(Rounds{}, {frame, ranges}, Option{"shards", "2"}, Option{"batch", "2"}).get();
      CHECK(lines_of(result.model) == Lines{"key,value", "0,k0 0 4 2 6", "1,k1 1 5 3 7"});
      CHECK(lines_of(result.output) == Lines{"row,seen", "0,0", "1,0", "2,2", "3,2", "4,0", "5,0", "6,2", "7,2"});
    }
  }
}

TEST_CASE("under any limit each pull is answered, each push applied, and each worker opened and closed") {
  const Cluster cluster = Cluster::embedded();
  for (const std::uint64_t rows : {0, 2, 90}) {
    for (const int limit : {1, 2, 5, 1000}) {
      for (const std::string at_limit : {"queue", "suspend"}) {
        const auto result =
            start_workers(Chains{}, {numbered_frame(cluster, even_layout(rows, 7))}, Option{"shards", "3"},
                          Option{"pull-limit", cat(limit)}, Option{"at-limit", at_limit}, Option{"epochs", "2"})
                .get();
        const Lines model = lines_of(result.model);
        CHECK(std::ranges::count_if(model, [](const std::string& line) { return line.ends_with(" 1 1"); }) == rows);
        CHECK(model[1].size() == std::string("-1,k-1 0 1 2").size());
        const Lines output = lines_of(result.output);
        REQUIRE(output.size() == 4);
        for (const std::string& line : std::span(output).subspan(1)) {
          CHECK(line.starts_with("true,"));
          // A suspended record may have two pulls still to make.
          if (rows == 90 && limit <= 5) CHECK((std::stoi(line.substr(5)) <= 4 * limit) == (at_limit == "suspend"));
        }
      }
    }
  }
}

TEST_CASE("a limit of 0 is refused, and an exception names its record or key") {
  const Cluster cluster = Cluster::embedded();
  const cleave::Records records{numbered_frame(cluster, even_layout(20, 7))};
  const std::uint64_t before = usage_of(cluster).memory_used;
  CHECK(error_of([&] {
          start_workers(Chains{}, records, Option{"pull-limit", "0"});
        }).starts_with("--pull-limit takes a whole number from 1"));
  CHECK(error_of([&] { start_workers(Chains{.culprit = 13}, records).get(); }) == "record 13: a bad row");
  CHECK(error_of([&] { start_workers(Chains{.culprit = -2}, records, Option{"shards", "1"}).get(); }) ==
        "the server, at key 0: a negative entry");
  CHECK(usage_of(cluster).memory_used == before);
}

}  // namespace cleave::core
