
#include "base/text.h"
#include "tools/command.h"
#include "tools/command_line.h"
#include "tools/shell.h"
#include "tools/signals.h"
#include "tools/terminal.h"

namespace cleave::tools {
namespace {

std::string overview() {
  return core::cat("Split datasets: exactly, fast, and the same everywhere.\n\nUsage: cleave COMMAND [OPTIONS]\n\n",
                   list_of_commands(false),
                   "  shell       Work on frames in memory, at a prompt or from a script\n\n"
                   "For example: cleave split data.csv --ratios 70,15,15 --stratify label -o out\n"
                   "Each command has --help.\n");
}

bool takes_next_word(const std::string& word) {
  return std::ranges::any_of(core::all_commands(), [&](const core::Command& command) {
    const CommandOptions own(command, true);
    return std::ranges::any_of(own.options.declared(), [&](const auto& option) { return awaits_value(option, word); });
  });
}

int run(std::vector<std::string> words) {
  // Options may also stand before the command.
  std::size_t at = 0;
  while (at < words.size() && words[at].starts_with('-')) at += takes_next_word(words[at]) ? 2 : 1;
  if (at >= words.size() || (words[at] == "help" && at + 1 == words.size())) {
    const auto given = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    if (!given("--version") && !given("--help") && !given("-h") && !given("help")) {
      core::fail_usage("say what to do, such as split, describe or shell; see cleave --help");
    }
    print(given("--version") ? "cleave " CLEAVE_VERSION "\n" : overview());
    return 0;
  }
  if (words[at] == "help") return run({words[at + 1], "--help"});
  const std::string command = words[at];
  words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
  if (command == "shell") return run_shell(words);
  Session session;
  return run_command(session, command, words);
}

}  // namespace
}  // namespace cleave::tools

int main(int count, char** words) {
  cleave::tools::catch_signals();
  try {
    return cleave::tools::run({words + 1, words + count});
  } catch (...) {
    return cleave::tools::report("cleave", std::current_exception());
  }
}
