#pragma once

#include "cleave/task.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

struct UserTaskResult {
  UserTask::Partial result;
  /// If the task has outputs: the frame's columns, shared, and then those.
  std::optional<FrameInfo> frame;
};

UserTaskResult run_user_task(Job& job, const UserTaskCall& call, const FrameInfo& frame);

}  // namespace cleave::core
