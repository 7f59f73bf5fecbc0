#include "mrtask/cluster/coordinator.h"

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {

Coordinator::Coordinator(Messenger& messenger, Member self, unsigned copies,
                         std::function<void(const std::string&)> log)
    : messenger_(messenger),
      copies_(copies),
      log_(std::move(log)),
      members_{std::move(self)},
      catalog_([this](const FrameInfo& frame) {
        for (const NodeId holder : frame.holders()) call(messenger_, holder, Method::drop_set, pack(frame.set));
      }) {}

void Coordinator::serve(NodeId caller, Method method, const Message& request, const Reply& reply) {
  const Lock lock(mutex_);
  if (method == Method::commit) return commit(caller, unpack<Commit>(request), reply);
  if (method == Method::list_nodes) return list_nodes(reply);
  if (method == Method::stop_cluster) return stop_cluster(reply);
  reply({answer(caller, method, request)});
}

Message Coordinator::answer(NodeId caller, Method method, const Message& request) {
  switch (method) {
    case Method::begin_job: return pack(begin_job(caller, unpack<JobRequest>(request)));
    case Method::report_job: {
      auto status = unpack<JobStatus>(request);
      if (const auto job = jobs_.find(status.job); job != jobs_.end()) job->second.status = std::move(status);
      return {};
    }
    case Method::end_job: jobs_.erase(unpack<JobId>(request)); return {};
    case Method::cancel_job: {
      const auto id = unpack<JobId>(request);
      if (!jobs_.contains(id)) fail("no job ", id, " is running");
      call(messenger_, jobs_.at(id).driver, Method::abort,
           pack(Abort{id, Failure::cancelled, "the job was cancelled"}));
      return {};
    }
    case Method::list_jobs: {
      std::vector<JobStatus> statuses;
      for (const auto& [id, job] : jobs_) statuses.push_back(job.status);
      return pack(statuses);
    }
    case Method::open_frame: return pack(catalog_.open(unpack<std::string>(request), caller));
    case Method::close_frame: catalog_.close(unpack<FrameId>(request), caller); return {};
    case Method::rename_frame: {
      const auto [name, new_name] = unpack<std::pair<std::string, std::string>>(request);
      catalog_.rename(name, new_name);
      return {};
    }
    case Method::list_frames: return pack(catalog_.named());
    case Method::cache: {
      auto [frame, statistics] = unpack<std::pair<FrameId, Message>>(request);
      catalog_.cache(frame, std::move(statistics));
      return {};
    }
    case Method::join: {
      const auto member = unpack<Member>(request);
      Reader::require(member.id == caller && member.threads > 0 && !is_member(caller));
      members_.push_back(member);
      messenger_.introduce(caller, member.address);
      log_(cat("node ", member.address, " has joined (epoch ", ++epoch_, ")"));
      return {};
    }
    case Method::report_silence: {
      // Two members that cannot reach each other would fail every job, so one of them must go.
      const auto reporter = std::ranges::find(members_, caller, &Member::id);
      const auto node = unpack<NodeId>(request);
      if (reporter != members_.end() && is_member(node))
        messenger_.give_up(node, cat(Messenger::silent, " node ", reporter->address));
      return {};
    }
    case Method::relocations: return pack(relocations_for(caller));
    default: fail("a message is malformed");
  }
}

JobStart Coordinator::begin_job(NodeId driver, const JobRequest& request) {
  JobStart start{++last_job_, members_, wanted_copies(), {}};
  RunningJob job{driver, {start.job, request.description}, {}, {}};
  for (const Member& member : members_) {
    if (!member.leaving) job.nodes.insert(member.id);
  }
  for (const FrameId frame : request.frames) {
    job.pins.push_back(catalog_.pin(frame));
    start.frames.push_back(*job.pins.back());
    job.nodes.merge(start.frames.back().holders());
  }
  CLEAVE_ASSERT(!jobs_.contains(start.job));
  jobs_[start.job] = std::move(job);
  return start;
}

void Coordinator::commit(NodeId driver, Commit commit, const Reply& reply) {
  catalog_.check(commit);
  std::map<NodeId, JobSets> sets;
  std::vector<Catalog::Pin> pins;
  for (NewFrame& frame : commit.frames) {
    for (const NodeId holder : frame.info.holders()) sets[holder].sets.push_back(frame.info.set);
    pins.push_back(catalog_.own(std::move(frame.info)));
  }
  std::vector<std::pair<NodeId, Message>> calls;
  for (auto& [holder, held] : sets) {
    held.job = commit.job;
    calls.emplace_back(holder, pack(held));
  }
  call_all(messenger_, Method::hand_over, std::move(calls),
           [this, driver, commit = std::move(commit), pins = std::move(pins),
            reply](const std::vector<Outcome>& handed) mutable {
             finish_commit(driver, commit, std::move(pins), handed, reply);
           });
}

void Coordinator::finish_commit(NodeId driver, const Commit& commit, std::vector<Catalog::Pin> pins,
                                const std::vector<Outcome>& handed, const Reply& reply) {
  const Lock lock(mutex_);
  Outcome outcome = Outcome::of_calling([&]() REQUIRES(mutex_) {
    for (const Outcome& each : handed) each.value();
    // A node may have been lost after it answered.
    bool is_whole = jobs_.contains(commit.job);
    for (const Catalog::Pin& frame : pins) {
      for (const NodeId holder : frame->holders()) is_whole &= is_member(holder);
    }
    if (!is_whole) throw Error(Failure::node_lost, "a node was lost before the job's frames were committed");
    return pack(catalog_.add(commit, std::exchange(pins, {}), driver));
  });
  pins.clear();
  reply(std::move(outcome));
}

void Coordinator::list_nodes(const Reply& reply) {
  call_all(messenger_, Method::usage, calls_to_members(),
           [this, members = members_, reply](const std::vector<Outcome>& usages) {
             // Only now is it known whether a silent node is lost.
             const Lock lock(mutex_);
             ClusterStatus status{epoch_, copies_, catalog_.short_of_copies(wanted_copies()).size(), {}};
             for (std::size_t i = 0; i < members.size(); ++i) {
               if (!usages[i].error) status.nodes.push_back({members[i], unpack<NodeUsage>(usages[i].message)});
             }
             reply({pack(status)});
           });
}

void Coordinator::stop_cluster(const Reply& reply) {
  auto calls = calls_to_members();
  CLEAVE_ASSERT(calls.front().first == messenger_.id());
  calls.erase(calls.begin());
  call_all(messenger_, Method::stop, std::move(calls), [this, reply](const std::vector<Outcome>&) {
    reply({});
    call(messenger_, messenger_.id(), Method::stop, {});
  });
}

Relocations Coordinator::relocations_for(NodeId node) {
  Relocations relocations;
  const auto member = std::ranges::find(members_, node, &Member::id);
  Reader::require(member != members_.end());
  if (member == members_.begin()) {
    relocations.frames = catalog_.short_of_copies(wanted_copies());
    return relocations;
  }
  if (!std::exchange(member->leaving, true))
    log_(cat("node ", member->address, " is handing its chunks over (epoch ", ++epoch_, ")"));
  relocations.frames = catalog_.held_by(node);
  relocations.jobs = std::ranges::count_if(jobs_, [node](const auto& job) { return job.second.nodes.contains(node); });
  return relocations;
}

void Coordinator::on_lost(NodeId node, const std::string& reason) {
  const Lock lock(mutex_);
  std::erase_if(jobs_, [node](const auto& job) { return job.second.driver == node; });
  catalog_.close_all(node);
  const auto member = std::ranges::find(members_, node, &Member::id);
  if (member == members_.end()) {
    if (reason != Messenger::left) log_("a client " + reason);
    return;
  }
  CLEAVE_ASSERT(member != members_.begin());
  const std::string event = catalog_.lose(node, cat("node ", member->address, " ", reason));
  members_.erase(member);
  log_(cat(event, " (epoch ", ++epoch_, ")"));
  for (const auto& [id, job] : jobs_) {
    if (job.nodes.contains(node))
      call(messenger_, job.driver, Method::abort, pack(Abort{id, Failure::node_lost, event}));
  }
}

unsigned Coordinator::wanted_copies() const {
  return std::min(copies_, static_cast<unsigned>(std::ranges::count(members_, false, &Member::leaving)));
}

std::vector<std::pair<NodeId, Message>> Coordinator::calls_to_members() const {
  std::vector<std::pair<NodeId, Message>> calls;
  for (const Member& member : members_) calls.emplace_back(member.id, Message{});
  return calls;
}

}  // namespace cleave::core
