#include "api/catalog_verbs.h"

#include <nlohmann/json.hpp>

#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/cluster/node.h"
#include "mrtask/store/frame_handle.h"
#include "mrtask/store/placement.h"

namespace cleave::core {

void check_frame_name(const std::string& name) {
  if (name.empty() || name[0] == '-' || printable(name) != name) {
    fail_usage(quote(name), " cannot name a frame: a name is printable, and does not start with a dash");
  }
}

Json frame_json(const FrameEntry& frame) {
  return {{"name", frame.name}, {"rows", frame.rows}, {"columns", frame.schema.size()}, {"chunks", frame.chunks}};
}

Json frames_verb(const Context& context, const Arguments& /*arguments*/) {
  Json frames = Json::array();
  for (const FrameEntry& frame : list_frames(*context.node())) frames.push_back(frame_json(frame));
  return {{"frames", std::move(frames)}};
}

Json rename_verb(const Context& context, const Arguments& arguments) {
  check_frame_name(arguments.operands[1]);
  rename_frame(*context.node(), arguments.operands[0], arguments.operands[1]);
  return {{"name", arguments.operands[1]}};
}

Json drop_verb(const Context& context, const Arguments& arguments) {
  for (const std::string& name : arguments.operands) drop_frame(*context.node(), name);
  return {{"dropped", arguments.operands}};
}

Json jobs_verb(const Context& context, const Arguments& /*arguments*/) {
  Json jobs = Json::array();
  for (const JobStatus& job : unpack<std::vector<JobStatus>>(context.node()->ask_coordinator(Method::list_jobs))) {
    jobs.push_back({{"id", job.job},
                    {"description", job.description},
                    {"stage", job.stage},
                    {"done", job.done},
                    {"total", job.total}});
  }
  return {{"jobs", std::move(jobs)}};
}

Json cancel_verb(const Context& context, const Arguments& arguments) {
  const auto job = parse_count(arguments.operands[0]);
  if (!job) fail_usage("cancel takes the number of a job, as jobs shows it");
  context.node()->ask_coordinator(Method::cancel_job, pack(*job));
  return {{"cancelled", *job}};
}

Json nodes_verb(const Context& context, const Arguments& /*arguments*/) {
  Json nodes = Json::array();
  const auto status = unpack<ClusterStatus>(context.node()->ask_coordinator(Method::list_nodes));
  for (const auto& [member, usage] : status.nodes) {
    nodes.push_back({{"address", member.address},
                     {"threads", member.threads},
                     {"memory_used", usage.memory_used},
                     {"memory_limit", usage.memory_limit},
                     {"chunks", usage.chunks}});
  }
  return {{"nodes", std::move(nodes)},
          {"copies", status.copies},
          {"frames_short_of_copies", status.frames_short_of_copies},
          {"epoch", status.epoch}};
}

Json rebalance_verb(const Context& context, const Arguments& arguments) {
  std::vector<std::string> names = arguments.operands;
  if (names.empty()) {
    for (const FrameEntry& frame : list_frames(*context.node())) names.push_back(frame.name);
  }
  for (const std::string& name : names) {
    relocate(context.node(), context.observer, FrameHandle::open(context.node(), name).entry().id, true);
  }
  return {{"rebalanced", names}};
}

Json cluster_verb(const Context& context, const Arguments& arguments) {
  const std::string& action = arguments.operands[0];
  if (action != "status" && action != "stop") fail_usage("cluster takes status or stop, not ", quote(action));
  if (context.node()->coordinator() == context.node()->id())
    fail_usage("say which cluster, with --cluster HOST:PORT or --rendezvous FILE");
  if (action == "status") return nodes_verb(context, arguments);
  context.node()->ask_coordinator(Method::stop_cluster);
  return {{"stopped", true}};
}

}  // namespace cleave::core
