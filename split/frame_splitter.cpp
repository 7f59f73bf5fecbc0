#include "split/frame_splitter.h"

#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "frame/join.h"
#include "frame/row_marks.h"
#include "mrtask/runtime/task.h"
#include "split/shuffle.h"

namespace cleave::core {
namespace {

/// Cuts the columns of a batch into a slice for each part that has rows in it.
class Slicer {
 public:
  Slicer(RowStream::Batch& batch, std::span<const std::uint32_t> part_of_bucket, std::uint32_t parts)
      : batch_(batch), rows_(batch.buckets.size()), part_of_bucket_(part_of_bucket), parts_(parts) {
    constexpr std::size_t most_marked = 4;
    if (is_in_order_ && std::max<std::size_t>(parts, part_of_bucket.size()) <= most_marked) {
      mark_parts();
      return;
    }
    for (std::uint32_t i = 0; i < grouping().rows.size(); ++i)
      add_slice(grouping().present[i], grouping().rows[i].size());
  }

  /// They lack their chunk's number.
  const std::vector<Slice>& slices() const { return slices_; }

  std::span<const std::uint32_t> rows_of(std::size_t slice) { return grouping().rows[slice]; }

  Block cut(const Buffer& chunk) {
    if (slices_.front().rows == rows_ && is_in_order_) return {chunk};
    std::optional<Block> taken = marks_.empty() ? std::nullopt : RowMarks::take_each(chunk, marks_);
    return taken ? std::move(*taken) : take_each(chunk, grouping().rows);
  }

 private:
  void add_slice(std::uint32_t part, std::size_t rows) {
    slices_.push_back({0, static_cast<std::uint32_t>(slices_.size()), part, rows});
  }

  void mark_parts() {
    for (std::uint32_t part = 0; part < parts_; ++part) {
      RowMarks marks(rows_);
      for (std::uint32_t bucket = 0; bucket < part_of_bucket_.size(); ++bucket) {
        if (part_of_bucket_[bucket] == part) marks.mark(batch_.buckets, bucket);
      }
      if (marks.count() > 0) add_slice(part, marks_.emplace_back(std::move(marks)).count());
    }
  }

  const Grouping& grouping() {
    if (!grouping_)
      grouping_ = route(std::move(batch_.buckets), part_of_bucket_, parts_, std::exchange(batch_.order, {}));
    return *grouping_;
  }

  RowStream::Batch& batch_;
  std::size_t rows_;
  bool is_in_order_ = batch_.order.empty();
  std::span<const std::uint32_t> part_of_bucket_;
  std::uint32_t parts_;
  std::vector<Slice> slices_;
  /// Each slice's rows: as marks if the parts are few and the rows in order, and as numbers once a column needs them.
  std::vector<RowMarks> marks_;
  std::optional<Grouping> grouping_;
};

/// Leaves one block for each item: the columns of its first slice, then those of its second, and so on.
struct Cut {
  static constexpr std::string_view name = "split.cut";
  RowStream stream;
  std::vector<std::uint32_t> part_of_bucket;
  std::uint32_t parts = 0;
  std::uint32_t columns = 0;
  SetId set = 0;
  /// The set that is freed as it is read, so that the parts can take its memory.
  std::optional<SetId> used_up{};

  std::vector<Need> needs(std::size_t item) const {
    std::vector<Need> all = stream.needs(item);
    for (Need& need : all) need.is_last_use = need.set == used_up;
    return all;
  }
  std::vector<Slice> map(Work& work, std::size_t item, Block inputs) const {
    if (const auto bucket = stream.tags.empty() ? stream.sole_bucket(item) : std::nullopt) {
      if (part_of_bucket[*bucket] == Pass::nowhere) return {};
      work.put(set, item, std::move(inputs), Keep::in_memory);
      return {{item, 0, part_of_bucket[*bucket], stream.assignment.layout.rows_in(item)}};
    }
    // A segment's columns are joined one at a time, so that each is still in the cache when its rows are taken.
    const Block fragments = stream.segments ? std::exchange(inputs, {}) : Block();
    FragmentReader segment(fragments);
    RowStream::Batch batch =
        stream.segments ? open_segment(*stream.segments, segment) : stream.read(work, item, std::move(inputs));
    Slicer slicer(batch, part_of_bucket, parts);
    std::vector<Slice> slices = slicer.slices();
    for (Slice& slice : slices) slice.chunk = item;
    Block block(slices.size() * columns);
    const Bundling none;
    const Bundling& bundling = stream.segments ? stream.segments->bundling : none;
    for (std::size_t index = 0; !slices.empty() && (index < batch.rows.size() || !segment.at_end()); ++index) {
      const Buffer chunk = stream.segments ? segment.next_chunk() : batch.rows[index];
      Block taken = bundling.is_bundle(index) ? Block() : slicer.cut(chunk);
      for (std::size_t i = 0; i < slices.size(); ++i) {
        const std::span own = std::span(block).subspan(i * columns, columns);
        if (taken.empty()) bundling.unpack(index, chunk, slicer.rows_of(i), own);
        if (!taken.empty()) own[bundling.column_of_loose(index)] = std::move(taken[i]);
      }
    }
    work.put(set, item, std::move(block), Keep::in_memory);
    return slices;
  }
  static void reduce(std::vector<Slice>& left, const std::vector<Slice>& right) {
    left.insert(left.end(), right.begin(), right.end());
  }
};

struct NewChunk {
  SetId set = 0;
  std::uint64_t block = 0;
  std::vector<Need> slices;
};

struct Fill {
  static constexpr std::string_view name = "split.fill";
  std::vector<NewChunk> chunks;

