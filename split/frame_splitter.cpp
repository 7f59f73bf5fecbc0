#include "split/frame_splitter.h"

#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/join.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

/// Leaves one block for each item: the columns of its first cutting, then those of its second, and so on.
struct Cut {
  static constexpr std::string_view name = "split.cut";
  Feed feed;
  std::vector<std::uint32_t> part_of_cell;
  std::uint32_t parts = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t item) const { return feed.needs(item); }
  std::vector<Cutting> map(Work& work, std::size_t item, Block inputs) const {
    if (const auto cell = feed.tags.empty() ? feed.sole_cell(item) : std::nullopt) {
      if (part_of_cell[*cell] == Pass::nowhere) return {};
      work.put(set, item, std::move(inputs), Keep::in_memory);
      return {{item, 0, part_of_cell[*cell], feed.assignment.layout.rows_in(item)}};
    }
    Feed::Batch batch = feed.read(work, item, std::move(inputs));
    const std::size_t rows = batch.cells.size();
    Grouping grouping = route(std::move(batch.cells), part_of_cell, parts);
    grouping.look_up(batch.order);
    std::vector<Cutting> cuttings;
    for (std::uint32_t i = 0; i < grouping.rows.size(); ++i)
      cuttings.push_back({item, i, grouping.present[i], grouping.rows[i].size()});
    const std::size_t columns = batch.rows.size();
    Block block(cuttings.size() * columns);
    for (std::size_t column = 0; column < columns && !cuttings.empty(); ++column) {
      Block taken = cuttings.front().rows == rows && batch.order.empty() ? Block{batch.rows[column]}
                                                                         : take_each(batch.rows[column], grouping.rows);
      for (std::size_t i = 0; i < taken.size(); ++i) block[i * columns + column] = std::move(taken[i]);
    }
    work.put(set, item, std::move(block), Keep::in_memory);
    return cuttings;
  }
  static void reduce(std::vector<Cutting>& left, const std::vector<Cutting>& right) {
    left.insert(left.end(), right.begin(), right.end());
  }
  void serialize(auto& archive) { archive(feed, part_of_cell, parts, set); }
};

struct NewChunk {
  SetId set = 0;
  std::uint64_t block = 0;
  std::vector<Need> cuttings;

  void serialize(auto& archive) { archive(set, block, cuttings); }
};

struct Fill {
  static constexpr std::string_view name = "split.fill";
  std::vector<NewChunk> chunks;

  std::vector<Need> needs(std::size_t item) const { return chunks[item].cuttings; }
  void map(Work& work, std::size_t item, Block inputs) const {
    const NewChunk& chunk = chunks[item];
    const std::size_t columns = chunk.cuttings.front().count;
    for (std::size_t column = 0; column < columns && chunk.cuttings.size() > 1; ++column) {
      std::vector<ChunkView> cuttings;
      for (std::size_t i = column; i < inputs.size(); i += columns) cuttings.emplace_back(inputs[i]);
      inputs[column] = join_chunks(cuttings);
    }
    work.put(chunk.set, chunk.block, Block(inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(columns)),
             Keep::in_memory);
  }
  void serialize(auto& archive) { archive(chunks); }
};

void build_parts(Job& job, const Feed& feed, const Pass& pass, std::vector<FrameInfo>& frames) {
  job.stage("splitting");
  const SetId cut_set = job.new_set();
  const auto cuttings =
      run(job, Cut{feed, pass.part_of_cell, static_cast<std::uint32_t>(frames.size()), cut_set}, feed.homes());
  feed.close(job);

  const Layout& layout = feed.assignment.layout;
  const bool keeps_chunks = feed.assignment.is_in_order() && !feed.buckets;
  const std::uint64_t fewest_rows = keeps_chunks || cuttings.empty() ? 0 : layout.rows() / layout.chunks() / 16;
  const auto columns = static_cast<std::uint32_t>(frames.front().schema.size());
  const PartLayouts layouts = lay_out_parts(cuttings, frames.size(), fewest_rows);
  Fill fill;
  std::vector<NodeId> placement;
  for (std::size_t part = 0; part < frames.size(); ++part) {
    for (const std::vector<Cutting>& joined : layouts[part]) {
      NewChunk& chunk = fill.chunks.emplace_back(NewChunk{frames[part].set, frames[part].layout.chunks(), {}});
      std::uint64_t rows = 0;
      for (const Cutting& cutting : joined) {
        chunk.cuttings.push_back(
            {feed.homes()[cutting.chunk], cut_set, cutting.chunk, cutting.index * columns, columns});
        rows += cutting.rows;
      }
      placement.push_back(chunk.cuttings[joined.size() / 2].node);
      frames[part].add_chunk(rows, chunk.block, placement.back());
    }
  }
  run(job, std::move(fill), placement);
  job.release(cut_set);
}

}  // namespace

PartLayouts lay_out_parts(std::span<const Cutting> cuttings, std::size_t parts, std::uint64_t fewest_rows) {
  PartLayouts layouts(parts);
  std::vector<std::uint64_t> last_rows(parts, fewest_rows);
  for (const Cutting& cutting : cuttings) {
    if (last_rows[cutting.part] >= fewest_rows) {
      layouts[cutting.part].emplace_back();
      last_rows[cutting.part] = 0;
    }
    layouts[cutting.part].back().push_back(cutting);
    last_rows[cutting.part] += cutting.rows;
  }
  return layouts;
}

std::vector<FrameInfo> split_frame(Job& job, const RowSource& source, const Plan& plan) {
  FrameInfo blank{.format_notes = source.frame.format_notes};
  for (const std::uint32_t column : source.columns) blank.schema.push_back(source.frame.schema[column]);
  if (plan.tag) blank.schema.push_back({*plan.tag, {}});
  std::vector<FrameInfo> frames(plan.parts.size(), blank);
  if (frames.empty()) return frames;
  for (FrameInfo& frame : frames) frame.set = job.new_set();
  for (std::size_t pass = 0; pass < plan.passes.size(); ++pass)
    build_parts(job, Feed::open(job, source, plan, pass), plan.passes[pass], frames);
  return frames;
}

}  // namespace cleave::core
