#pragma once

#include "base/budget.h"
#include "base/buffer.h"
#include "base/integer_table.h"
#include "cleave/worker_logic.h"
#include "frame/schema.h"

namespace cleave::core {

/// One server: the parameters whose keys fall to it. Belongs to one thread at a time.
class ServerShard {
 public:
  ServerShard(std::unique_ptr<ErasedLogic> logic, std::uint64_t expected_keys, const std::shared_ptr<Budget>& budget);

  /// Applies the pushes of all workers in their order, and then returns the answers to each one's pulls.
  Block serve(const Block& requests);
  /// The keys and the outputs of all parameters.
  Block model(const Schema& outputs) const;

 private:
  /// Starts the parameters that are new.
  Array<std::uint32_t> places_of(std::span<const std::int64_t> keys);

  std::unique_ptr<ErasedLogic> logic_;
  IntegerTable keys_;
  Reservation held_;
};

}  // namespace cleave::core
