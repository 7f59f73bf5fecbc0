// A user's task, driven by a thread of its own so that submit() returns at once.

#include <atomic>
#include <future>

#include "api/access.h"
#include "base/text.h"
#include "mrtask/executor.h"
#include "mrtask/user_task.h"

namespace cleave::core {

class Submission final : public Observer {
 public:
  Submission(const std::shared_ptr<Node>& node, const UserTaskCall& call, const FrameHandle& frame)
      : done_(std::async(std::launch::async, [=, this] {
          run_job(node, *this, call.name, {&frame, 1}, [&](Job& job) { drive(job, call); });
          fraction_ = 1;
        })) {}

  UserTask::Partial result() {
    wait();
    return result_;
  }
  Frame frame() {
    wait();
    if (frames_.empty()) fail_usage("the task has no outputs(), so it makes no frame");
    return Access::frame(frames_.front());
  }
  double fraction() const { return fraction_; }
  void cancel() { cancelled_ = true; }

  void progress(std::uint64_t done, std::uint64_t total) override {
    fraction_ = static_cast<double>(done) / static_cast<double>(total);
  }
  bool interrupted() override { return cancelled_; }

 private:
  void drive(Job& job, const UserTaskCall& call) {
    UserTaskResult out = run_user_task(job, call, job.frame());
    if (out.frame) frames_ = job.commit({{"", std::move(*out.frame)}});
    result_ = std::move(out.result);
  }
  void wait() {
    Executor::refuse_to_wait_on_worker();
    done_.get();
  }

  std::atomic<bool> cancelled_ = false;
  std::atomic<double> fraction_ = 0;
  UserTask::Partial result_;
  std::vector<FrameHandle> frames_;
  /// Last, so that the thread starts after the rest is made, and is joined before the rest goes.
  std::shared_future<void> done_;
};

std::shared_ptr<Submission> submit(const std::shared_ptr<Node>& node, const UserTaskCall& call, const Frame& frame) {
  Executor::refuse_to_wait_on_worker();
  return std::make_shared<Submission>(node, call, Access::handle(frame));
}

UserTask::Partial result_of(Submission& submission) { return submission.result(); }
Frame frame_of(Submission& submission) { return submission.frame(); }
double progress_of(const Submission& submission) { return submission.fraction(); }
void cancel(Submission& submission) { submission.cancel(); }

}  // namespace cleave::core
