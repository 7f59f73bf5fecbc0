#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cleave/frame.h"
#include "cleave/options.h"
#include "cleave/task.h"

namespace cleave {
namespace core {

class Node;
class Submission;

std::shared_ptr<Submission> submit(const std::shared_ptr<Node>& node, const UserTaskCall& call, const Frame& frame);
UserTask::Partial result_of(Submission& submission);
Frame frame_of(Submission& submission, std::size_t index);
double progress_of(const Submission& submission);
void cancel(Submission& submission);

}  // namespace core

/// A job that was started. Destroying it waits for the job. Any thread may call progress() and cancel().
class Running {
 public:
  explicit Running(std::shared_ptr<core::Submission> submission) : submission_(std::move(submission)) {}

  /// From 0 to 1.
  double progress() const { return core::progress_of(*submission_); }
  /// Work that has started still ends. get() then throws, unless the job was done first.
  void cancel() { core::cancel(*submission_); }

 protected:
  core::Submission& submission() const { return *submission_; }

 private:
  std::shared_ptr<core::Submission> submission_;
};

/// A task that was submitted.
template <class Task>
class Future : public Running {
 public:
  /// Waits, and gives the result away, so call it once. Throws the job's Error, and throws if called from a task.
  auto get() { return core::UserTaskOf<Task>::finish(task_, core::result_of(submission())); }
  /// Waits like get(), and returns the source's columns followed by the task's outputs().
  Frame frame() { return core::frame_of(submission(), 0); }

 private:
  friend class Cluster;

  Future(Task task, std::shared_ptr<core::Submission> started) : Running(std::move(started)), task_(std::move(task)) {}

  Task task_;
};

/// The nodes that hold frames and run tasks. Copies share one connection, which lasts until the last of them and of
/// its frames is gone. Thread-safe. Calls throw Error.
class Cluster {
 public:
  /// One node in this process. It takes the options "threads", "memory" and "temp-dir".
  static Cluster embedded(const Setting auto&... settings) { return Cluster(core::options_of(settings...)); }

  /// A cluster of daemons, by the address of any of them. It takes the options "secret-file" and "wait-nodes".
  static Cluster connect(const std::string& address, const Setting auto&... settings) {
    return Cluster(core::options_of(Option{"cluster", address}, settings...));
  }
  /// Likewise, by the file that its nodes were given as `--rendezvous`.
  static Cluster rendezvous(const std::string& file, const Setting auto&... settings) {
    return Cluster(core::options_of(Option{"rendezvous", file}, settings...));
  }

  /// Starts daemons on this machine, which end with this cluster. It also takes the options "copies" and "plugin".
  static Cluster local(unsigned nodes, const Setting auto&... settings) {
    return Cluster(core::options_of(Option{"local-nodes", std::to_string(nodes)}, settings...));
  }

  /// The frame that has this name, as the shell's `load` gives one.
  Frame frame(const std::string& name) const;

  /// Starts a task over all chunks of a frame, and returns at once.
  template <core::Maps Task>
  Future<Task> submit(Task task, const Frame& over) const {
    auto submission = core::submit(node_, core::call_of(task), over);
    return {std::move(task), std::move(submission)};
  }

 private:
  friend struct core::Access;
  Cluster() = default;
  explicit Cluster(const std::vector<Option>& options);

  std::shared_ptr<core::Node> node_;
};

}  // namespace cleave
