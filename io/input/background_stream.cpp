#include <deque>

#include "io/input/stream.h"
#include "mrtask/runtime/background.h"

namespace cleave::core {
namespace {

class BackgroundStream final : public Stream {
 public:
  BackgroundStream(std::unique_ptr<Stream> source, std::function<bool()> meanwhile)
      : source_(std::move(source)), meanwhile_(std::move(meanwhile)) {}

  std::size_t read(std::span<char> into) override {
    while (handed_ == current_.size()) {
      while (must_wait() && meanwhile_()) throw_if_abandoned();
      Lock lock(mutex_);
      while (ready_.empty() && !has_ended_) {
        changed_.wait_for(mutex_, abandon_interval);
        throw_if_abandoned();
      }
      if (ready_.empty()) {
        lock.unlock();
        filling_.wait();
        return 0;
      }
      current_ = std::move(ready_.front());
      ready_.pop_front();
      handed_ = 0;
      changed_.notify_all();
    }
    const std::size_t count = view_of(current_).copy(into.data(), into.size(), handed_);
    handed_ += count;
    return count;
  }

 private:
  bool must_wait() {
    const Lock lock(mutex_);
    return ready_.empty() && !has_ended_;
  }

  void fill_blocks() {
    constexpr std::size_t most_ready = 4;
    try {
      for (std::size_t count = Input::spool_block; count == Input::spool_block;) {
        Array<char> block(Input::spool_block);
        block.resize(count = source_->fill(block));
        Lock lock(mutex_);
        ready_.push_back(std::move(block));
        changed_.notify_all();
        while (ready_.size() >= most_ready) {
          changed_.wait_for(mutex_, abandon_interval);
          throw_if_abandoned();
        }
      }
    } catch (...) {
      end();
      throw;
    }
    end();
  }

  void end() {
    const Lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  std::unique_ptr<Stream> source_;
  std::function<bool()> meanwhile_;
  Array<char> current_;
  std::size_t handed_ = 0;
  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<Array<char>> ready_ GUARDED_BY(mutex_);
  bool has_ended_ GUARDED_BY(mutex_) = false;
  /// It comes last, so that it starts after the others are made and ends before they go.
  Background filling_{[this] { fill_blocks(); }};
};

}  // namespace

std::unique_ptr<Stream> read_in_background(std::unique_ptr<Stream> source, std::function<bool()> meanwhile) {
  return std::make_unique<BackgroundStream>(std::move(source), std::move(meanwhile));
}

}  // namespace cleave::core
