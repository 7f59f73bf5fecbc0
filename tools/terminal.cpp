#include "tools/terminal.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/file.h"
#include "base/text.h"
#include "net/call.h"
#include "ops/show/text_table.h"
#include "tools/log.h"
#include "tools/signals.h"

namespace cleave::tools {
namespace {

using core::cat;

void print_to_stderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

bool is_smart_terminal(int descriptor) {
  const char* kind = secure_getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

bool has_colour(int descriptor) {
  const char* no_colour = secure_getenv("NO_COLOR");
  return is_smart_terminal(descriptor) && (no_colour == nullptr || *no_colour == '\0');
}

std::string painted(std::string_view text, std::string_view colour, int descriptor) {
  return has_colour(descriptor) ? core::coloured(text, colour) : std::string(text);
}

void Terminal::note(const std::string& text) {
  if (!quiet_) say("note:", "36", text);
}

void Terminal::warn(const std::string& text) { say("warning:", "33", text); }

void Terminal::say(std::string_view kind, std::string_view colour, const std::string& text) {
  if (!said_.insert(text).second) return;
  clear_bar();
  print_to_stderr(cat(painted(kind, colour, STDERR_FILENO), " ", core::spelled(text), "\n"));
}

void Terminal::stage(const std::string& name) {
  stage_ = name;
  if (!verbose_) return;
  clear_bar();
  log_info(name);
}

void Terminal::progress(std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t width = 30;
  if (quiet_ || total == 0 || seconds() < 1 || !is_smart_terminal(STDERR_FILENO)) return;
  std::string bar;
  for (std::uint64_t i = 0; i < width; ++i) bar += i < done * width / total ? "█" : "░";
  print_to_stderr(cat("\r", bar, " ", done * 100 / total, "% ", core::printable(stage_), "\x1b[K"));
  bar_shown_ = true;
}

bool Terminal::interrupted() { return stop_requested(); }

double Terminal::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Terminal::clear_bar() {
  if (std::exchange(bar_shown_, false)) print_to_stderr("\r\x1b[K");
}

void print(std::string_view text) { core::File::duplicate(STDOUT_FILENO, "standard output").write(text); }

int report(std::string_view program, const std::exception_ptr& failure) {
  if (reader_has_gone()) return 128 + SIGPIPE;  // As for a program that the signal ends, such as cat.
  const Error error = core::Outcome::of(failure).error.value_or(Error(Failure::failed, ""));
  print_to_stderr(cat(painted(cat(program, ":"), "1;31", STDERR_FILENO), " ", core::spelled(error.what()), "\n"));
  return error.failure() == Failure::usage ? 2 : error.failure() == Failure::cancelled ? 130 : 1;
}

}  // namespace cleave::tools
