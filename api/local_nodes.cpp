#include "api/local_nodes.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <ranges>

#include "api/connect.h"
#include "base/machine.h"
#include "base/text.h"
#include "net/secret.h"

namespace cleave::core {
namespace {

constexpr int secret_descriptor = 3;

/// The end to read, and the end to write.
std::pair<File, File> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_on_file("make", "a pipe");
  std::pair files(File::duplicate(ends[0], "a pipe"), File::duplicate(ends[1], "a pipe"));
  for (const int end : ends) close(end);
  return files;
}

}  // namespace

LocalNodes::LocalNodes(unsigned count, const std::vector<std::string>& options, bool show_logs)
    : secret_(new_secret()) {
  try {
    start(options, show_logs);
    address_ = await_ready(children_.front());
    std::vector<std::string> joining = options;
    joining.insert(joining.end(), {"--join", address_});
    while (children_.size() < count) start(joining, show_logs);
    for (Child& child : children_ | std::views::drop(1)) await_ready(child);
  } catch (...) {
    stop();
    throw;
  }
}

LocalNodes::~LocalNodes() { stop(); }

void LocalNodes::start(std::vector<std::string> words, bool show_logs) {
  words.insert(words.begin(), {daemon_path(), "--until-eof", "--secret-file", cat("/dev/fd/", secret_descriptor)});
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  auto [input, lifeline] = make_pipe();
  auto [output, daemon_output] = make_pipe();
  auto [secret_reader, secret_writer] = make_pipe();
  secret_writer.write(secret_);
  secret_writer.close();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, daemon_output.descriptor(), STDOUT_FILENO);
  if (!show_logs) posix_spawn_file_actions_adddup2(&actions, daemon_output.descriptor(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, secret_reader.descriptor(), secret_descriptor);
  // In a group of their own, they do not get the Ctrl-C that is meant for one job.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t id = 0;
  errno = posix_spawn(&id, pointers[0], &actions, &attributes, pointers.data(), environ);
  const bool started = errno == 0;
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (!started) fail_on_file("start", words[0]);
  children_.push_back({id, std::move(lifeline), std::move(output)});
}

std::string LocalNodes::await_ready(Child& child) {
  constexpr int patience_ms = 60'000;
  std::string line;
  std::string last_line = "it gave no answer";
  pollfd readable{child.output.descriptor(), POLLIN, 0};
  for (char letter = 0;
       TEMP_FAILURE_RETRY(poll(&readable, 1, patience_ms)) > 0 && child.output.read_some({&letter, 1}) == 1;) {
    if (letter != '\n') {
      line += letter;
    } else if (line.starts_with("ready ")) {
      child.output = {};  // Its later logs are not wanted, and must not fill the pipe.
      return line.substr(6);
    } else {
      last_line = std::exchange(line, {});
    }
  }
  fail("a local node did not start: ", last_line);
}

void LocalNodes::stop() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  for (Child& child : children_) child.lifeline = {};
  for (const Child& child : std::exchange(children_, {})) {
    while (waitpid(child.id, nullptr, WNOHANG) == 0) {
      if (std::chrono::steady_clock::now() > deadline) kill(child.id, SIGKILL);
      std::this_thread::sleep_for(1ms);
    }
  }
}

}  // namespace cleave::core
