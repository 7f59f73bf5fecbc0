#include "mrtask/cluster/worker.h"

#include <cstdlib>

#include "base/machine.h"
#include "base/serialize.h"
#include "base/text.h"
#include "mrtask/runtime/task_run.h"

namespace cleave::core {
namespace {

std::string default_temp_dir() {
  const char* chosen = secure_getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

/// Setup, then the items, then teardown, which runs whenever setup did.
void run_task(const std::shared_ptr<TaskRun>& run, const RunRequest& request, const Reply& reply) {
  run->task = make_task(request.task, request.fields);
  for (const Range& range : request.ranges)
    Reader::require(range.begin < range.end || (range.end == 0 && request.ranges.size() == 1));
  run->work->throw_if_cancelled();
  run->task->setup(*run->work);
  const auto done = [run, reply](const std::vector<Message>& results, std::exception_ptr failure) {
    try {
      run->task->teardown();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
    run->task = nullptr;
    reply(failure ? Outcome::of(failure) : Outcome{pack(results)});
  };
  if (run->task->lanes() > 0) return start_ordered_map(run, request.ranges.at(0).end, done);
  start_map_reduce(run, request.ranges, done);
}

}  // namespace

Worker::Worker(Messenger& messenger, const WorkerOptions& options)
    : messenger_(messenger),
      resources_{.id = messenger.id(),
                 .threads = options.threads > 0 ? options.threads : available_cores(),
                 .temp_dir = options.temp_dir.empty() ? default_temp_dir() : options.temp_dir,
                 .budget = std::make_shared<Budget>(options.memory > 0 ? options.memory : available_memory() / 5 * 4)},
      executor_(resources_.threads) {}

void Worker::serve(NodeId caller, Method method, const Message& request, const Reply& reply) {
  Message answer;
  switch (method) {
    case Method::run: return run(caller, request, reply);
    case Method::fetch: return fetch(request, reply);
    case Method::end_work: return end_work(unpack<JobId>(request), reply);
    case Method::items_done: {
      const auto work = find(unpack<JobId>(request));
      answer = pack(work ? work->items_done() : 0);
      break;
    }
    case Method::cancel:
      if (const auto work = find(unpack<JobId>(request))) work->cancel();
      break;
    case Method::release: {
      const auto sets = unpack<JobSets>(request);
      if (const auto work = find(sets.job)) {
        for (const SetId set : sets.sets) work->release(set);
      }
      break;
    }
    case Method::hand_over: hand_over(unpack<JobSets>(request)); break;
    case Method::drop_set:
      resources_.store.erase(unpack<SetId>(request));
      heap_trim();
      break;
    case Method::usage:
      answer = pack(NodeUsage{resources_.budget->used(), resources_.budget->limit(), resources_.store.blocks(),
                              resources_.store.spilled_bytes()});
      break;
    default: Reader::require(false);
  }
  reply({std::move(answer)});
}

void Worker::run(NodeId driver, const Message& request, const Reply& reply) {
  auto parsed = unpack<RunRequest>(request);
  for (const Member& member : parsed.members) messenger_.introduce(member.id, member.address);
  Lock lock(mutex_);
  Running& job = jobs_[parsed.job];
  if (!job.work) {
    job = {driver, nullptr, std::make_shared<Reply>()};
    job.work.reset(new Work(resources_), [on_gone = job.on_gone](Work* work) {
      delete work;
      if (*on_gone) (*on_gone)({});
    });
  }
  auto run = std::make_shared<TaskRun>(TaskRun{executor_, messenger_, resources_.store, job.work, nullptr});
  lock.unlock();
  const auto forget_and_reply = [this, id = parsed.job, reply](Outcome outcome) {
    const auto ended = extract(id);
    reply(std::move(outcome));
  };
  const Reply answer = parsed.last ? forget_and_reply : reply;
  executor_.spawn([run = std::move(run), parsed = std::move(parsed), answer] {
    try {
      run_task(run, parsed, answer);
    } catch (...) {
      answer(Outcome::of(std::current_exception()));
    }
  });
}

void Worker::fetch(const Message& request, const Reply& reply) {
  const auto needs = unpack<std::vector<Need>>(request);
  const auto answer = [this, needs, reply] {
    reply(Outcome::of_calling([&] {
      std::vector<Block> blocks(needs.size());
      for (std::size_t i = 0; i < needs.size(); ++i) {
        if (!resources_.store.read(needs[i], blocks[i])) fail("a chunk is not on the node that should hold it");
      }
      return pack(blocks);
    }));
  };
  // A slow disk must not hold up the network's thread, or this node would count as lost.
  const bool waits = std::ranges::any_of(needs, [this](const Need& need) { return resources_.store.is_spilled(need); });
  if (waits) return executor_.spawn(answer);
  answer();
}

void Worker::hand_over(const JobSets& sets) {
  const auto work = find(sets.job);
  if (!work) throw Error(Failure::node_lost, "a node gave up the job before its frames were committed");
  for (const SetId set : sets.sets) work->hand_over(set);
}

void Worker::end_work(JobId job, const Reply& reply) {
  auto ended = extract(job);
  if (!ended) return reply({});
  CLEAVE_ASSERT(ended.mapped().work != nullptr && !*ended.mapped().on_gone);
  ended.mapped().work->cancel();
  *ended.mapped().on_gone = reply;
  // Clearing up can take long, and this may be the network's thread.
  executor_.spawn([work = std::move(ended.mapped().work)] {});
}

void Worker::end_jobs(std::optional<NodeId> driver) {
  std::vector<JobId> ended;
  Lock lock(mutex_);
  for (const auto& [id, job] : jobs_) {
    if (!driver || job.driver == *driver) ended.push_back(id);
  }
  lock.unlock();
  for (const JobId job : ended) end_work(job, [](const Outcome&) {});
}

std::map<JobId, Worker::Running>::node_type Worker::extract(JobId job) {
  const Lock lock(mutex_);
  return jobs_.extract(job);
}

std::shared_ptr<Work> Worker::find(JobId job) {
  const Lock lock(mutex_);
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : found->second.work;
}

}  // namespace cleave::core
