// The public C++ calls that start iterative jobs.

#include "api/access.h"
#include "api/commands.h"
#include "api/spelled_errors.h"
#include "api/submission.h"
#include "cleave/iterate.h"
#include "iterate/parameters/run_workers.h"
#include "ops/iterate/iterate_options.h"

namespace cleave::core {
namespace {

void declare_workers(OptionSet& options, WorkersOptions& workers) {
  declare_shards(options, workers.shards);
  declare_epochs(options, workers.epochs);
  options.count("batch", workers.batch, "N", "the records that a worker takes in a round", 1);
  options.count("pull-limit", workers.pull_limit, "N", "the most pulls that a worker has on their way", 1);
  options.add(Takes::text, "at-limit", "WHAT", "suspend the worker, or queue its pulls",
              [&workers](const std::string& what) {
                if (what != "suspend" && what != "queue")
                  fail_usage(option("at-limit"), " takes suspend or queue, not ", quote(what));
                workers.suspends = what == "suspend";
              });
  options.needs({"at-limit"}, "pull-limit");
}

}  // namespace

std::shared_ptr<Submission> submit_program(const UserTaskCall& call, const Graph& graph,
                                           const std::vector<Option>& options) {
  SuperstepOptions own;
  bool undirected = false;
  const auto declare = [&](OptionSet& declared) { declare_supersteps(declared, own, undirected); };
  with_spelled_errors([&] { fill("start_supersteps", declare, options); });
  std::vector<FrameHandle> frames{Access::handle(graph.edges)};
  if (graph.vertices) frames.push_back(Access::handle(*graph.vertices));
  return submit_job(
      frames.front().node(), call.name, frames, [call, own, undirected, listed = graph.vertices.has_value()](Job& job) {
        SuperstepsResult result = run_supersteps(
            job, call, {job.frame(), listed ? std::optional(job.frame(1)) : std::nullopt, undirected}, own);
        return Submitted{std::make_shared<Iterated>(Iterated{result.supersteps, result.fields}),
                         job.commit({{"", std::move(result.vertices)}})};
      });
}

std::shared_ptr<Submission> submit_logic(const UserTaskCall& call, const cleave::Records& records,
                                         const std::vector<Option>& options) {
  WorkersOptions own{.suspends = true, .ranges = records.ranges};
  const auto declare = [&](OptionSet& declared) { declare_workers(declared, own); };
  with_spelled_errors([&] { fill("start_workers", declare, options); });
  if (records.ranges && (records.ranges->size() == 0 || records.ranges->size() > most_shards))
    fail_usage("the parameters take from 1 to ", with_commas(most_shards), " ranges");
  const FrameHandle& frame = Access::handle(records.frame);
  return submit_job(frame.node(), call.name, {frame}, [call, own](Job& job) {
    WorkersResult result = run_workers(job, call, job.frame(), own);
    return Submitted{std::make_shared<Iterated>(Iterated{result.rounds, {}}),
                     job.commit({{"", std::move(result.model)}, {"", std::move(result.output)}})};
  });
}

}  // namespace cleave::core
