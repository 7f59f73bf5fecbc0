#include "tests/support/simulator.h"

#include <cstdio>
#include <cstdlib>

#include "base/hash.h"
#include "base/text.h"
#include "net/messenger.h"

namespace cleave::core {

using namespace std::chrono_literals;

class Simulator::Process::Endpoint final : public Transport {
 public:
  explicit Endpoint(Process& process) : process_(process), simulator_(process.simulator_) {}
  ~Endpoint() override { process_.turn_ = nullptr; }

  std::uint16_t port() const override { return 0; }
  void send(const Route& to, std::string_view header, std::string_view payload) override {
    simulator_.send(process_, to, header, payload);
  }
  bool receive(const std::function<void(const Route&, std::string_view)>& accept) override {
    for (std::uint64_t left = 1 + simulator_.random_.next_below(8); left > 0 && !process_.inbox_.empty(); --left) {
      accept(process_.inbox_.front().first, process_.inbox_.front().second);
      process_.inbox_.pop_front();
    }
    return false;
  }
  void wait(std::chrono::milliseconds /*timeout*/) override {}
  void wake() override {
    simulator_.schedule({}, &process_, [process = &process_] { process->take_turn(); });
  }
  bool takes_turns(const std::function<void()>& turn) override {
    process_.turn_ = turn;
    process_.tick();
    return true;
  }
  Trouble trouble(const Route& route) override {
    const Process* other = simulator_.end_of(route);
    if (other == nullptr || other->state_ == State::killed || simulator_.is_over_) return Trouble::closed;
    return other->state_ == State::vanished && !route.dialled ? Trouble::unacknowledged : Trouble::none;
  }
  void hang_up(const std::string& /*address*/) override {}

