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

Error gave_up() { return {Failure::node_lost, "a node gave the job up, since it had lost another"}; }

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
      executor_(resources_.threads, options.scheduler, {resources_.temp_dir, resources_.budget->limit()}) {}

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
    case Method::drop_set: drop_set(unpack<SetId>(request)); break;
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
  if (parsed.continues && !jobs_.contains(parsed.job)) throw gave_up();
  if (const auto clearing = clearing_.find(driver); clearing != clearing_.end()) {
    clearing->second.runs.emplace_back(request, reply);
    return;
  }
  Running& job = jobs_[parsed.job];
  if (!job.work) {
    job = {driver, nullptr, std::make_shared<Reply>(), std::make_shared<std::atomic<bool>>(false)};
    job.work.reset(new Work(resources_), [on_gone = job.on_gone](Work* work) {
      delete work;
      if (*on_gone) (*on_gone)({});
    });
  }
  auto run = std::make_shared<TaskRun>(TaskRun{executor_, messenger_, resources_.store, job.work, nullptr});
  const Reply answer = [this, id = parsed.job, is_last = parsed.last, is_abandoned = job.is_abandoned,
                        reply](Outcome outcome) {
    const auto ended = is_last ? extract(id) : decltype(extract(id))();
    if (outcome.error && *is_abandoned) outcome.error = gave_up();
    reply(std::move(outcome));
  };
  lock.unlock();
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
        // This node may have given the job up before the caller has heard so.
        if (!resources_.store.read(needs[i], blocks[i]))
          throw Error(Failure::node_lost, "a chunk is not on the node that should hold it");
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
  const Lock lock(mutex_);
  kept_sets_.insert(sets.sets.begin(), sets.sets.end());
}

void Worker::drop_set(SetId set) {
  resources_.store.erase(set);
  heap_trim();
  const Lock lock(mutex_);
  kept_sets_.erase(set);
}

std::vector<SetId> Worker::kept_sets() {
  const Lock lock(mutex_);
  return {kept_sets_.begin(), kept_sets_.end()};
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
  std::vector<std::pair<JobId, NodeId>> ended;
  std::vector<std::pair<Message, Reply>> refused;
  Lock lock(mutex_);
  for (auto& [own_driver, clearing] : clearing_) {
    if (!driver || own_driver == *driver)
      std::ranges::move(std::exchange(clearing.runs, {}), std::back_inserter(refused));
  }
  for (const auto& [id, job] : jobs_) {
    if (driver && job.driver != *driver) continue;
    *job.is_abandoned = true;
    ++clearing_[job.driver].jobs;
    ended.emplace_back(id, job.driver);
  }
  lock.unlock();
  for (const auto& [request, reply] : refused) reply({.error = gave_up()});
  for (const auto& job : ended)
    end_work(job.first, [this, node = job.second](const Outcome&) { finish_clearing(node); });
}

void Worker::finish_clearing(NodeId driver) {
  Lock lock(mutex_);
  if (--clearing_.at(driver).jobs > 0) return;
  const auto cleared = clearing_.extract(driver);
  lock.unlock();
  for (const auto& [request, reply] : cleared.mapped().runs) {
    try {
      run(driver, request, reply);
    } catch (...) {
      reply(Outcome::of(std::current_exception()));
    }
  }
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
