#include "mrtask/runtime/completer.h"

#include <utility>

#include "base/assert.h"

namespace cleave::core {

Completer::Ptr Completer::root(std::size_t pending, std::function<void(std::exception_ptr)> done) {
  CLEAVE_ASSERT(pending > 0 && done != nullptr);
  auto root = std::make_shared<Completer>();
  root->tree_ = std::make_shared<Tree>();
  root->tree_->done = std::move(done);
  root->pending_ = pending;
  return root;
}

Completer::Ptr Completer::child(Ptr parent, std::size_t pending, std::function<void()> completion) {
  CLEAVE_ASSERT(pending > 0 && parent->pending_ > 0);
  auto child = std::make_shared<Completer>();
  child->tree_ = parent->tree_;
  child->parent_ = std::move(parent);
  child->pending_ = pending;
  child->completion_ = std::move(completion);
  return child;
}

void Completer::arrive() {
  CLEAVE_ASSERT(pending_ > 0);
  Ptr ancestor;  // Keeps `node` alive once its child has let go of it.
  for (Completer* node = this; --node->pending_ == 0; node = ancestor.get()) {
    if (!node->parent_) return std::exchange(node->tree_->done, nullptr)(node->tree_->failure);
    if (const auto completion = std::exchange(node->completion_, nullptr)) node->attempt(completion);
    ancestor = std::exchange(node->parent_, nullptr);
  }
}

void Completer::fail(std::exception_ptr failure) {
  CLEAVE_ASSERT(failure != nullptr);
  if (!tree_->failed.exchange(true)) tree_->failure = std::move(failure);
}

}  // namespace cleave::core
