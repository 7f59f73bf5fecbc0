#include "iterate/parameters/run_workers.h"

#include "frame/chunk.h"
#include "iterate/frames.h"
#include "iterate/parameters/server_shard.h"
#include "iterate/parameters/worker_shard.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "mrtask/user/user_code.h"

namespace cleave::core {
namespace {

struct Open {
  static constexpr std::string_view name = "parameters.open";
  UserTaskCall call;
  Addresses addresses;
  WorkersOptions options;
  FrameInfo records;
  Schema outputs;
  ItemStates<WorkerShard> workers;
  ItemStates<ServerShard> servers;

  /// The workers are the first items, and the servers the rest.
  Range rows_of_worker(std::size_t item) const {
    const auto start = [this](std::size_t worker) {
      return static_cast<std::uint64_t>(Wide{records.layout.rows()} * worker / options.shards);
    };
    return item < options.shards ? Range{start(item), start(item + 1)} : Range{};
  }

  Range chunks_of(Range rows) const {
    const auto chunk_of = [&starts = records.layout.starts](std::uint64_t row) -> std::uint64_t {
      return std::ranges::upper_bound(starts, row) - starts.begin() - 1;
    };
    return rows.size() == 0 ? Range{} : Range{chunk_of(rows.begin), chunk_of(rows.end - 1) + 1};
  }

  std::vector<Need> needs(std::size_t item) const {
    std::vector<Need> all;
    for (auto [chunk, end] = chunks_of(rows_of_worker(item)); chunk < end; ++chunk) all.push_back(records.need(chunk));
    return all;
  }

  void map(Work& work, std::size_t item, const Block& inputs) const {
    auto logic = make_code<ErasedLogic>(call, addresses.at(work.node()));
    if (item >= options.shards) {
      const std::size_t server = item - options.shards;
      servers.slot(work, server)
          .emplace(std::move(logic), options.ranges ? options.ranges->distinct(server) : 0, work.budget());
      return;
    }
    WorkerShard::Share share{records.schema, rows_of_worker(item), {}};
    std::size_t chunk = chunks_of(share.rows).begin;
    for (auto first = inputs.begin(); first != inputs.end(); first += std::ssize(records.schema)) {
      share.chunks.emplace_back(records.layout.starts[chunk++], Block(first, first + std::ssize(records.schema)));
    }
    workers.slot(work, item).emplace(std::move(logic), item, options, std::move(share), outputs);
  }
};

struct WorkersReport {
  std::uint64_t busy = 0;
  std::uint64_t records = 0;
  /// The epochs that all workers have finished. No worker starts the next one before that.
  std::uint64_t epochs = 0;
};

struct StepWorkers {
  static constexpr std::string_view name = "parameters.step";
  ItemStates<WorkerShard> workers;
  Exchange answers;
  SetId set = 0;
  std::uint64_t epoch = 0;

  std::vector<Need> needs(std::size_t worker) const { return answers.needs(worker); }
  WorkersReport map(Work& work, std::size_t number, const Block& inputs) const {
    WorkerShard& worker = workers.at(work, number);
    work.put(set, number, worker.step(inputs, epoch), Keep::in_memory);
    return {worker.is_done() ? 0U : 1U, worker.records_taken(), worker.epochs_done()};
  }
  static void reduce(WorkersReport& left, const WorkersReport& right) {
    left = {left.busy + right.busy, left.records + right.records, std::min(left.epochs, right.epochs)};
  }
};

struct Serve {
  static constexpr std::string_view name = "parameters.serve";
  ItemStates<ServerShard> servers;
  Exchange requests;
  SetId set = 0;

  std::vector<Need> needs(std::size_t server) const { return requests.needs(server); }
  void map(Work& work, std::size_t server, const Block& inputs) const {
    work.put(set, server, servers.at(work, server).serve(inputs), Keep::in_memory);
  }
};

/// Ends the workers or else the servers, and keeps their rows.
struct Collect {
  static constexpr std::string_view name = "parameters.collect";
  std::optional<ItemStates<WorkerShard>> workers;
  ItemStates<ServerShard> servers;
  Schema outputs;
  SetId set = 0;

  std::uint64_t map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const Block columns = workers ? workers->at(work, item).output() : servers.at(work, item).model(outputs);
    if (workers) workers->slot(work, item).reset();
    if (!workers) servers.slot(work, item).reset();
    work.put(set, item, columns, Keep::in_memory);
    return columns.empty() ? 0 : rows_of(columns.front());
  }
};

}  // namespace

WorkersResult run_workers(Job& job, const UserTaskCall& call, const FrameInfo& records, const WorkersOptions& options) {
  CLEAVE_ASSERT(options.shards > 0 && options.batch > 0 && options.pull_limit > 0);
  const auto logic = make_code<ErasedLogic>(call, job.member(job.self()).address);
  Schema output_schema;
  add_outputs(logic->outputs(), output_schema);
  Schema model_schema{{"key", {Type::integer}}};
  const Schema model_outputs = add_outputs(logic->model_columns(), model_schema);
  if (!call.repeatable) job.forbid_restart();

  const std::vector<NodeId> worker_homes = spread(options.shards, job.nodes());
  const std::vector<NodeId> server_homes =
      spread(options.ranges ? options.ranges->size() : options.shards, job.nodes());
  const ItemStates<WorkerShard> workers{job.new_sets(worker_homes.size())};
  const ItemStates<ServerShard> servers{job.new_sets(server_homes.size())};
  std::vector<NodeId> all_homes = worker_homes;
  all_homes.insert(all_homes.end(), server_homes.begin(), server_homes.end());
  job.stage("training");
  run(job, Open{call, addresses_of(job), options, records, output_schema, workers, servers}, all_homes);

  // Each round's blocks replace those of the last, which all have read by then.
  const Exchange requests{job.new_set(), worker_homes, request_sections};
  Exchange answers{job.new_set()};
  WorkersResult result;
  for (WorkersReport report{1}; report.busy > 0; ++result.rounds) {
    report = run(job, StepWorkers{workers, answers, requests.set, report.epochs}, worker_homes);
    run(job, Serve{servers, requests, answers.set}, server_homes);
    answers.senders = server_homes;
    job.report_rounds(report.records, records.layout.rows() * options.epochs);
  }

  job.stage("collecting");
  const Collect outputs{workers, servers, {}, job.new_set()};
  result.output = frame_of_items(outputs.set, output_schema, run(job, outputs, worker_homes), worker_homes);
  const Collect model{std::nullopt, servers, model_outputs, job.new_set()};
  result.model =
      sorted_by_first(job, frame_of_items(model.set, model_schema, run(job, model, server_homes), server_homes));
  return result;
}

}  // namespace cleave::core
