#include <doctest/doctest.h>

#include <filesystem>
#include <numeric>

#include "api/access.h"
#include "base/hash.h"
#include "tests/support/frames.h"

namespace cleave::core {

TEST_CASE("a cut on a chunk boundary makes no empty chunk, and shares all memory") {
  const Cluster cluster = Cluster::embedded();
  const Frame frame = numbered_frame(cluster, even_layout(400, 100));
  const std::uint64_t before = usage_of(cluster).memory_used;
  const auto parts = split(frame, Ratios{"0.5"}, InOrder{});
  CHECK(layout_of(parts[0]).starts == std::vector<std::uint64_t>{0, 100, 200});
  CHECK(layout_of(parts[1]).starts == std::vector<std::uint64_t>{0, 100, 200});
  CHECK(rows_in(cluster, parts[1]).front() == 200);
  CHECK(usage_of(cluster).memory_used == before);
}

TEST_CASE("an empty part is refused, or else is a frame without chunks") {
  const Cluster cluster = Cluster::embedded();
  const Frame frame = numbered_frame(cluster, even_layout(5, 2));
  CHECK(error_of([&] { split(frame, Ratios{"0.1"}, InOrder{}); }).starts_with("part 'train' would be empty"));
  const auto parts = split(frame, Ratios{"0.1"}, InOrder{}, Option{"allow-empty"});
  CHECK(layout_of(parts[0]).chunks() == 0);
  CHECK(parts[0].columns().size() == 1);
  CHECK(rows_in(cluster, parts[1]).size() == 5);
}

TEST_CASE("a part named like its source is refused, and the source survives") {
  const Cluster cluster = Cluster::embedded();
  numbered_frame(cluster, even_layout(10, 3), "t.train");
  const auto error =
      error_of([&] { split(cluster.frame("t.train"), Ratios{"0.5"}, Option{"as", "t"}, Option{"force"}); });
  CHECK(error.starts_with("a part cannot be named like its source"));
  CHECK(list_frames(*Access::node(cluster)).size() == 1);
  CHECK(rows_in(cluster, cluster.frame("t.train")).size() == 10);
}

TEST_CASE("when a worker throws, the caller gets the error, no part appears, and nothing stays pinned") {
  // The source takes 200 kB, so halfway through the parts the workers need the temporary folder, which is gone.
  const auto gone = std::filesystem::temp_directory_path() / hex_text(unique_number());
  std::filesystem::create_directory(gone);
  const Cluster cluster =
      Cluster::embedded(Option{"memory", "300KB"}, Option{"threads", "4"}, Option{"temp-dir", gone});
  std::filesystem::remove(gone);
  numbered_frame(cluster, even_layout(100'000, 1000), "t");
  const NodeUsage before = usage_of(cluster);
  CHECK(error_of([&] { split(cluster.frame("t"), Ratios{"0.5"}); }).find("--temp-dir") != std::string::npos);
  CHECK(list_frames(*Access::node(cluster)).size() == 1);
  CHECK(usage_of(cluster).memory_used == before.memory_used);
  drop_frame(*Access::node(cluster), "t");
  CHECK(usage_of(cluster).memory_used == 0);
  CHECK(usage_of(cluster).chunks == 0);
}

TEST_CASE("the rows depend on neither threads, chunks nor vector target, and the layout only on the chunks") {
  std::set<std::vector<std::vector<std::int64_t>>> answers;
  on_every_target([&] {
    for (const std::uint64_t chunk_rows : {1, 97, 5000}) {
      std::set<std::vector<std::uint64_t>> layouts;
      for (const char* threads : {"1", "2", "7"}) {
        const Cluster cluster = Cluster::embedded(Option{"threads", threads});
        const Frame frame = numbered_frame(cluster, even_layout(1500, chunk_rows));
        std::vector<std::vector<std::int64_t>> rows;
        std::vector<std::uint64_t> starts;
        for (const auto& parts : {split(frame, Folds{40}, Seed{3}), split(frame, Ratios{"0.7,0.2"}, Shuffle{})}) {
          for (const Frame& part : parts) {
            rows.push_back(rows_in(cluster, part));
            std::ranges::copy(layout_of(part).starts, std::back_inserter(starts));
          }
        }
        answers.insert(rows);
        layouts.insert(starts);
      }
      CHECK(layouts.size() == 1);
    }
  });
  CHECK(answers.size() == 1);
}

}  // namespace cleave::core
