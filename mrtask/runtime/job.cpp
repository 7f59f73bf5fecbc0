#include "mrtask/runtime/job.h"

#include <numeric>
#include <tuple>

#include "base/serialize.h"
#include "base/text.h"
#include "base/url.h"
#include "mrtask/cluster/membership.h"
#include "mrtask/cluster/node.h"
#include "mrtask/store/placement.h"

namespace cleave::core {
namespace {

constexpr int most_attempts = 4;
constexpr auto poll_interval = std::chrono::milliseconds(50);
/// By then, a node that is dead has been given up.
constexpr auto long_silence = Messenger::patience + std::chrono::seconds(2);

/// Calls `visit` for the largest subtrees of the reduce tree whose items are all on one node, from left to right, and
/// joins what it returns as the tree does.
template <class Visit, class Join>
Partial walk_subtrees(Range range, std::span<const NodeId> placement, const Visit& visit, const Join& join) {
  CLEAVE_ASSERT(range.begin < range.end && range.end <= placement.size());
  const auto nodes = placement.subspan(range.begin, range.size());
  if (std::ranges::adjacent_find(nodes, std::not_equal_to()) == nodes.end()) return visit(nodes.front(), range);
  Partial left = walk_subtrees({range.begin, range.middle()}, placement, visit, join);
  join(left, walk_subtrees({range.middle(), range.end}, placement, visit, join));
  return left;
}

}  // namespace

/// What other threads tell the driver.
struct Job::Inbox {
  Mutex mutex;
  ConditionVariable changed;
  std::optional<Error> error GUARDED_BY(mutex);
  bool concluding GUARDED_BY(mutex) = false;
  std::size_t unanswered GUARDED_BY(mutex) = 0;
  std::vector<Message> answers GUARDED_BY(mutex);
  std::map<NodeId, std::uint64_t> items_done GUARDED_BY(mutex);
  /// Of the nodes whose count is still to come. One that is paused is not asked again and again.
  std::map<NodeId, int> reports_since_asked GUARDED_BY(mutex);

  void stop(const Error& reason) {
    const Lock lock(mutex);
    if (!error && !concluding) error = reason;
    changed.notify_all();
  }

