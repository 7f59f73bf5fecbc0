#include "mrtask/coordinator.h"

#include <set>

#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/caller.h"

namespace cleave::core {
namespace {

std::set<NodeId> holders_of(const FrameInfo& frame) {
  std::set<NodeId> holders(frame.homes.begin(), frame.homes.end());
  for (const auto& copies : frame.copies) holders.insert(copies.begin(), copies.end());
  return holders;
}

}  // namespace

Coordinator::Coordinator(Messenger& messenger, Member self) : messenger_(messenger), members_{std::move(self)} {}

void Coordinator::serve(NodeId caller, Method method, const Message& request, const Reply& reply) {
  const std::lock_guard lock(mutex_);
  if (method == Method::commit) return commit(caller, unpack<Commit>(request), reply);
  if (method == Method::list_nodes) return list_nodes(reply);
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
      statuses.reserve(jobs_.size());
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
    default: fail("a message is malformed");
  }
}

JobStart Coordinator::begin_job(NodeId driver, const JobRequest& request) {
  JobStart start{++last_job_, members_, {}};
  RunningJob job{driver, {start.job, request.description}, {}};
  for (const FrameId frame : request.frames) {
    job.pins.push_back(catalog_.pin(frame));
    start.frames.push_back(*job.pins.back());
  }
  jobs_[start.job] = std::move(job);
  return start;
}

void Coordinator::commit(NodeId driver, Commit commit, const Reply& reply) {
  catalog_.check(commit);
  std::map<NodeId, JobSets> sets;
  std::vector<Catalog::Pin> pins;
  for (NewFrame& frame : commit.frames) {
    for (const NodeId holder : holders_of(frame.info)) sets[holder].sets.push_back(frame.info.set);
    pins.push_back(pin(std::move(frame.info)));
  }
  std::vector<std::pair<NodeId, Message>> calls;
  for (auto& [holder, held] : sets) {
    held.job = commit.job;
    calls.emplace_back(holder, pack(held));
  }
  call_all(messenger_, Method::hand_over, std::move(calls),
           [this, driver, commit = std::move(commit), pins = std::move(pins),
            reply](const std::vector<Outcome>& outcomes) mutable {
             const std::lock_guard lock(mutex_);
             Outcome outcome;
             try {
               for (const Outcome& handed : outcomes) handed.value();
               if (!jobs_.contains(commit.job)) throw Error(Failure::node_lost, "the job ended before its commit");
               outcome.message = pack(catalog_.add(commit, std::move(pins), driver));
             } catch (...) {
               outcome = Outcome::of(std::current_exception());
             }
             pins.clear();
             reply(std::move(outcome));
           });
}

void Coordinator::list_nodes(const Reply& reply) {
  std::vector<std::pair<NodeId, Message>> calls;
  calls.reserve(members_.size());
  for (const Member& member : members_) calls.emplace_back(member.id, Message{});
  call_all(messenger_, Method::usage, std::move(calls),
           [members = members_, reply](const std::vector<Outcome>& usages) {
             std::vector<NodeStatus> statuses;
             for (std::size_t i = 0; i < members.size(); ++i) {
               if (!usages[i].error) statuses.push_back({members[i], unpack<NodeUsage>(usages[i].message)});
             }
             reply({pack(statuses)});
           });
}

Catalog::Pin Coordinator::pin(FrameInfo info) {
  return {new FrameInfo(std::move(info)), [this](const FrameInfo* frame) {
            for (const NodeId holder : holders_of(*frame)) call(messenger_, holder, Method::drop_set, pack(frame->set));
            delete frame;
          }};
}

}  // namespace cleave::core