  std::vector<Need> needs(std::size_t item) const { return chunks[item].slices; }
  void map(Work& work, std::size_t item, Block inputs) const {
    const NewChunk& chunk = chunks[item];
    const std::size_t columns = chunk.slices.front().count;
    for (std::size_t column = 0; column < columns && chunk.slices.size() > 1; ++column) {
      std::vector<ChunkView> slices;
      for (std::size_t i = column; i < inputs.size(); i += columns) slices.emplace_back(inputs[i]);
      inputs[column] = join_chunks(slices);
    }
    work.put(chunk.set, chunk.block, Block(inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(columns)),
             Keep::in_memory);
  }
};

/// A shuffle's fragments, or the numbers of the rows' keys if no later pass needs them.
std::optional<SetId> used_up_by(const RowStream& stream, bool is_last_pass) {
  if (stream.segments) return stream.segments->fragments.set;
  const Assignment& assignment = stream.assignment;
  if (is_last_pass && !assignment.renumbering.tables.empty()) return assignment.column->set;
  return std::nullopt;
}

void build_parts(Job& job, const RowStream& stream, const Pass& pass, bool is_last_pass,
                 std::vector<FrameInfo>& frames) {
  job.stage("splitting");
  const SetId cut_set = job.new_set();
  const auto columns = static_cast<std::uint32_t>(frames.front().schema.size());
  const auto slices = run(job,
                          Cut{stream, pass.part_of_bucket, static_cast<std::uint32_t>(frames.size()), columns, cut_set,
                              used_up_by(stream, is_last_pass)},
                          stream.homes());
  stream.close(job);

  const Layout& layout = stream.assignment.layout;
  const bool keeps_chunks = stream.assignment.is_in_order() && !stream.segments;
  const std::uint64_t fewest_rows = keeps_chunks || slices.empty() ? 0 : layout.rows() / layout.chunks() / 16;
  const PartLayouts layouts = lay_out_parts(slices, frames.size(), fewest_rows);
  Fill fill;
  std::vector<NodeId> placement;
  for (std::size_t part = 0; part < frames.size(); ++part) {
    for (const std::vector<Slice>& joined : layouts[part]) {
      NewChunk& chunk = fill.chunks.emplace_back(NewChunk{frames[part].set, frames[part].layout.chunks(), {}});
      std::uint64_t rows = 0;
      for (const Slice& slice : joined) {
        chunk.slices.push_back({stream.homes()[slice.chunk], cut_set, slice.chunk, slice.index * columns, columns});
        rows += slice.rows;
      }
      placement.push_back(chunk.slices[joined.size() / 2].node);
      frames[part].add_chunk(rows, chunk.block, placement.back());
    }
  }
  run(job, std::move(fill), placement);
  job.release(cut_set);
}

}  // namespace

PartLayouts lay_out_parts(std::span<const Slice> slices, std::size_t parts, std::uint64_t fewest_rows) {
  PartLayouts layouts(parts);
  std::vector<std::uint64_t> last_rows(parts, fewest_rows);
  for (const Slice& slice : slices) {
    if (last_rows[slice.part] >= fewest_rows) {
      layouts[slice.part].emplace_back();
      last_rows[slice.part] = 0;
    }
    layouts[slice.part].back().push_back(slice);
    last_rows[slice.part] += slice.rows;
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
    build_parts(job, RowStream::open(job, source, plan, pass), plan.passes[pass], pass + 1 == plan.passes.size(),
                frames);
  return frames;
}

}  // namespace cleave::core
