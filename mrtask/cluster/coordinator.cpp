#include "mrtask/cluster/coordinator.h"

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {
namespace {

/// Numbers of jobs name their sets, so a successor must not give them out again. They are reserved so many at a time.
constexpr JobId jobs_reserved_at_once = 1000;

/// Whether a call's answer depends on which chunks can be reached.
bool needs_all_nodes(Method method) {
  using enum Method;
  return method == begin_job || method == commit || method == open_frame || method == rename_frame ||
         method == list_frames || method == list_nodes || method == relocations;
}

}  // namespace

void Coordinator::serve(NodeId caller, Method method, const Message& request, const Reply& reply) {
  const Lock lock(mutex_);
  const Reply answer = once_saved(caller, reply);
  if (is_halted_) return answer({});
  if (!awaited_.empty() && needs_all_nodes(method)) return held_.push_back({caller, method, request, answer});
  dispatch(caller, method, request, answer);
}

void Coordinator::dispatch(NodeId caller, Method method, const Message& request, const Reply& reply) try {
  if (method == Method::commit) return commit(caller, unpack<Commit>(request), reply);
  if (method == Method::join) return join(caller, unpack<Arrival>(request), reply);
  if (method == Method::list_nodes) return list_nodes(reply);
  if (method == Method::stop_cluster) return stop_cluster(reply);
  reply({answer(caller, method, request)});
} catch (...) {
  reply(Outcome::of(std::current_exception()));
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
    case Method::cancel_job: cancel_job(unpack<JobId>(request)); return {};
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
    case Method::report_silence: report_silence(caller, unpack<NodeId>(request)); return {};
    case Method::relocations: return pack(relocations_for(caller));
    default: fail("a message is malformed");
  }
}

JobStart Coordinator::begin_job(NodeId driver, const JobRequest& request) {
  JobStart start{++last_job_, members_, wanted_copies(), {}, keeper_ != nullptr};
  if (last_job_ > job_limit_) {
    job_limit_ += jobs_reserved_at_once;
    note_change();
  }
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

void Coordinator::cancel_job(JobId id) {
  const auto job = jobs_.find(id);
  if (job == jobs_.end()) fail("no job ", id, " is running");
  const NodeId driver = job->second.driver;
  call(messenger_, driver, Method::abort, pack(Abort{id, Failure::cancelled, "the job was cancelled"}));
  if (messenger_.silence_of(driver) < 4 * Messenger::heartbeat_interval) return;
  // A driver that is stopped cannot free what its job holds.
  for (const NodeId node : job->second.nodes) call(messenger_, node, Method::end_work, pack(id));
  jobs_.erase(job);
}

void Coordinator::commit(NodeId driver, Commit commit, const Reply& reply) {
  if (!jobs_.contains(commit.job)) {
    // The driver asks again if its session ended before the answer came.
    if (const auto ids = catalog_.reopen(commit, driver)) return reply({pack(*ids)});
    throw Error(Failure::node_lost, "the coordinator was away before the job's frames were committed");
  }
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
             ClusterStatus status{epoch_,
                                  copies_,
                                  short_of_copies().size(),
                                  {},
                                  static_cast<std::uint64_t>(timeout_.count()),
                                  catalog_.out_of_reach()};
             for (std::size_t i = 0; i < members.size(); ++i) {
               if (!usages[i].error) status.nodes.push_back({members[i], unpack<NodeUsage>(usages[i].message)});
             }
             reply({pack(status)});
           });
}

void Coordinator::stop_cluster(const Reply& reply) {
  is_stopping_ = true;
  note_change();
  auto calls = calls_to_members();
  CLEAVE_ASSERT(calls.front().first == messenger_.id());
  calls.erase(calls.begin());
  call_all(messenger_, Method::stop, std::move(calls), [this, reply](const std::vector<Outcome>&) {
    const Lock lock(mutex_);
    reply({});
    when_saved([this] { call(messenger_, messenger_.id(), Method::stop, {}); });
  });
}

Relocations Coordinator::relocations_for(NodeId node) {
  Relocations relocations;
  const auto member = std::ranges::find(members_, node, &Member::id);
  if (member == members_.end()) throw Error(Failure::node_lost, "the coordinator has given this node up");
  if (member == members_.begin()) {
    relocations.frames = short_of_copies();
    return relocations;
  }
  if (!std::exchange(member->leaving, true))
    events_.log(cat("node ", member->address, " is handing its chunks over (epoch ", ++epoch_, ")"));
  relocations.frames = catalog_.held_by(node);
  relocations.jobs = std::ranges::count_if(jobs_, [node](const auto& job) { return job.second.nodes.contains(node); });
  return relocations;
}

std::vector<FrameId> Coordinator::short_of_copies() const {
  const bool needs_spares = keeper_ && std::ranges::count(members_, false, &Member::leaving) > 1;
  if (wanted_copies() == 1 && !needs_spares) return {};
  return catalog_.short_of_copies(wanted_copies(), needs_spares ? messenger_.id() : 0);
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
