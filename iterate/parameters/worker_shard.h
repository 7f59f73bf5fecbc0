#pragma once

#include "cleave/worker_logic.h"
#include "iterate/parameters/run_workers.h"
#include "mrtask/user/chunk_rows.h"
#include "split/assignment.h"

namespace cleave::core {

/// One worker: a run of the records, and the logic that reads them. Belongs to one thread at a time.
class WorkerShard {
 public:
  /// A worker's rows, and the chunks that hold them, each with the number of its first row.
  struct Share {
    Schema schema;
    Range rows;
    std::vector<std::pair<std::uint64_t, Block>> chunks;
  };

  WorkerShard(std::unique_ptr<ErasedLogic> logic, std::size_t number, WorkersOptions options, Share share,
              Schema outputs);

  /// Hands out each server's answers, takes the next records of `epoch`, and returns a request for each server.
  Block step(const Block& answers, std::uint64_t epoch);

  /// The logic has closed, and no pull or push is pending.
  bool is_done() const { return closed_ && asked_.empty() && state_.pulls.empty() && state_.pushes.empty(); }
  std::uint64_t records_taken() const { return taken_; }
  /// The epochs whose records it has all taken, and whose pulls have all gone out.
  std::uint64_t epochs_done() const;
  /// Nothing if it has no rows.
  Block output();

 private:
  struct Suspended {
    Routine routine;
    std::optional<std::uint64_t> record;
  };

  std::size_t servers() const { return options_.ranges ? options_.ranges->size() : options_.shards; }
  bool has_records() const { return taken_ < share_->rows.size() * options_.epochs; }
  Grouping by_server(std::span<const std::int64_t> keys) const;
  void deliver(const Block& answers);
  void take_records();
  template <class Call>
  void guard(const Call& call);
  void keep_routines();

  std::unique_ptr<ErasedLogic> logic_;
  WorkerState& state_;
  WorkersOptions options_;
  std::shared_ptr<const Share> share_;
  Schema outputs_;
  ColumnBuilders builders_;
  bool opened_ = false;
  bool closed_ = false;
  std::uint64_t taken_ = 0;
  /// The chunk that it is reading, and the record.
  std::shared_ptr<const Rows> rows_;
  std::optional<std::uint64_t> record_;
  /// The pulls that are on their way.
  Array<std::int64_t> asked_;
  std::optional<Grouping> asked_of_;
  /// Declared last, so that the coroutines are destroyed before the logic that they refer to.
  std::vector<Suspended> suspended_;
};

}  // namespace cleave::core
