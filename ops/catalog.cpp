// The commands that ask the coordinator about frames, jobs and nodes.

#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/cluster/node.h"
#include "mrtask/store/placement.h"
#include "ops/table/result_table.h"

namespace cleave::core {
namespace {

struct FramesRequest final : Request {
  void declare(OptionSet& /*options*/) override {}
  Json run(const Context& context) override {
    Json frames = Json::array();
    for (const FrameEntry& frame : list_frames(*context.node())) frames.push_back(frame_json(frame));
    return {{"frames", std::move(frames)}};
  }
};

struct RenameRequest final : Request {
  std::string frame;
  std::string name;

  void declare(OptionSet& options) override {
    options.operand("FRAME", frame);
    options.operand("NAME", name);
  }
  Json run(const Context& context) override {
    check_frame_name(name);
    rename_frame(*context.node(), frame, name);
    return {{"name", name}};
  }
};

struct DropRequest final : Request {
  std::vector<std::string> frames;

  void declare(OptionSet& options) override { options.operands("FRAME...", frames); }
  Json run(const Context& context) override {
    for (const std::string& name : frames) drop_frame(*context.node(), name);
    return {{"dropped", frames}};
  }
};

struct RebalanceRequest final : Request {
  std::vector<std::string> frames;

  void declare(OptionSet& options) override { options.operands("[FRAME...]", frames); }
  Json run(const Context& context) override {
    if (frames.empty()) {
      for (const FrameEntry& frame : list_frames(*context.node())) frames.push_back(frame.name);
    }
    for (const std::string& name : frames)
      relocate(context.node(), context.observer, FrameHandle::open(context.node(), name).entry().id, true);
    return {{"rebalanced", frames}};
  }
};

struct JobsRequest final : Request {
  void declare(OptionSet& /*options*/) override {}
  Json run(const Context& context) override {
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
};

struct CancelRequest final : Request {
  std::string number;

  void declare(OptionSet& options) override { options.operand("JOB", number); }
  Json run(const Context& context) override {
    const auto job = parse_count(number);
    if (!job) fail_usage("cancel takes the number of a job, as jobs shows it");
    context.node()->ask_coordinator(Method::cancel_job, pack(*job));
    return {{"cancelled", *job}};
  }
};

struct NodesRequest final : Request {
  void declare(OptionSet& /*options*/) override {}
  Json run(const Context& context) override {
    Json nodes = Json::array();
    const auto status = unpack<ClusterStatus>(context.node()->ask_coordinator(Method::list_nodes));
    for (const auto& [member, usage] : status.nodes) {
      nodes.push_back({{"address", member.address},
                       {"threads", member.threads},
                       {"memory_used", usage.memory_used},
                       {"memory_limit", usage.memory_limit},
                       {"spilled", usage.spilled},
                       {"chunks", usage.chunks}});
    }
    return {{"nodes", std::move(nodes)},
            {"copies", status.copies},
            {"frames_short_of_copies", status.frames_short_of_copies},
            {"frames_out_of_reach", status.frames_out_of_reach},
            {"timeout", status.timeout_seconds},
            {"epoch", status.epoch}};
  }
};

struct ClusterRequest final : Request {
  std::string action;

  void declare(OptionSet& options) override { options.operand("status|stop", action); }
  Json run(const Context& context) override {
    if (action != "status" && action != "stop") fail_usage("cluster takes status or stop, not ", quote(action));
    if (context.node()->coordinator() == context.node()->id())
      fail_usage("say which cluster, with ", option("cluster", "HOST:PORT"), " or ", option("rendezvous", "FILE"));
    if (action == "status") return NodesRequest().run(context);
    context.node()->ask_coordinator(Method::stop_cluster);
    return {{"stopped", true}};
  }
};

}  // namespace

std::unique_ptr<Request> frames_request() { return std::make_unique<FramesRequest>(); }
std::unique_ptr<Request> rename_request() { return std::make_unique<RenameRequest>(); }
std::unique_ptr<Request> drop_request() { return std::make_unique<DropRequest>(); }
std::unique_ptr<Request> rebalance_request() { return std::make_unique<RebalanceRequest>(); }
std::unique_ptr<Request> jobs_request() { return std::make_unique<JobsRequest>(); }
std::unique_ptr<Request> cancel_request() { return std::make_unique<CancelRequest>(); }
std::unique_ptr<Request> nodes_request() { return std::make_unique<NodesRequest>(); }
std::unique_ptr<Request> cluster_request() { return std::make_unique<ClusterRequest>(); }

}  // namespace cleave::core
