// The public C++ calls that start iterative jobs.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/access.h"
#include "api/graph.h"
#include "api/submission.h"
#include "api/verbs.h"
#include "cleave/iterate.h"
#include "iterate/graph/supersteps.h"
#include "iterate/parameters/run_workers.h"

namespace cleave::core {

std::shared_ptr<Submission> submit_program(const UserTaskCall& call, const Graph& graph,
                                           const std::vector<Option>& options) {
  const Arguments arguments =
      Verb{"start_supersteps", "", "", {"undirected", "shards", "Checkpoints"}, nullptr}.arguments(options);
  std::vector<FrameHandle> frames{Access::handle(graph.edges)};
  if (graph.vertices) frames.push_back(Access::handle(*graph.vertices));
  return submit_job(
      frames.front().node(), call.name, frames,
      [call, arguments, own = superstep_options(arguments), listed = graph.vertices.has_value()](Job& job) {
        SuperstepsResult result = run_supersteps(
            job, call, {job.frame(), listed ? std::optional(job.frame(1)) : std::nullopt, arguments.has("undirected")},
            own);
        return Submitted{std::make_shared<Iterated>(Iterated{result.supersteps, result.fields}),
                         job.commit({{"", std::move(result.vertices)}})};
      });
}

std::shared_ptr<Submission> submit_logic(const UserTaskCall& call, const cleave::Records& records,
                                         const std::vector<Option>& options) {
  const Arguments arguments =
      Verb{"start_workers", "", "", {"shards", "epochs", "Workers"}, nullptr}.arguments(options);
  arguments.depends("at-limit", "pull-limit");
  const std::string at_limit = arguments.text("at-limit").value_or("suspend");
  if (at_limit != "suspend" && at_limit != "queue")
    fail_usage("--at-limit takes suspend or queue, not ", quote(at_limit));
  if (records.ranges && (records.ranges->size() == 0 || records.ranges->size() > most_shards))
    fail_usage("the parameters take from 1 to ", with_commas(most_shards), " ranges");
  const WorkersOptions usual;
  const WorkersOptions own{arguments.count("shards", 1, most_shards).value_or(usual.shards),
                           arguments.count("epochs", 1, 1'000'000).value_or(usual.epochs),
                           arguments.count("batch", 1).value_or(usual.batch),
                           arguments.count("pull-limit", 1).value_or(usual.pull_limit),
                           at_limit == "suspend",
                           records.ranges};
  const FrameHandle& frame = Access::handle(records.frame);
  return submit_job(frame.node(), call.name, {frame}, [call, own](Job& job) {
    WorkersResult result = run_workers(job, call, job.frame(), own);
    return Submitted{std::make_shared<Iterated>(Iterated{result.rounds, {}}),
                     job.commit({{"", std::move(result.model)}, {"", std::move(result.output)}})};
  });
}

}  // namespace cleave::core
