#pragma once

// What the learners on the parameter server share.

#include "base/integer_table.h"
#include "iterate/frames.h"
#include "iterate/parameters/run_workers.h"

namespace cleave::core {

/// The base of a worker's logic whose batch of records pulls each of its keys once, and pushes one change for each.
class MiniBatchLogic {
 public:
  static constexpr bool repeatable = true;

  void end_batch(auto& worker) {
    if (worker.epoch() != std::exchange(epoch_, worker.epoch())) losses_ = seen_ = 0;
    places_.resize(indices_.size());
    keys_.intern(indices_, places_.data());
    for (const std::int64_t key : keys_.keys()) worker.pull(key);
  }
  static std::vector<Column> outputs() { return {{"loss", Type::floating}, {"weight", Type::floating}}; }
  void close(auto& worker) const { worker.output(losses_, seen_); }

 protected:
  /// The keys of the batch's records, with repeats, and the place of each among the distinct `keys_`.
  Array<std::int64_t> indices_;
  Array<std::uint32_t> places_;
  IntegerTable keys_;
  /// The current epoch, its sum of losses, and the weight of its records so far.
  std::uint64_t epoch_ = 0;
  double losses_ = 0;
  double seen_ = 0;
};

/// Runs a MiniBatchLogic on the records in a seeded order, and returns the keys and the values of its model.
Gathered train_in_batches(Job& job, const UserTaskCall& logic, const KeyFrame& records, std::uint64_t seed,
                          const WorkersOptions& options, double rate);

[[noreturn]] void fail_diverged(double rate);

}  // namespace cleave::core
