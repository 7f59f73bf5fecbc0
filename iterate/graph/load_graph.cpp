#include "iterate/graph/load_graph.h"

#include "base/hash.h"
#include "frame/chunk.h"
#include "frame/kernels.h"
#include "frame/value_order.h"
#include "mrtask/runtime/task.h"
#include "mrtask/user/chunk_rows.h"

namespace cleave::core {
namespace {

/// A frame whose rows are partitioned by shard. Each shard's rows are a set of their own, so that they can be freed as
/// soon as that shard is built.
struct Partitioned {
  /// The columns that are needed.
  FrameInfo frame{};
  std::uint32_t id_columns = 1;
  /// A row goes to the owner of each of its ids, and not only of the first.
  bool to_both = false;
  SetId first_set = 0;

  std::vector<Need> needs(std::size_t shard) const {
    std::vector<Need> all;
    for (std::size_t chunk = 0; chunk < frame.homes.size(); ++chunk)
      all.push_back({frame.homes[chunk], first_set + shard, chunk, 0, static_cast<std::uint32_t>(frame.schema.size())});
    return all;
  }
};

struct Partition {
  static constexpr std::string_view name = "graph.partition";
  Partitioned input;
  std::uint32_t shards = 0;
  bool text_ids = false;

  std::vector<Need> needs(std::size_t chunk) const { return {input.frame.need(chunk)}; }

