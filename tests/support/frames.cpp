#include "tests/support/frames.h"

#include <fcntl.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <numeric>

#include "api/access.h"
#include "base/hash.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "mrtask/cluster/node.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {

struct MakeNumbers {
  static constexpr std::string_view name = "test.make_numbers";
  FrameInfo frame;

  void map(Work& work, std::size_t chunk, const Block& /*inputs*/) const {
    Values values;
    values.resize(frame.layout.rows_in(chunk));
    std::iota(values.integers.begin(), values.integers.end(), frame.layout.starts[chunk]);
    work.put(frame.set, chunk, {encode(values)}, Keep::in_memory);
  }
  void serialize(auto& archive) { archive(frame); }
};

struct CollectRows {
  static constexpr bool repeatable = true;

  static std::vector<std::int64_t> map(const Rows& rows) {
    return {rows.integers("row").begin(), rows.integers("row").end()};
  }
  static void reduce(std::vector<std::int64_t>& left, const std::vector<std::int64_t>& right) {
    left.insert(left.end(), right.begin(), right.end());
  }
};
CLEAVE_TASK(CollectRows, "test.collect_rows");

void on_every_target(const std::function<void()>& body) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

Values random_values(Random& random, Storage storage, std::size_t rows, Block& owner) {
  const std::uint64_t mask = UINT64_MAX >> std::array{63, 60, 56, 50, 33, 20, 0}[random.next_below(7)];
  const std::uint64_t base = random.next_below(2) == 0 ? 0 : random.next() >> random.next_below(64);
  const std::uint64_t unit = powers_of_ten[random.next_below(4) * 3];
  const std::uint64_t null_percent = std::array{0, 0, 5, 97, 100}[random.next_below(5)];
  const std::uint64_t zero_percent = std::array{0, 0, 97, 100}[random.next_below(4)];
  const bool exotic = random.next_below(4) == 0;
  Values values{storage};
  values.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t number = random.next_below(100) < zero_percent ? 0 : (random.next() & mask) - base;
    const auto signed_number = static_cast<std::int64_t>(number);
    if (storage == Storage::integers) {
      values.integers[row] =
          exotic && row % 3 == 0 ? (row % 2 == 0 ? INT64_MIN : INT64_MAX) : static_cast<std::int64_t>(number * unit);
    } else if (storage == Storage::floats) {
      values.floats[row] = exotic ? std::bit_cast<double>(number << (row % 2 * 63))
                                  : static_cast<double>(signed_number) / static_cast<double>(unit);
    } else {
      owner.push_back(
          Buffer::copy_of(std::string(number % (exotic ? 200 : 3), 'x') + (number == 0 ? "" : std::to_string(number))));
      values.texts[row] = owner.back().view();
    }
    if (random.next_below(100) < null_percent) values.set_null(row);
  }
  return values;
}

std::vector<std::optional<std::string>> spell(const Values& values) {
  std::vector<std::optional<std::string>> spelled(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    spelled[row] = values.storage == Storage::bytes ? std::string(values.texts[row])
                   : values.storage == Storage::floats
                       ? std::to_string(std::bit_cast<std::uint64_t>(values.floats[row]))
                       : std::to_string(values.integers[row]);
  }
  return spelled;
}

Frame numbered_frame(const Cluster& cluster, const Layout& layout, const std::string& name) {
  Observer nobody;
  std::vector<FrameHandle> made;
  run_job(Access::node(cluster), nobody, "numbers", {}, [&](Job& job) {
    FrameInfo frame{job.new_set(), {{"row", {Type::integer}}}};
    for (const NodeId home : spread(layout.chunks(), job.nodes())) {
      frame.add_chunk(layout.rows_in(frame.homes.size()), frame.homes.size(), home);
    }
    run(job, MakeNumbers{frame}, frame.homes);
    made = job.commit({{name, frame}});
  });
  return Access::frame(made.front());
}

ScratchFolder::ScratchFolder()
    : path(std::filesystem::temp_directory_path() / ("cleave-test-" + hex_text(unique_number()))) {
  std::filesystem::create_directory(path);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Frame frame_of_text(const Cluster& cluster, std::string_view text, const Option& option) {
  const ScratchFolder folder;
  File(folder.path + "/t.csv", O_WRONLY | O_CREAT, "t.csv").write(text);
  return cleave::load(cluster, folder.path + "/t.csv", option);
}

std::vector<std::string> lines_of(const Frame& frame) {
  const ScratchFolder folder;
  cleave::save(frame, folder.path + "/t.csv");
  std::vector<std::string> lines = split_at(File(folder.path + "/t.csv", O_RDONLY, "t.csv").read_all(), '\n');
  lines.pop_back();
  return lines;
}

Layout even_layout(std::uint64_t rows, std::uint64_t chunk_rows) {
  Layout layout;
  while (layout.rows() < rows) layout.add_chunk(std::min(chunk_rows, rows - layout.rows()));
  return layout;
}

Layout layout_of(const Frame& frame) {
  Observer nobody;
  Layout layout;
  const FrameHandle& handle = Access::handle(frame);
  run_job(handle.node(), nobody, "layout", {&handle, 1}, [&](Job& job) { layout = job.frame().layout; });
  return layout;
}

std::vector<std::int64_t> rows_in(const Cluster& cluster, const Frame& frame) {
  return cluster.submit(CollectRows{}, frame).get();
}

NodeUsage usage_of(const Cluster& cluster) {
  NodeUsage total;
  const auto status = unpack<ClusterStatus>(Access::node(cluster)->ask_coordinator(Method::list_nodes));
  for (const NodeStatus& node : status.nodes) {
    total.memory_used += node.usage.memory_used;
    total.chunks += node.usage.chunks;
  }
  return total;
}

std::string error_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return core::spelled(error.what());
  }
  return {};
}

}  // namespace cleave::core
