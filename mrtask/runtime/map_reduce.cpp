
#include "mrtask/runtime/task_run.h"

namespace cleave::core {
namespace {

/// The completer tree of one node. Its shape depends only on the ranges, so the result does not depend on timing.
class MapReduce : public std::enable_shared_from_this<MapReduce> {
 public:
  explicit MapReduce(std::shared_ptr<TaskRun> run) : run_(std::move(run)) {}

  void start(const std::vector<Range>& ranges, RunDone done) {
    results_.resize(ranges.size());
    const auto self = shared_from_this();
    const auto root = Completer::root(1, [self, done = std::move(done)](const std::exception_ptr& failure) {
      done(std::move(self->saved_), failure);
    });
    const auto node = Completer::child(root, ranges.size() + 1, [self] {
      for (Partial& result : self->results_) self->saved_.push_back(self->run_->task->save(std::exchange(result, {})));
    });
    for (std::size_t i = 0; i < ranges.size(); ++i) divide(node, ranges[i], results_[i]);
    // More items are in flight than there are threads, so that fetching overlaps with work.
    for (unsigned slot = 0; slot < 2 * run_->executor.threads() + 4; ++slot) start_next();
    node->arrive();
  }

 private:
  struct Leaf {
    Completer::Ptr parent;
    std::size_t item;
    Partial* result;
  };

  void divide(const Completer::Ptr& parent, Range range, Partial& result) {
    if (range.size() == 1) return leaves_.push_back({parent, range.begin, &result});
    Partial& right = right_results_.emplace_back();
    const auto both =
        Completer::child(parent, 2, [this, &result, &right] { run_->task->reduce(result, std::move(right)); });
    divide(both, {range.begin, range.middle()}, result);
    divide(both, {range.middle(), range.end}, right);
  }

  void start_next() {
    for (std::size_t index = next_++; index < leaves_.size(); index = next_++) {
      const Leaf leaf = std::move(leaves_[index]);
      if (leaf.parent->failed()) {
        leaf.parent->arrive();
        continue;
      }
      return run_->executor.spawn([self = shared_from_this(), leaf] {
        map_item(self->run_, leaf.parent, leaf.item, [self, leaf](Partial result) {
          *leaf.result = std::move(result);
          self->start_next();
          leaf.parent->arrive();
        });
      });
    }
  }

  std::shared_ptr<TaskRun> run_;
  std::vector<Leaf> leaves_;
  std::atomic<std::size_t> next_ = 0;
  std::vector<Partial> results_;
  std::deque<Partial> right_results_;
  std::vector<Message> saved_;
};

}  // namespace

void start_map_reduce(const std::shared_ptr<TaskRun>& run, const std::vector<Range>& ranges, RunDone done) {
  std::make_shared<MapReduce>(run)->start(ranges, std::move(done));
}

}  // namespace cleave::core
