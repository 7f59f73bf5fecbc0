#pragma once

#include <deque>
#include <list>
#include <map>
#include <semaphore>
#include <set>
#include <thread>

#include "base/random.h"
#include "base/scheduler.h"
#include "net/transport.h"

namespace cleave::core {

/// Processes, their network and their clock, in which one thing happens at a time and a seed decides which. Packets
/// are dropped, delayed and repeated, tasks take any time, and the clock jumps from one event to the next.
///
/// Code that waits, as a job's driver does, needs a stack, and so has a thread. Only one such thread runs at a time:
/// when it waits, it runs the events itself until some thread can go on, and passes the turn to that one.
class Simulator {
 public:
  using Duration = std::chrono::microseconds;

  struct Network {
    std::uint64_t drop_percent = 0;
    std::uint64_t repeat_percent = 0;
    Duration longest_delay{};
    /// No packet passes between these two addresses.
    std::set<std::string> severed{};
  };

  class Process final : public Scheduler {
   public:
    Process(Simulator& simulator, std::size_t number, std::string address);

    const std::string& address() const { return address_; }
    bool is_running() const { return state_ == State::running; }
    /// Call it once.
    std::unique_ptr<Transport> transport();
    /// Runs code that may wait. It must return soon after is_over().
    void start_thread(std::function<void()> body);
    void sleep(Duration time);

    void pause() { state_ = State::paused; }
    void resume();
    /// If its machine goes too, its connections do not close.
    void kill(bool with_machine) { state_ = with_machine ? State::vanished : State::killed; }

    TimePoint now() override { return simulator_.now_; }
    std::uint64_t unique_number() override { return simulator_.random_.next() | 1; }
    void spawn(std::function<void()> work) override;
    void wait_until(std::chrono::milliseconds timeout, const std::function<bool()>& is_ready) override;

   private:
    friend class Simulator;
    class Endpoint;
    enum class State : std::uint8_t { running, paused, killed, vanished };

    void take_turn() const;
    void tick();

    Simulator& simulator_;
    std::size_t number_;
    std::string address_;
    State state_ = State::running;
    std::function<void()> turn_;
    std::deque<std::pair<Route, std::string>> inbox_;
    /// The events that came due while it did not run.
    std::vector<std::function<void()>> overdue_;
  };

  explicit Simulator(std::uint64_t seed);

  /// It takes the address over from any earlier process.
  Process& add_process(const std::string& address);
  /// The thread that made the simulator pauses whenever this process does.
  void run_as(Process& process) { threads_.front().process = &process; }
  void after(Duration delay, std::function<void()> event) { schedule(delay, nullptr, std::move(event)); }
  /// A step is a task's run or a data packet, so this finds the middle of a job however long that takes.
  void after_steps(std::uint64_t steps, std::function<void()> event);
  /// Cuts the network, lets every process run again, and waits for their threads. Call it before their nodes go.
  void end();
  bool is_over() const { return is_over_; }

  Network network;
  std::uint64_t steps() const { return steps_; }
  /// A hash of all that has happened, and when.
  std::uint64_t history() const { return history_; }

 private:
  struct Event {
    Process* process = nullptr;
    std::function<void()> run;
  };
  struct Thread {
    Process* process = nullptr;
    /// Set while it waits.
    const std::function<bool()>* is_ready = nullptr;
    TimePoint deadline{};
    std::binary_semaphore turn{0};
    bool has_ended = false;
    std::thread native{};
  };

  void schedule(Duration delay, Process* process, std::function<void()> event);
  void count_step();
  void send(const Process& from, const Route& to, std::string_view header, std::string_view payload);
  Process* end_of(const Route& route);
  void wait(Duration timeout, const std::function<bool()>& is_ready);
  /// Runs events until a thread can go on, and returns that.
  Thread& next_thread();
  void run_event(TimePoint until);

  const std::uint64_t seed_;
  Random random_;
  TimePoint now_{};
  std::uint64_t steps_ = 0;
  std::uint64_t history_ = 0;
  bool is_over_ = false;
  std::deque<Process> processes_;
  std::map<std::string, Process*> listeners_;
  std::multimap<TimePoint, Event> events_;
  std::multimap<std::uint64_t, std::function<void()>> on_steps_;
  std::list<Thread> threads_;
  Thread* running_;
};

}  // namespace cleave::core