 private:
  Process& process_;
  Simulator& simulator_;
};

Simulator::Process::Process(Simulator& simulator, std::size_t number, std::string address)
    : simulator_(simulator), number_(number), address_(std::move(address)) {}

std::unique_ptr<Transport> Simulator::Process::transport() { return std::make_unique<Endpoint>(*this); }

void Simulator::Process::start_thread(std::function<void()> body) {
  static const std::function<bool()> at_once = [] { return true; };
  Thread& thread = simulator_.threads_.emplace_back();
  thread.process = this;
  thread.is_ready = &at_once;
  thread.native = std::thread([&simulator = simulator_, &thread, body = std::move(body)]() mutable {
    thread.turn.acquire();
    std::exchange(body, nullptr)();
    thread.has_ended = true;
    simulator.next_thread().turn.release();
  });
}

void Simulator::Process::sleep(Duration time) {
  simulator_.wait(time, [this] { return simulator_.is_over_; });
}

void Simulator::Process::resume() {
  state_ = State::running;
  for (auto& event : std::exchange(overdue_, {}))
    simulator_.schedule(Duration(simulator_.random_.next_below(1000)), this, std::move(event));
}

void Simulator::Process::spawn(std::function<void()> work) {
  Random& random = simulator_.random_;
  const Duration delay(random.next_below(random.next_below(100) == 0 ? 200'000 : 500));
  simulator_.schedule(delay, this, [this, work = std::move(work)] {
    work();
    simulator_.count_step();
  });
}

void Simulator::Process::wait_until(std::chrono::milliseconds timeout, const std::function<bool()>& is_ready) {
  simulator_.wait(timeout, is_ready);
}

void Simulator::Process::take_turn() const {
  if (turn_) turn_();
}

void Simulator::Process::tick() {
  simulator_.schedule(Messenger::heartbeat_interval, this, [this] {
    take_turn();
    if (turn_) tick();
  });
}

Simulator::Simulator(std::uint64_t seed) : seed_(seed), random_(mix(seed)), running_(&threads_.emplace_back()) {}

Simulator::Process& Simulator::add_process(const std::string& address) {
  return *(listeners_[address] = &processes_.emplace_back(*this, processes_.size(), address));
}

void Simulator::after_steps(std::uint64_t steps, std::function<void()> event) {
  on_steps_.emplace(steps_ + steps, std::move(event));
}

void Simulator::end() {
  is_over_ = true;
  on_steps_.clear();
  std::erase_if(events_, [](const auto& event) { return event.second.process == nullptr; });
  for (Process& process : processes_) process.resume();
  wait(24h, [this] { return std::all_of(++threads_.begin(), threads_.end(), std::mem_fn(&Thread::has_ended)); });
  for (Thread& thread : threads_) {
    if (thread.native.joinable()) thread.native.join();
  }
}

void Simulator::schedule(Duration delay, Process* process, std::function<void()> event) {
  events_.emplace(now_ + delay, Event{process, std::move(event)});
}

void Simulator::count_step() {
  ++steps_;
  while (!on_steps_.empty() && on_steps_.begin()->first <= steps_)
    after({}, std::move(on_steps_.extract(on_steps_.begin()).mapped()));
}

Simulator::Process* Simulator::end_of(const Route& route) {
  if (!route.dialled) return &processes_[route.descriptor];
  const auto listener = listeners_.find(route.name);
  return listener == listeners_.end() ? nullptr : listener->second;
}

void Simulator::send(const Process& from, const Route& to, std::string_view header, std::string_view payload) {
  history_ = mix(history_ ^ hash_bytes(header)) + payload.size();
  if (!payload.empty()) count_step();
  Process* receiver = end_of(to);
  if (is_over_ || receiver == nullptr || receiver->state_ >= Process::State::killed) return;
  if (network.severed.contains(from.address_) && network.severed.contains(receiver->address_)) return;
  if (random_.next_below(100) < network.drop_percent) return;
  const Route back = to.dialled ? Route{"", false, static_cast<int>(from.number_)} : Route{from.address_};
  for (int copies = random_.next_below(100) < network.repeat_percent ? 2 : 1; copies > 0; --copies) {
    const Duration delay(random_.next_below(8) == 0 ? random_.next_below(network.longest_delay.count() + 1) : 0);
    schedule(100us + delay, nullptr, [this, receiver, packet = std::pair(back, cat(header, payload))]() mutable {
      receiver->inbox_.push_back(std::move(packet));
      if (receiver->is_running()) return receiver->take_turn();
      schedule({}, receiver, [receiver] { receiver->take_turn(); });
    });
  }
}

void Simulator::wait(Duration timeout, const std::function<bool()>& is_ready) {
  Thread& own = *running_;
  own.is_ready = &is_ready;
  own.deadline = now_ + timeout;
  Thread& next = next_thread();
  if (&next == &own) return;
  next.turn.release();
  own.turn.acquire();
}

Simulator::Thread& Simulator::next_thread() {
  while (true) {
    TimePoint first_deadline = TimePoint::max();
    for (Thread& thread : threads_) {
      if (thread.is_ready == nullptr || (thread.process != nullptr && !thread.process->is_running())) continue;
      if (now_ >= thread.deadline || (*thread.is_ready)()) {
        thread.is_ready = nullptr;
        return *(running_ = &thread);
      }
      first_deadline = std::min(first_deadline, thread.deadline);
    }
    run_event(first_deadline);
  }
}

void Simulator::run_event(TimePoint until) {
  now_ = events_.empty() ? until : std::min(until, events_.begin()->first);
  if (now_ > TimePoint(20min)) {
    std::fputs(cat("the simulation of seed ", seed_, " hangs\n").c_str(), stderr);
    std::abort();
  }
  if (events_.empty() || events_.begin()->first > now_) return;
  Event event = std::move(events_.extract(events_.begin()).mapped());
  history_ = mix(history_ + static_cast<std::uint64_t>(now_.time_since_epoch().count()));
  if (event.process == nullptr || event.process->is_running()) return event.run();
  event.process->overdue_.push_back(std::move(event.run));
}

}  // namespace cleave::core