  /// Returns the greatest integer id.
  std::int64_t map(Work& work, std::size_t chunk, Block columns) const {
    std::int64_t greatest = 0;
    std::vector<Array<std::uint32_t>> owners;
    for (std::size_t i = 0; i < input.id_columns; ++i) {
      if (text_ids) columns[i] = as_texts(input.frame.schema[i].type, columns[i]);
      const Values ids = decode(columns[i]);
      if (const auto* null = std::ranges::find(ids.nulls, 1); null != ids.nulls.end()) {
        fail("row ", with_commas(input.frame.layout.starts[chunk] + (null - ids.nulls.begin()) + 1),
             " has no vertex in column ", quote(input.frame.schema[i].name));
      }
      greatest = std::max(greatest, survey(ids.integers.data(), nullptr, ids.integers.size()).greatest);
      if (i == 0 || input.to_both) owners.push_back(owners_of(ids, shards));
    }

    std::vector<std::size_t> next(shards + 1);
    const auto for_each_owner = [&, first = owners.front().data(), second = owners.back().data()](auto visit) {
      for (std::uint32_t row = 0; row < owners.front().size(); ++row) {
        visit(row, first[row]);
        if (second[row] != first[row]) visit(row, second[row]);
      }
    };
    for_each_owner([&](std::uint32_t /*row*/, std::uint32_t owner) { ++next[owner + 1]; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    Array<std::uint32_t> rows(next.back());
    std::vector<Places> selections;
    for (std::size_t shard = 0; shard < shards; ++shard)
      selections.emplace_back(rows.data() + next[shard], next[shard + 1] - next[shard]);
    for_each_owner([&](std::uint32_t row, std::uint32_t owner) { rows[next[owner]++] = row; });

    CLEAVE_ASSERT(rows.size() >= owners.front().size() && next[shards - 1] == rows.size());
    std::vector<Block> blocks(shards);
    for (const Buffer& column : columns) {
      Block taken = take_each(column, selections);
      for (std::size_t shard = 0; shard < shards; ++shard) blocks[shard].push_back(std::move(taken[shard]));
    }
    for (std::size_t shard = 0; shard < shards; ++shard)
      work.put(input.first_set + shard, chunk, std::move(blocks[shard]), Keep::while_room);
    return greatest;
  }

  static void reduce(std::int64_t& left, std::int64_t right) { left = std::max(left, right); }
};

struct Build {
  static constexpr std::string_view name = "graph.build";
  Shards shards;
  Partitioned vertices;
  Partitioned edges;
  std::uint64_t dense_ids = 0;
  SetId batches = 0;
  bool fingerprint = false;

  std::vector<Need> needs(std::size_t shard) const {
    std::vector<Need> all = vertices.needs(shard);
    std::ranges::copy(edges.needs(shard), std::back_inserter(all));
    return all;
  }

  std::uint64_t map(Work& work, std::size_t number, Block inputs) const {
    Shard& shard = shards.make(work, number, dense_ids);
    Checksum checksum;
    auto next = inputs.begin();
    for (const Partitioned* input : {&vertices, &edges}) {
      if (!input->frame.homes.empty()) work.release(input->first_set + number);
      Schema schema = input->frame.schema;
      for (std::size_t i = 0; i < std::min<std::size_t>(input->id_columns, schema.size()) && shards.text_ids; ++i)
        schema[i].type = {};
      if (input == &edges) shard.expect_edges(rows_in(next, inputs.end()));
      for (std::size_t chunk = 0; chunk < input->frame.homes.size(); ++chunk, next += std::ssize(schema)) {
        work.throw_if_cancelled();
        const Block columns(std::make_move_iterator(next), std::make_move_iterator(next + std::ssize(schema)));
        if (rows_of(columns.front()) == 0) continue;
        if (fingerprint) add_rows(columns, checksum);
        const ChunkRows rows(schema, columns, 0);
        if (input == &edges) load_edges(shard, number, columns, rows);
        if (input == &vertices) shard.load_vertices(decode(columns.front()), rows);
      }
    }
    CLEAVE_ASSERT(next == inputs.end());
    heap_trim_holes();
    shard.finish_loading();
    work.put(batches, number, shard.send(), Keep::while_room);
    return checksum.value();
  }

  std::size_t rows_in(Block::iterator first, Block::iterator end) const {
    std::size_t rows = 0;
    for (; first != end; first += std::ssize(edges.frame.schema)) rows += rows_of(*first);
    return edges.to_both ? rows + rows / shards.homes.size() : rows;
  }

  static void add_rows(const Block& columns, Checksum& checksum) {
    std::vector<Values> values;
    for (const Buffer& column : columns) values.push_back(decode(column));
    checksum.add(view_of(row_keys(values).bytes));
  }

  void load_edges(Shard& shard, std::size_t number, const Block& columns, const Rows& rows) const {
    Values ends = decode(columns[0]);
    const auto count = static_cast<std::uint32_t>(ends.size());
    if (!edges.to_both) return shard.load_edges(ends, decode(columns[1]), rows, first_numbers(count));
    // `ends` gets the sources and then the targets. `from` lists the ends that this shard owns, a loop's only once.
    decode_onto(columns[1], ends);
    const Array<std::uint32_t> owners = owners_of(ends, shards.homes.size());
    Array<std::uint32_t> from(2 * count + 1);
    std::size_t kept = 0;
    for (std::uint32_t row = 0; row < count; ++row) {
      from[kept] = row;
      kept += owners[row] == number ? 1 : 0;
      from[kept] = count + row;
      const bool is_loop = shards.text_ids ? ends.texts[row] == ends.texts[count + row]
                                           : ends.integers[row] == ends.integers[count + row];
      kept += (owners[count + row] == number) & !is_loop ? 1 : 0;
    }
    from.resize(kept);
    const Values sources = ends.gather(from);
    for (std::uint32_t& end : from) end = end < count ? end + count : end - count;
    const Values targets = ends.gather(from);
    for (std::uint32_t& end : from) end = end < count ? end : end - count;
    shard.load_edges(sources, targets, rows, from);
  }

  static void reduce(std::uint64_t& left, std::uint64_t right) { left = mix(left) + right; }
};

Partitioned plan_partition(Job& job, FrameInfo frame, std::uint32_t id_columns, bool is_read, const Shards& shards) {
  if (!is_read) frame.schema.resize(id_columns);
  return {std::move(frame), id_columns, false, job.new_sets(shards.homes.size())};
}

bool holds_texts(const FrameInfo& frame, std::size_t column) {
  if (column >= frame.schema.size())
    fail("edges need two columns, source and target, but there is only one; check ", option("sep"));
  const auto& [name, type, descriptor] = frame.schema[column];
  if (type.kind == Type::opaque)
    fail("column ", quote(name), " holds lists, structs or maps, which cannot be vertices");
  return frame.layout.rows() > 0 && (type.kind != Type::integer || (type.is_unsigned && type.bits == 64));
}

}  // namespace

bool has_text_ids(const GraphFrames& graph) {
  return std::max(
      {holds_texts(graph.edges, 0), holds_texts(graph.edges, 1), graph.vertices && holds_texts(*graph.vertices, 0)});
}

std::uint64_t load_graph(Job& job, const GraphFrames& graph, const Shards& shards, const ErasedProgram::Parts& program,
                         SetId batches, bool fingerprint) {
  job.stage("dealing edges");
  const auto count = static_cast<std::uint32_t>(shards.homes.size());
  const Partitioned vertices =
      graph.vertices ? plan_partition(job, *graph.vertices, 1, program.reads_vertices, shards) : Partitioned{};
  Partitioned edges = plan_partition(job, graph.edges, 2, program.reads_edges, shards);
  edges.to_both = graph.undirected;
  std::int64_t greatest = 0;
  for (const Partitioned& input : {vertices, edges}) {
    greatest = std::max(greatest, run(job, Partition{input, count, shards.text_ids}, input.frame.homes));
    if (graph.consume) job.release(input.frame.set);
  }

  job.stage("building the graph");
  const bool is_dense = !shards.text_ids && std::cmp_less(greatest, 2 * edges.frame.layout.rows() / count);
  const std::uint64_t hash =
      run(job, Build{shards, vertices, edges, is_dense ? greatest + 1ULL : 0, batches, fingerprint}, shards.homes);
  for (const Partitioned& input : {vertices, edges}) {
    if (!input.frame.homes.empty()) job.release(input.first_set, count);
  }
  return hash;
}

}  // namespace cleave::core
