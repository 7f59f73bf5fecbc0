#include "split/keys/map_chunks.h"

#include <iterator>

#include "frame/chunk.h"

namespace cleave::core {
namespace {

struct ChunkTask final : ErasedTask {
  void setup(Work& /*work*/) override {
    for (const KeyFrame& source : sources) std::ranges::copy(source.schema(), std::back_inserter(schema));
  }
  std::vector<Need> needs(std::size_t chunk) const override {
    std::vector<Need> all;
    for (const KeyFrame& source : sources) std::ranges::copy(source.needs(chunk), std::back_inserter(all));
    return all;
  }
  Partial map(Work& work, std::size_t chunk, Block inputs) const override {
    ChunkInput input{chunk, sources.front().frame.layout.starts[chunk], schema, std::move(inputs)};
    auto results = std::make_shared<std::vector<Block>>();
    if (set) {
      work.put(*set, chunk, function(input), sources.front().keep);
    } else {
      results->push_back(function(input));
    }
    return results;
  }
  void reduce(Partial& left, Partial right) const override {
    std::ranges::move(blocks(right), std::back_inserter(blocks(left)));
  }
  Message save(const Partial& partial) const override { return pack(blocks(partial)); }
  Partial load(const Message& message) const override {
    return std::make_shared<std::vector<Block>>(unpack<std::vector<Block>>(message));
  }
  static std::vector<Block>& blocks(const Partial& partial) { return *static_cast<std::vector<Block>*>(partial.get()); }
  void serialize(auto& archive) { archive(sources, set, arguments); }

  std::vector<KeyFrame> sources;
  /// Where the results are stored. Without it, they go to the driver.
  std::optional<SetId> set;
  Message arguments;
  ChunkFunction function;
  Schema schema;
};

Partial run_chunk_task(Job& job, const ChunkCall& call, const std::vector<KeyFrame>& sources,
                       std::optional<SetId> set) {
  for (const KeyFrame& source : sources) CLEAVE_ASSERT(source.frame.layout == sources.front().frame.layout);
  ChunkTask task;
  task.sources = sources;
  task.set = set;
  task.arguments = call.arguments;
  return job.map_reduce(call.name, pack(task), task, sources.front().frame.homes);
}

}  // namespace

std::unique_ptr<ErasedTask> make_chunk_task(const Message& fields, ChunkFunction (*bind)(const Message&)) {
  auto task = std::make_unique<ChunkTask>(unpack<ChunkTask>(fields));
  task->function = bind(task->arguments);
  return task;
}

KeyFrame ChunkCall::store(Job& job, const std::vector<KeyFrame>& sources, Schema schema) const {
  const SetId set = job.new_set();
  run_chunk_task(job, *this, sources, set);
  return KeyFrame::whole(sources.front().frame.beside(set, std::move(schema)), sources.front().keep);
}

std::vector<Block> ChunkCall::collect(Job& job, const std::vector<KeyFrame>& sources) const {
  const Partial results = run_chunk_task(job, *this, sources, std::nullopt);
  return results ? std::move(ChunkTask::blocks(results)) : std::vector<Block>();
}

std::vector<Block> fetch_chunks(Job& job, const KeyFrame& columns) {
  return map_chunks<"split.fetch_chunks">([](ChunkInput& chunk) { return std::move(chunk.columns); })
      .collect(job, {columns});
}

Array<std::uint32_t> fetch_numbers(Job& job, const KeyFrame& column) {
  Array<std::uint32_t> numbers;
  numbers.reserve(column.frame.layout.rows());
  for (const Block& chunk : fetch_chunks(job, column)) numbers.append(decode_ids(chunk.front()));
  return numbers;
}

KeyFrame column_of_numbers(Job& job, const KeyFrame& frame, Array<std::uint32_t> numbers, std::uint32_t largest) {
  const auto slice = [](ChunkInput& chunk, const Buffer& all, const Layout& layout, std::uint32_t most) {
    return Block{encode_ids(all.as<std::uint32_t>().subspan(chunk.first_row, layout.rows_in(chunk.number)), most)};
  };
  return map_chunks<"split.store_numbers">(slice, Buffer(std::move(numbers)), frame.frame.layout, largest)
      .store(job, {{frame.frame, {}, frame.keep}}, {{"", {Type::integer}}});
}

}  // namespace cleave::core
