#include "ops/frames/held_tables.h"

#include <numeric>
#include <ranges>

#include "base/text.h"
#include "frame/chunk.h"
#include "iterate/frames.h"
#include "mrtask/runtime/task.h"
#include "mrtask/store/placement.h"
#include "ops/frames/arrow_stream.h"
#include "ops/table/output_options.h"

namespace cleave::core {

namespace {

struct NumberRows {
  static constexpr std::string_view name = "api.number_rows";

  FrameInfo keys;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const {
    return keys.schema.empty() ? std::vector<Need>{} : std::vector{keys.need(chunk)};
  }
  void map(Work& work, std::size_t chunk, Block columns) const {
    Values numbers{.integers = Array<std::int64_t>(keys.layout.rows_in(chunk))};
    std::iota(numbers.integers.begin(), numbers.integers.end(), keys.layout.starts[chunk]);
    columns.push_back(encode(numbers));
    work.put(set, chunk, std::move(columns), Keep::in_memory);
  }
};

}  // namespace

FrameHandle with_row_numbers(const Context& context, const std::optional<FrameHandle>& keys, std::uint64_t rows) {
  constexpr std::uint64_t chunk_rows = 1 << 17;
  std::vector<FrameHandle> made;
  run_job(context.node(), context.observer, "number rows", keys ? std::span(&*keys, 1) : std::span<const FrameHandle>(),
          [&](Job& job) {
            FrameInfo source = keys ? job.frame() : FrameInfo{};
            for (const NodeId home : spread(keys ? 0 : (rows + chunk_rows - 1) / chunk_rows, job.nodes()))
              source.add_chunk(std::min(chunk_rows, rows - source.layout.rows()), 0, home);
            FrameInfo numbered = source.beside(job.new_set(), source.schema);
            numbered.schema.push_back({std::string(row_number_column), {Type::integer}});
            run(job, NumberRows{source, numbered.set}, source.homes);
            made = job.commit({{"", std::move(numbered)}});
          });
  return made.front();
}

FrameHandle frame_of_stream(const Context& context, ArrowArrayStream* stream, const std::string& name, bool force,
                            const std::string& address) {
  if (stream == nullptr || stream->release == nullptr) fail_usage("the Arrow stream has been released");
  Released<ArrowArrayStream> own;
  std::swap(static_cast<ArrowArrayStream&>(own), *stream);
  if (!name.empty()) check_frame_name(name);
  std::vector<FrameHandle> made;
  run_job(context.node(), context.observer, "import " + name, {}, [&](Job& job) {
    const FrameInfo frame = import_stream(job, own);
    const auto member = std::ranges::find(job.members(), address, &Member::address);
    if (!address.empty() && member == job.members().end())
      throw Error(Failure::node_lost, cat("the cluster has no node ", address));
    made = job.commit({{name, address.empty() ? spread_evenly(job, frame) : moved_to(job, frame, member->id)}}, force);
  });
  return made.front();
}

FrameHandle concatenate(const Context& context, const std::vector<FrameHandle>& frames, const std::string& name) {
  std::vector<FrameHandle> made;
  run_job(context.node(), context.observer, "concatenate " + name, frames, [&](Job& job) {
    std::vector<FrameInfo> all;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      all.push_back(job.frame(i));
      if (!std::ranges::equal(all.front().schema, all.back().schema, {}, &Field::type, &Field::type))
        fail("the frames have different columns");
    }
    made = job.commit({{name, end_to_end(job, all)}}, true);
  });
  return made.front();
}

Array<std::int64_t> integers_of(const Context& context, const FrameHandle& frame) {
  Values all;
  run_job(context.node(), context.observer, "fetch", {&frame, 1}, [&](Job& job) {
    all.integers.reserve(frame.entry().rows);
    for (const Block& block : Gathered(job, {job.frame(), {0}}).blocks) decode_onto(block.front(), all);
  });
  return std::move(all.integers);
}

Array<std::int64_t> integers_between(const Context& context, const FrameHandle& frame, std::int64_t begin,
                                     std::int64_t end) {
  Array<std::int64_t> found;
  run_job(context.node(), context.observer, "fetch", {&frame, 1}, [&](Job& job) {
    const auto integers_in = [&](std::size_t chunk) {
      return decode(fetch_chunks(job, job.frame(), {chunk, chunk + 1}).front().front()).integers;
    };
    const auto chunks = std::views::iota(std::size_t{0}, job.frame().layout.chunks());
    found.clear();
    for (auto chunk =
             std::ranges::partition_point(chunks, [&](std::size_t each) { return integers_in(each).back() < begin; });
         chunk != chunks.end(); ++chunk) {
      const Array<std::int64_t> own = integers_in(*chunk);
      found.append({std::ranges::lower_bound(own, begin), std::ranges::lower_bound(own, end)});
      if (own.back() >= end - 1) break;
    }
  });
  return found;
}

}  // namespace cleave::core
