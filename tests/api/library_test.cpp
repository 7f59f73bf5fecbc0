#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/text.h"
#include "cleave/cleave.h"
#include "frame/arrow/c_data.h"
#include "io/file_system.h"
#include "ops/show/show.h"
#include "tests/support/frames.h"

namespace cleave::core {

namespace {

constexpr std::string_view table =
    "user,day,price,note\n3,2024-03-01,1.5,a\n3,2024-03-02,,b\n-9,2024-03-03,2.25,\n7,2024-03-04,8,d\n7,2024-03-05,-1,"
    "d\n20,2024-03-06,3,f\n";

}  // namespace

TEST_CASE("parts know their names, and the audit finds a shared group") {
  const Cluster cluster = Cluster::embedded();
  const Frame frame = frame_of_text(cluster, table);
  const auto by_user = partition(frame, Option{"by", "user"});
  CHECK(by_user[0].part() == "user=-9");
  CHECK(by_user[1].rows() == 2);
  CHECK(audit(split(frame, Ratios{"0.5"}, Grouped{{"user"}}), Grouped{{"user"}}).findings == 0);
  const auto by_time = split(frame, Ratios{"2:1"}, Timed{{"day"}});
  CHECK(by_time[1].part() == "test");
  const Audit report = audit(by_time, Grouped{{"user"}}, Timed{{"day"}});
  CHECK(report.findings == 1);
  CHECK(report.json.find(R"("values":{"user":7})") != std::string::npos);
}

TEST_CASE("a split and an audit of frames write reports") {
  const std::string path = std::filesystem::temp_directory_path() / cat("cleave-", unique_number(), ".md");
  const Frame frame = frame_of_text(Cluster::embedded(), table);
  const auto parts = split(frame, Ratios{"2:1"}, Timed{{"day"}}, Option{"report", path});
  CHECK(read_file(path).find("- ✓ no ranges of day overlap") != std::string::npos);
  CHECK(error_of([&] { audit(parts, Option{"report", path}); }).ends_with("add --force to replace it"));
  audit(parts, Grouped{{"user"}}, Option{"report", path}, Option{"force"});
  CHECK(read_file(path).find("- ✗ 1 key of user stands in more than one part") != std::string::npos);
  std::filesystem::remove(path);
}

TEST_CASE("a check of a kind that has no sentence is shown by its fields") {
  const Json check{{"kind", "odd_cells"}, {"count", 1200}, {"examples", {{{"cell", "a\n"}, {"parts", {"test"}}}}}};
  const Verdict verdict = verdict_on(check, Verdict::finding);
  CHECK(verdict.sentence == "odd cells: 1,200");
  CHECK(verdict.examples == std::vector<std::string>{"cell 'a\\n' in test"});
  CHECK(verdict_on({{"kind", "odd_cells"}}, Verdict::passed).sentence == "no odd cells");
  CHECK(unchecked_line({{"kind", "odd_cells"}, {"option", "odd"}}, Spelling::command_line) == "odd cells: --odd");
}

TEST_CASE("a split is extended and verified") {
  const Cluster cluster = Cluster::embedded();
  const ScratchFolder folder;
  split(frame_of_text(cluster, table.substr(0, table.find("7,2024"))), Ratios{"0.5"}, Grouped{{"user"}},
        Option{"output", folder.path + "/old"});
  const Frame grown = frame_of_text(cluster, table);
  const auto parts = split(grown, Option{"extend", folder.path + "/old"});
  CHECK(std::vector{parts[0].rows(), parts[1].rows()} == std::vector<std::uint64_t>{3, 3});
  split(grown, Option{"extend", folder.path + "/old"}, Option{"output", folder.path + "/new"});
  save(grown, folder.path + "/grown.csv");
  CHECK(verify(cluster, folder.path + "/new", {folder.path + "/grown.csv"}).findings == 0);
  CHECK(verify(cluster, folder.path + "/old", {folder.path + "/grown.csv"}).findings == 1);
}

TEST_CASE("a sample is drawn from the rows that meet a condition") {
  const Frame frame = frame_of_text(Cluster::embedded(), table);
  CHECK(sample(frame, "50%", Seed{1}).rows() == 3);
  CHECK(lines_of(sample(frame, "2", Option{"where", "user = 7"}, Option{"columns", "price"})) ==
        std::vector<std::string>{"price", "8", "-1"});
}

TEST_CASE("dedupe keeps the first of similar rows, and a split keeps them together") {
  const Frame frame = frame_of_text(Cluster::embedded(), "text\nA red door\nblue\na red door!\ngreen\n");
  const Option similar{"similar", "text"};
  const auto parts = dedupe(frame, similar);
  CHECK(lines_of(parts[0]) == std::vector<std::string>{"text", "A red door", "blue", "green"});
  CHECK(parts[1].part() == "removed");
  CHECK(audit(parts, similar).findings == 1);
  CHECK(audit(split(frame, Ratios{"0.5"}, similar), similar).findings == 0);
}

TEST_CASE("a method without columns is refused") {
  const Frame frame = frame_of_text(Cluster::embedded(), table);
  CHECK(error_of([&] { split(frame, Ratios{"0.5"}, Grouped{}); }) == "--group needs at least one column");
}

TEST_CASE("a column tells the unit of its timestamps") {
  const Frame frame = frame_of_text(Cluster::embedded(), "a,b\n2024-03-01 00:00:00.123456789,2024-03-01 00:00:00\n");
  CHECK(std::vector{frame.columns()[0].time_digits, frame.columns()[1].time_digits} == std::vector{9, 6});
}

TEST_CASE("key ranges give each key the part that partition gives it") {
  const Cluster cluster = Cluster::embedded();
  const Frame frame = frame_of_text(cluster, table);
  const KeyRanges users = from_bytes<KeyRanges>(to_bytes(key_ranges(frame, "user", 2)));
  CHECK(std::vector{users.rows(0), users.rows(1), users.distinct(0), users.distinct(1)} ==
        std::vector<std::uint64_t>{3, 3, 2, 2});
  CHECK(std::vector{users.range_of(INT64_MIN), users.range_of(6), users.range_of(7), users.range_of(UINT64_MAX)} ==
        std::vector<std::size_t>{0, 0, 1, 1});
  const KeyRanges prices = key_ranges(frame, "price", 2);
  CHECK(std::vector{prices.range_of(2.2), prices.range_of(2.25), prices.range_of(3), prices.range_of(NAN)} ==
        std::vector<std::size_t>{0, 1, 1, 0});
  const KeyRanges notes = key_ranges(frame, "note", 2);
  CHECK(std::vector{notes.range_of("c"), notes.range_of("d")} == std::vector<std::size_t>{0, 1});
  CHECK(error_of([&] { notes.range_of(1); }) == "the ranges have keys of type text, and cannot look up an integer");
}

TEST_CASE("a frame comes back whole through the Arrow C stream interface") {
  const Cluster cluster = Cluster::embedded();
  for (const std::string_view text : {table, table.substr(0, table.find('\n') + 1)}) {
    Released<ArrowArrayStream> stream;
    to_arrow(frame_of_text(cluster, text, Option{"chunk-size", "8"}), &stream);
    CHECK(join(lines_of(from_arrow(cluster, &stream)), "\n") + "\n" == text);
    CHECK((stream.release == nullptr));
  }
  CHECK(usage_of(cluster).memory_used == 0);
}

}  // namespace cleave::core
