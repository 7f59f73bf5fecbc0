#include "api/submission.h"

#include <future>

#include "api/access.h"
#include "api/spelled_errors.h"
#include "mrtask/user/user_task.h"

namespace cleave::core {

class Submission final : public Observer {
 public:
  explicit Submission(std::function<Submitted(Observer&)> drive)
      : done_(std::async(std::launch::async, [this, drive = std::move(drive)] {
          Submitted left = with_spelled_errors([&] { return drive(*this); });
          fraction_ = 1;
          return left;
        })) {}

  const Submitted& wait() const {
    Executor::refuse_to_wait_on_worker();
    return done_.get();
  }

  double fraction() const { return fraction_; }
  void cancel() { cancelled_ = true; }

  void progress(std::uint64_t done, std::uint64_t total) override {
    fraction_ = static_cast<double>(done) / static_cast<double>(total);
  }
  bool interrupted() override { return cancelled_; }

 private:
  std::atomic<bool> cancelled_ = false;
  std::atomic<double> fraction_ = 0;
  /// Last, so that the thread starts after the rest is made, and is joined before the rest goes.
  std::shared_future<Submitted> done_;
};

std::shared_ptr<Submission> submit_job(const std::shared_ptr<Node>& node, const std::string& description,
                                       std::vector<FrameHandle> frames, std::function<Submitted(Job&)> body) {
  Executor::refuse_to_wait_on_worker();
  return std::make_shared<Submission>(
      [node, description, frames = std::move(frames), body = std::move(body)](Observer& observer) {
        Submitted left;
        run_job(node, observer, description, frames, [&](Job& job) { left = body(job); });
        return left;
      });
}

std::shared_ptr<Submission> submit(const std::shared_ptr<Node>& node, const UserTaskCall& call, const Frame& frame) {
  return submit_job(node, call.name, {Access::handle(frame)}, [call](Job& job) {
    UserTaskResult out = run_user_task(job, call, job.frame());
    return Submitted{std::move(out.result),
                     out.frame ? job.commit({{"", std::move(*out.frame)}}) : std::vector<FrameHandle>{}};
  });
}

UserTask::Partial result_of(Submission& submission) { return submission.wait().result; }

Frame frame_of(Submission& submission, std::size_t index) {
  if (index >= submission.wait().frames.size()) fail_usage("the task has no outputs(), so it makes no frame");
  return Access::frame(submission.wait().frames[index]);
}

double progress_of(const Submission& submission) { return submission.fraction(); }

void cancel(Submission& submission) { submission.cancel(); }

}  // namespace cleave::core
