#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>

namespace cleave::core {

/// One node of a tree of work in which no thread waits: the last child to finish runs its parent's completion.
///
/// A failure anywhere marks the whole tree. Work that has not started sees that and only arrives; completions are
/// skipped; and once all that had started has arrived, the root hands the first failure on, once. Thread-safe.
class Completer {
 public:
  using Ptr = std::shared_ptr<Completer>;

  /// `done` runs after `pending` arrivals, with the first failure or null. It must not throw.
  static Ptr root(std::size_t pending, std::function<void(std::exception_ptr)> done);
  /// Counts as one of the parent's arrivals, after `pending` arrivals of its own and then its completion.
  static Ptr child(Ptr parent, std::size_t pending, std::function<void()> completion);

  void arrive();
  void fail(std::exception_ptr failure);
  bool failed() const { return tree_->failed; }

  /// Runs `work` unless the tree has failed, and fails the tree if it throws.
  template <class Work>
  void attempt(Work&& work) {
    try {
      if (!failed()) work();
    } catch (...) {
      fail(std::current_exception());
    }
  }

 private:
  struct Tree {
    std::atomic<bool> failed = false;
    /// Written by the thread that sets `failed`, and read only after all have arrived.
    std::exception_ptr failure;
    std::function<void(std::exception_ptr)> done;
  };

  Ptr parent_;
  std::shared_ptr<Tree> tree_;
  std::atomic<std::size_t> pending_ = 0;
  std::function<void()> completion_;
};

}  // namespace cleave::core
