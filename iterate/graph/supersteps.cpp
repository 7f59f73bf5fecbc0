#include "iterate/graph/supersteps.h"

#include "base/hash.h"
#include "frame/chunk.h"
#include "io/file_system.h"
#include "iterate/access.h"
#include "iterate/graph/checkpoint.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

using Aggregates = decltype(StepState::aggregates);

struct StepReport {
  ShardCounts counts;
  Aggregates aggregates;
};

struct Step {
  static constexpr std::string_view name = "graph.step";
  /// `link` exchanges the targets' ids before the first superstep. `settle` applies the mutations of the last one.
  enum class Kind : std::uint8_t { link, compute, settle };

  Shards shards;
  Kind kind = Kind::compute;
  Progress progress;
  SetId incoming = 0;
  /// `incoming` comes from a checkpoint, and has a block for each receiver instead of each sender.
  bool restored = false;
  SetId outgoing = 0;

  std::vector<Need> needs(std::size_t shard) const {
    if (!restored) return shards.batches(incoming, shard);
    return {
        {shards.homes[shard], incoming, shard, 0, static_cast<std::uint32_t>(shards.homes.size() * Shard::sections)}};
  }

  StepReport map(Work& work, std::size_t number, Block batches) const {
    Shard& shard = shards.at(work, number);
    // If the master has stopped the job, undelivered messages are dropped, so that they create no vertices.
    for (std::size_t i = 0; i < batches.size() && kind == Kind::settle; i += Shard::sections)
      batches[i + Shard::message_slots] = batches[i + Shard::messages] = {};
    shard.program().set_fields(progress.fields);
    shard.receive(std::exchange(batches, {}), kind == Kind::link);
    Superstep step(progress.step);
    if (kind == Kind::compute) shard.compute(step);
    work.put(outgoing, number, shard.send(), Keep::while_room);
    StepReport report{shard.counts(), {}};
    IterateAccess::add_given(step, report.aggregates);
    return report;
  }

  static void reduce(StepReport& left, StepReport right) {
    for (const auto count : {&ShardCounts::vertices, &ShardCounts::edges, &ShardCounts::awake, &ShardCounts::sent})
      left.counts.*count += right.counts.*count;
    for (auto& [aggregator, parts] : right.aggregates)
      std::ranges::move(parts, std::back_inserter(left.aggregates[aggregator]));
  }
};

struct WriteVertices {
  static constexpr std::string_view name = "graph.write_vertices";
  Shards shards;
  Schema outputs;
  SetId set = 0;

  std::uint64_t map(Work& work, std::size_t shard, const Block& /*inputs*/) const {
    const Block columns = shards.at(work, shard).result(outputs);
    shards.slot(work, shard).reset();
    work.put(set, shard, columns, Keep::while_room);
    return rows_of(columns.front());
  }
};

class Driver {
 public:
  Driver(Job& job, const UserTaskCall& call, const GraphFrames& graph, const SuperstepOptions& options)
      : job_(job),
        options_(options),
        program_(make_code<ErasedProgram>(call, job.member(job.self()).address)),
        batches_(job.new_set()) {
    // More shards give more threads work, and combine fewer messages.
    const std::size_t count = options.shards > 0
                                  ? options.shards
                                  : std::clamp<std::uint64_t>(std::bit_ceil(graph.edges.layout.rows() >> 21), 4, 256);
    shards_ = {{job.new_sets(count)}, call, addresses_of(job), spread(count, job.nodes()), has_text_ids(graph)};
    progress_.fields = call.fields;
    const std::uint64_t rows_hash =
        load_graph(job, graph, shards_, program_->parts(), batches_, !options.checkpoint_folder.empty());
    if (!call.repeatable) job.forbid_restart();
    if (options.checkpoint_folder.empty()) return;
    const std::string identity = cat(call.name, " ", call.version, " ", count, graph.undirected ? " both " : " one ",
                                     rows_hash, " ", call.fields);
    checkpoints_ = {absolute_path(options.checkpoint_folder), hash_bytes(identity)};
  }

  SuperstepsResult run() {
    if (!resume()) step(Step::Kind::link);
    job_.stage("supersteps");
    for (bool more = true; more;) {
      const ShardCounts counts = step(Step::Kind::compute);
      more = !master_stops() && counts.awake + counts.sent > 0;
      ++progress_.step.number;
      const std::uint64_t quiet = counts.vertices - std::min(counts.vertices, counts.awake + counts.sent);
      const bool is_known = options_.expected_supersteps > 0;
      job_.report_rounds(is_known ? progress_.step.number : quiet,
                         is_known ? options_.expected_supersteps : counts.vertices);
      if (more && checkpoints_ && progress_.step.number % options_.checkpoint_every == 0)
        checkpoints_->save(job_, shards_, batches_, progress_);
    }
    step(Step::Kind::settle);
    job_.stage("collecting");
    Schema schema{{"vertex", {shards_.text_ids ? Type::text : Type::integer}}};
    const WriteVertices task{shards_, add_outputs(program_->outputs(), schema), job_.new_set()};
    const FrameInfo vertices = frame_of_items(task.set, schema, core::run(job_, task, shards_.homes), shards_.homes);
    return {sorted_by_first(job_, vertices), progress_.fields, progress_.step.number};
  }

 private:
  bool resume() {
    const SetId inboxes = job_.new_set();
    auto saved = checkpoints_ ? checkpoints_->restore(job_, shards_, inboxes) : std::nullopt;
    if (!saved) return false;
    job_.release(std::exchange(batches_, inboxes));
    progress_ = std::move(*saved);
    program_->set_fields(progress_.fields);
    job_.observer().note(cat("resuming from the checkpoint before superstep ", progress_.step.number));
    restored_ = true;
    return true;
  }

  ShardCounts step(Step::Kind kind) {
    CLEAVE_ASSERT(!restored_ || kind == Step::Kind::compute);
    const SetId outgoing = job_.new_set();
    StepReport report = core::run(
        job_, Step{shards_, kind, progress_, batches_, std::exchange(restored_, false), outgoing}, shards_.homes);
    job_.release(std::exchange(batches_, outgoing));
    progress_.step = {progress_.step.number, report.counts.vertices, report.counts.edges, std::move(report.aggregates)};
    return report.counts;
  }

  bool master_stops() {
    Master master(progress_.step);
    program_->master(master);
    IterateAccess::add_given(master, progress_.step.aggregates);
    progress_.fields = program_->fields();
    return IterateAccess::is_stopped(master);
  }

  Job& job_;
  const SuperstepOptions& options_;
  std::unique_ptr<ErasedProgram> program_;
  Shards shards_;
  Progress progress_;
  SetId batches_;
  bool restored_ = false;
  std::optional<Checkpoints> checkpoints_;
};

}  // namespace

SuperstepsResult run_supersteps(Job& job, const UserTaskCall& call, const GraphFrames& graph,
                                const SuperstepOptions& options) {
  return Driver(job, call, graph, options).run();
}

}  // namespace cleave::core