  void accept(std::size_t index, Outcome outcome) {
    const Lock lock(mutex);
    CLEAVE_ASSERT(unanswered > 0 && index < answers.size());
    if (!error) error = std::move(outcome.error);
    answers[index] = std::move(outcome.message);
    if (--unanswered == 0 || error) changed.notify_all();
  }
};

Job::Job(std::shared_ptr<Node> node, Observer& observer, const JobRequest& request)
    : node_(std::move(node)),
      heap_scope_(node_->executor().heap_limit()),
      observer_(observer),
      start_(unpack<JobStart>(node_->ask_coordinator(Method::begin_job, pack(request), &observer))),
      status_{start_.job, request.description},
      last_set_(start_.job << 28),
      inbox_(std::make_shared<Inbox>()) {
  for (const Member& member : start_.members) {
    node_->messenger().introduce(member.id, member.address);
    if (!member.leaving) nodes_.push_back(member.id);
  }
  node_->membership().note_members(start_.members);
  node_->watch_job(start_.job, [inbox = inbox_](const Error& reason) { inbox->stop(reason); });
}

Job::~Job() {
  node_->forget_job(start_.job);
  for (const NodeId node : used_nodes_) {
    // A failure is reported only once nothing of the job is left. After a success, no one waits for other nodes.
    if (node != self() && std::uncaught_exceptions() == 0) {
      call(node_->messenger(), node, Method::end_work, pack(start_.job));
      continue;
    }
    try {
      node_->ask(node, Method::end_work, pack(start_.job));
    } catch (const Error&) {
      continue;  // A node that is lost holds nothing.
    }
  }
  call(node_->messenger(), node_->coordinator(), Method::end_job, pack(start_.job));
}

NodeId Job::self() const { return node_->id(); }

Member Job::member(NodeId node) const {
  const auto found = std::ranges::find(start_.members, node, &Member::id);
  return found != start_.members.end() ? *found : Member{node, "the client", node_->threads()};
}

void Job::release(SetId first, std::size_t count) {
  JobSets sets{start_.job, std::vector<SetId>(count)};
  std::iota(sets.sets.begin(), sets.sets.end(), first);
  tell_nodes(Method::release, pack(sets));
}

void Job::quietly(const std::function<void()>& steps) {
  const bool was_quiet = std::exchange(is_quiet_, true);
  try {
    steps();
  } catch (...) {
    is_quiet_ = was_quiet;
    throw;
  }
  is_quiet_ = was_quiet;
}

void Job::stage(const std::string& name) {
  rounds_.reset();
  status_.stage = name;
  observer_.stage(name);
}

void Job::report_rounds(std::uint64_t done, std::uint64_t total) {
  rounds_ = {done, std::max<std::uint64_t>(total, 1)};
  if (node_->clock().now() - last_report_ >= poll_interval) report_progress();
}

void Job::throw_if_stopped() {
  if (observer_.interrupted()) inbox_->stop(Error(Failure::cancelled, "interrupted"));
  const Lock lock(inbox_->mutex);
  if (inbox_->error) throw Error(*inbox_->error);
}

void Job::in_slices(std::size_t count, std::size_t slice, const std::function<void(Range)>& body) const {
  if (count == 0) return;
  CLEAVE_ASSERT(slice > 0);
  if (count <= slice) return body({0, count});
  node_->executor().parallel_for((count + slice - 1) / slice,
                                 [&](std::size_t i) { body({i * slice, std::min(count, (i + 1) * slice)}); });
}

void Job::conclude(const std::function<void()>& step) {
  throw_if_stopped();
  forbid_restart();
  Lock lock(inbox_->mutex);
  inbox_->concluding = true;
  lock.unlock();
  step();
}

Partial Job::map_reduce(std::string_view name, const Message& fields, const ErasedTask& task,
                        std::span<const NodeId> placement) {
  if (placement.empty()) return nullptr;
  const Range all{0, placement.size()};
  std::vector<std::pair<NodeId, RunRequest>> requests;
  std::vector<std::pair<std::size_t, std::size_t>> subtrees;  // The request, and the place in it.
  const auto request_subtree = [&](NodeId node, Range range) {
    const std::size_t index =
        std::ranges::find(requests, node, &std::pair<NodeId, RunRequest>::first) - requests.begin();
    if (index == requests.size()) requests.emplace_back(node, RunRequest{start_.job, std::string(name), fields, {}});
    subtrees.emplace_back(index, requests[index].second.ranges.size());
    requests[index].second.ranges.push_back(range);
    return Partial();
  };
  walk_subtrees(all, placement, request_subtree, [](Partial&, const Partial&) {});

  const auto results = execute(std::move(requests));
  auto next = subtrees.begin();
  const auto load_subtree = [&](NodeId, Range) {
    const auto [request, place] = *next++;
    return task.load(results[request].at(place));
  };
  return walk_subtrees(all, placement, load_subtree,
                       [&](Partial& left, Partial right) { task.reduce(left, std::move(right)); });
}

std::vector<Message> Job::ordered_map(std::string_view name, const std::vector<std::pair<NodeId, Message>>& tasks,
                                      std::size_t items) {
  std::vector<std::pair<NodeId, RunRequest>> requests;
  for (const auto& [node, fields] : tasks) {
    requests.emplace_back(node, RunRequest{start_.job, std::string(name), fields, {{0, items}}});
  }
  std::vector<Message> reports;
  for (auto& results : execute(std::move(requests))) reports.push_back(std::move(results.at(0)));
  return reports;
}

std::vector<std::vector<Message>> Job::execute(std::vector<std::pair<NodeId, RunRequest>> requests) {
  throw_if_stopped();
  items_before_ += std::exchange(status_.total, 0);
  Lock lock(inbox_->mutex);
  CLEAVE_ASSERT(inbox_->unanswered == 0);
  inbox_->unanswered = requests.size();
  inbox_->answers.assign(requests.size(), {});
  lock.unlock();
  for (auto& [node, request] : requests) request.continues = used_nodes_.contains(node);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    auto& [node, request] = requests[i];
    request.members = start_.members;
    request.last = last_task_;
    for (const Range& range : request.ranges) status_.total += range.size();
    used_nodes_.insert(node);
    call(node_->messenger(), node, Method::run, pack(request),
         [inbox = inbox_, i](Outcome outcome) { inbox->accept(i, std::move(outcome)); });
  }

