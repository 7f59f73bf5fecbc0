#pragma once

#include "cleave/superstep.h"
#include "cleave/worker.h"

namespace cleave::core {

/// The runtime's access to private members of the public classes.
struct IterateAccess {
  static void add_given(const Superstep& step, decltype(StepState::aggregates)& aggregates) {
    for (const auto& slot : step.given_) aggregates[std::string(slot.name)].push_back(slot.save(slot.value.get()));
  }
  static bool is_stopped(const Master& master) { return master.stopped_; }

  /// Throws what the coroutine threw.
  static bool has_ended(const Routine& routine) {
    if (const auto& failure = routine.handle_.promise().failure) std::rethrow_exception(failure);
    return routine.handle_.done();
  }
};

}  // namespace cleave::core
