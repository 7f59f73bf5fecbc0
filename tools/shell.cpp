#include "tools/shell.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/text.h"
#include "mrtask/cluster/node.h"
#include "tools/command.h"
#include "tools/command_line.h"
#include "tools/completion.h"
#include "tools/prompt.h"
#include "tools/signals.h"
#include "tools/terminal.h"
#include "tools/words.h"

namespace cleave::tools {
namespace {

using core::cat;

constexpr int watch_interval_ms = 100;

class Shell {
 public:
  explicit Shell(Session session) : session_(std::move(session)) { session_.node(); }

  /// Stops at the first command that fails, and returns its exit status.
  int run(std::string_view text, const std::string& file = {}, std::size_t lines_before = 0) {
    const Script script = read_script(text);
    for (const auto& [words, line] : script.statements) {
      try {
        if (script.ends_in_quotes) core::fail_usage("a quote is not closed");
        if (stop_requested()) throw Error(Failure::cancelled, "interrupted");
        if (const int status = words.empty() ? 0 : run_statement(words); status != 0 || ended_) return status;
      } catch (...) {
        return report(file.empty() || script.ends_in_quotes
                          ? "cleave"
                          : cat(core::printable(file), ", line ", lines_before + line),
                      std::current_exception());
      }
    }
    return 0;
  }

  /// Runs each command as soon as it has come, so that another program can talk to the shell through pipes.
  int follow(const core::File& input, const std::string& file) {
    std::string pending;
    std::size_t lines = 0;
    for (bool more = true; more && !ended_;) {
      for (pollfd readable{input.descriptor(), POLLIN, 0}; poll(&readable, 1, watch_interval_ms) <= 0;) throw_if_over();
      char letter = '\n';
      more = input.read_some({&letter, 1}) == 1;
      pending += letter;
      const bool continued = pending.ends_with("\\\n") || pending.ends_with("\\\r\n");
      if (more && (letter != '\n' || continued || read_script(pending).ends_in_quotes)) continue;
      if (const int status = run(pending, file, lines); status != 0) return status;
      lines += std::ranges::count(std::exchange(pending, {}), '\n');
    }
    return 0;
  }

  int converse() {
    print("cleave " CLEAVE_VERSION ". Type help for the commands, Tab to complete, Ctrl-D to leave.\n");
    Prompt prompt([this](std::string_view before) { return complete(session_, before); });
    while (!ended_ && resume_after_interrupt()) {
      const auto line = read_while_cluster_lasts(prompt);
      if (!line) break;
      if (!line->empty()) run(*line);
    }
    return 0;
  }

 private:
  void throw_if_over() {
    if (stop_requested()) throw Error(Failure::cancelled, "interrupted");
    if (const auto ending = session_.node()->ending()) core::fail(ending->reason);
  }

  std::optional<std::string> read_while_cluster_lasts(Prompt& prompt) {
    std::jthread watcher([node = session_.node(), reader = pthread_self()](const std::stop_token& done) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      for (std::condition_variable_any pause; !done.stop_requested();) {
        if (node->ending()) pthread_kill(reader, SIGINT);
        pause.wait_for(lock, done, std::chrono::milliseconds(watch_interval_ms), [] { return false; });
      }
    });
    auto line = prompt.read();
    if (const auto ending = session_.node()->ending()) core::fail(ending->reason);
    return line;
  }

  int run_statement(const std::vector<std::string>& words) {
    ended_ = words[0] == "exit" || words[0] == "quit";
    if (ended_) return 0;
    if (words[0] != "help") return run_command(session_, words[0], std::span(words).subspan(1));
    if (words.size() > 1 && !words[1].starts_with('-'))
      return run_command(session_, words[1], std::array{std::string("--help")});
    const std::string help =
        cat(list_of_commands(true), "  help        This list, or the options of one command: help split\n",
            "  exit        Leave the shell\n\nWhere a command takes INPUT, it takes a frame too.\n");
    const bool as_json = words.size() > 1 || std::ranges::count(session_.inherited, "json", &Option::name) > 0;
    print(as_json ? core::json_text({{"help", help}, {"seconds", 0}}) : help);
    return 0;
  }

  Session session_;
  bool ended_ = false;
};

}  // namespace

int run_shell(std::span<const std::string> words) {
  Session session{.is_shell = true};
  core::CommonOptions common;
  std::vector<std::string> files;
  std::optional<std::string> commands;
  core::OptionSet options("shell");
  options.operands("[SCRIPT]", files);
  options.section("Script");
  options.text("command", commands, "COMMANDS", "run these, separated by semicolons").letter = 'c';
  session.cluster.declare(options);
  common.declare(options);
  const auto arguments =
      parse_words(options, words, "cleave shell", "Work on frames in memory, at a prompt or from a script");
  if (!arguments) return 0;
  options.fill_operands(arguments->operands);
  options.fill(arguments->options);
  session.cluster.shows_logs = common.verbose;
  std::ranges::copy_if(arguments->options, std::back_inserter(session.inherited),
                       [](const Option& option) { return option.name != "command" && !starts_session(option.name); });

  if (files.size() + (commands ? 1 : 0) > 1) core::fail_usage("shell takes -c 'COMMANDS' or one SCRIPT");
  if (commands) return Shell(std::move(session)).run(*commands);
  if (files.empty() && isatty(STDIN_FILENO) != 0) return Shell(std::move(session)).converse();
  const bool from_file = !files.empty() && files[0] != "-";
  const core::File script =
      from_file ? core::File(files[0], O_RDONLY, files[0]) : core::File::duplicate(STDIN_FILENO, "standard input");
  return Shell(std::move(session)).follow(script, from_file ? files[0] : "");
}

}  // namespace cleave::tools
