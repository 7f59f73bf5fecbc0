// Adds a method with no other change to the source: --alternate N deals runs of N rows to the parts in turn.

#include <doctest/doctest.h>

#include "api/access.h"
#include "api/commands.h"
#include "frame/chunk.h"
#include "ops/show/show.h"
#include "split/keys/map_chunks.h"
#include "split/methods/split_method.h"
#include "tests/support/frames.h"

namespace cleave::core {
namespace {

class AlternateMethod final : public SplitMethod {
 public:
  std::string_view name() const override { return "alternate"; }
  void declare(OptionSet& options, SplitSpec& /*spec*/) override {
    options.count(name(), run_, "N", "runs in turn", 1);
  }
  std::vector<SummaryColumn> summary() const override { return {{"turn", "turn"}}; }

  Assigner assigner(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    const auto parts = static_cast<std::uint32_t>(spec.sizes.parts());
    const auto deal = [](ChunkInput& chunk, std::uint64_t run, std::uint32_t hands) {
      Array<std::uint32_t> buckets(rows_of(chunk.columns.front()));
      for (std::size_t row = 0; row < buckets.size(); ++row) buckets[row] = (chunk.first_row + row) / run % hands;
      return Block{encode_ids(buckets, hands)};
    };
    const KeyFrame buckets =
        map_chunks<"test.alternate">(deal, run_, parts).store(job, {{keys.frame, {0}}}, {{"", {Type::integer}}});
    std::vector<std::uint64_t> sizes(parts);
    for (std::uint64_t row = 0; row < keys.frame.layout.rows(); ++row) ++sizes[row / run_ % parts];
    BucketAssignment dealt{Assignment::stored(buckets.frame, sizes),
                           [](std::span<const std::uint32_t> own) { return Json{{"turn", own.front()}}; }};
    return {[dealt = std::move(dealt)](std::uint64_t /*seed*/) { return dealt; }, "there are too few runs"};
  }

 private:
  std::uint64_t run_ = 0;
};

const bool registered = split_methods().emplace_back([]() -> std::unique_ptr<SplitMethod> {
  return std::make_unique<AlternateMethod>();
}) != nullptr;

}  // namespace

TEST_CASE("a toy method splits a frame, also into pairs") {
  REQUIRE(registered);
  const Cluster cluster = Cluster::embedded();
  const Frame frame = numbered_frame(cluster, even_layout(7, 3));
  const auto parts = split(frame, Folds{2}, Option{"alternate", "2"});
  CHECK(rows_in(cluster, parts[0]) == std::vector<std::int64_t>{0, 1, 4, 5});
  CHECK(rows_in(cluster, parts[1]) == std::vector<std::int64_t>{2, 3, 6});
  const auto pairs = split(frame, Folds{3}, Option{"alternate", "1"}, Option{"pairs"});
  CHECK(pairs[2].part() == "fold-1/train");
  CHECK(rows_in(cluster, pairs[2]) == std::vector<std::int64_t>{0, 2, 3, 5, 6});
}

TEST_CASE("a toy method's option is checked, and its parts are reported and audited") {
  const Cluster cluster = Cluster::embedded();
  const Frame frame = numbered_frame(cluster, even_layout(7, 3), "t");
  CHECK(error_of([&] { split(frame, Folds{2}, Option{"alternate", "0"}); }).starts_with("--alternate takes a whole"));
  CHECK(error_of([&] {
          split(frame, Folds{2}, Option{"alternate", "1"}, Grouped{{"row"}});
        }).starts_with("--group and --alternate do not combine"));

  const ScratchFolder folder;
  Observer nobody;
  const Context context{[&] { return Access::node(cluster); }, nobody, true};
  const Json manifest = run_command(context, "split", {"t"},
                                    std::vector<Option>{{"folds", "2"}, {"alternate", "2"}, {"output", folder.path}});
  CHECK(manifest["method"] == "alternate");
  CHECK(manifest["options"]["alternate"] == "2");
  CHECK(manifest["parts"][1]["turn"] == 1);
  CHECK(parts_text(manifest, {}).find("turn") != std::string::npos);
  CHECK(run_command(context, "audit", {folder.path}, {})["findings"].empty());
}

}  // namespace cleave::core
