#include "tools/signals.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace cleave::tools {
namespace {

std::atomic<int> caught = 0;
std::atomic<std::time_t> caught_at = 0;
std::atomic<bool> pipe_broke = false;

void on_signal(int number) {
  // Signals come in bursts, such as from `timeout`; only a later one means that the user has lost patience.
  const std::time_t now = std::time(nullptr);
  if (caught.exchange(number) == 0) {
    caught_at = now;
  } else if (now - caught_at >= 2) {
    _exit(130);
  }
}

void handle(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  sigaction(number, &action, nullptr);
}

}  // namespace

void catch_signals() {
  handle(SIGINT, on_signal);
  handle(SIGTERM, on_signal);
  struct sigaction hangup{};
  if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) handle(SIGHUP, on_signal);  // nohup
  handle(SIGPIPE, [](int /*number*/) { pipe_broke = true; });
  handle(SIGXFSZ, SIG_IGN);
}

bool stop_requested() { return caught != 0; }

bool reader_has_gone() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return pipe_broke && poll(&output, 1, 0) > 0;
}

bool resume_after_interrupt() {
  int interrupt = SIGINT;
  caught.compare_exchange_strong(interrupt, 0);
  return caught == 0;
}

}  // namespace cleave::tools
