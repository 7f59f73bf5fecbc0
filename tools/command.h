#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "api/verbs.h"
#include "tools/command_line.h"

namespace cleave::tools {

/// Where commands run: one on the command line, or many in a shell.
class Session {
 public:
  explicit Session(bool is_shell) : is_shell_(is_shell) {}

  bool is_shell() const { return is_shell_; }
  /// The options of the program, which its commands inherit.
  core::Arguments& options() { return options_; }
  /// Started on first use.
  const std::shared_ptr<core::Node>& node();

 private:
  bool is_shell_;
  core::Arguments options_;
  std::shared_ptr<core::Node> node_;
};

/// The options that start a session, and cannot change within it.
bool starts_session(const core::OptionInfo& option);
Syntax syntax_of(const core::Verb& verb, bool in_shell);
std::string list_of_verbs(bool in_shell);

/// Runs a verb and shows its result. Returns the exit status, or throws.
int run_command(Session& session, const std::string& verb, std::span<const std::string> words);

}  // namespace cleave::tools