  bool cancelling = false;
  lock.lock();
  while (inbox_->unanswered > 0) {
    const bool woken = node_->clock().wait_until(
        inbox_->mutex, inbox_->changed, poll_interval,
        [&]() REQUIRES(inbox_->mutex) { return inbox_->unanswered == 0 || (inbox_->error && !cancelling); });
    const bool must_cancel = inbox_->error && !std::exchange(cancelling, true);
    lock.unlock();
    if (must_cancel) tell_nodes(Method::cancel, pack(start_.job));
    if (!woken) report_progress();
    lock.lock();
  }
  for (const auto& [node, request] : requests) {
    if (request.last) used_nodes_.erase(node);
  }
  if (inbox_->error) throw Error(*inbox_->error);
  std::vector<std::vector<Message>> results;
  for (const Message& answer : std::exchange(inbox_->answers, {}))
    results.push_back(unpack<std::vector<Message>>(answer));
  return results;
}

void Job::report_progress() {
  if (observer_.interrupted()) inbox_->stop(Error(Failure::cancelled, "interrupted"));
  for (const NodeId node : used_nodes_) {
    Lock asking(inbox_->mutex);
    const int reports = inbox_->reports_since_asked[node]++;
    asking.unlock();
    if (reports == long_silence / poll_interval)
      observer_.note(
          cat("node ", member(node).address, " does not answer; waiting for it until the cluster's timeout"));
    if (reports > 0) continue;
    call(node_->messenger(), node, Method::items_done, pack(start_.job),
         [inbox = inbox_, node](const Outcome& outcome) {
           const Lock lock(inbox->mutex);
           inbox->reports_since_asked.erase(node);
           if (!outcome.error) inbox->items_done[node] = unpack<std::uint64_t>(outcome.message);
         });
  }
  std::uint64_t done = 0;
  Lock lock(inbox_->mutex);
  for (const auto& [node, items] : inbox_->items_done) done += items;
  lock.unlock();
  status_.done = std::clamp(done, items_before_, items_before_ + status_.total) - items_before_;
  JobStatus status = status_;
  if (rounds_) std::tie(status.done, status.total) = *rounds_;
  call(node_->messenger(), node_->coordinator(), Method::report_job, pack(status));
  observer_.progress(status.done, status.total);
  last_report_ = node_->clock().now();
}

void Job::tell_nodes(Method method, const Message& request) {
  for (const NodeId node : used_nodes_) call(node_->messenger(), node, method, request);
}

std::vector<FrameHandle> Job::commit(std::vector<NewFrame> frames, bool overwrite) {
  const auto is_member = [this](NodeId node) { return std::ranges::count(members(), node, &Member::id) > 0; };
  for (NewFrame& frame : frames) {
    CLEAVE_ASSERT(frame.info.homes.size() == frame.info.layout.chunks());
    // Chunks that a client has read are still on the client, which must not hold a frame of the catalog.
    if (!std::ranges::all_of(frame.info.homes, is_member)) frame.info = spread_evenly(*this, frame.info);
    add_copies(*this, frame.info);
  }
  throw_if_stopped();
  const Commit request{start_.job, std::move(frames), overwrite};
  const auto ids = unpack<std::vector<FrameId>>(node_->ask_coordinator(Method::commit, pack(request), &observer_));
  std::vector<FrameHandle> handles;
  for (const auto& [name, info, replaces] : request.frames) {
    if (replaces != 0) continue;
    handles.emplace_back(
        node_, FrameEntry{ids.at(handles.size()), name, info.schema, info.layout.rows(), info.layout.chunks(), {}});
  }
  return handles;
}

void run_job(const std::shared_ptr<Node>& node, Observer& observer, const std::string& description,
             std::span<const FrameHandle> frames, const std::function<void(Job&)>& body) {
  JobRequest request{hide_url_secrets(description), {}};
  for (const FrameHandle& frame : frames) {
    if (frame.node() != node) fail_usage("the frame belongs to another cluster");
    request.frames.push_back(frame.entry().id);
  }
  run_job(node, observer, request, body);
}

void run_job(const std::shared_ptr<Node>& node, Observer& observer, const JobRequest& request,
             const std::function<void(Job&)>& body) {
  for (int attempt = 1;; ++attempt) {
    bool restartable = attempt < most_attempts;
    try {
      Job job(node, observer, request);
      try {
        return body(job);
      } catch (...) {
        restartable = restartable && job.may_restart();
        Outcome::of(std::current_exception()).value();
      }
    } catch (const Error& error) {
      if (error.failure() != Failure::node_lost) throw;
      // The coordinator answers this only once it has heard from each member, or given it up.
      node->ask_coordinator(Method::list_nodes, {}, &observer);
      const Job throws_if_a_frame_was_lost(node, observer, request);
      if (!restartable) throw;
      observer.note(cat(error.what(), "; starting again"));
    }
  }
}

}  // namespace cleave::core
