#pragma once

#include "api/commands.h"
#include "api/connect.h"

namespace cleave::tools {

/// Where commands run: one on the command line, or many in a shell.
struct Session {
  /// Started on first use.
  const std::shared_ptr<core::Node>& node();

  bool is_shell = false;
  core::ClusterOptions cluster{};
  /// The options of a shell that its commands inherit.
  std::vector<Option> inherited{};
  std::shared_ptr<core::Node> started{};
};

/// A command's request, with all the options that it takes at a prompt.
struct CommandOptions {
  CommandOptions(const core::Command& command, bool in_shell);

  std::unique_ptr<core::Request> request;
  core::ClusterOptions cluster;
  core::CommonOptions common;
  core::OptionSet options;
};

/// Such an option cannot change within a shell.
bool starts_session(std::string_view option);
std::string list_of_commands(bool in_shell);

/// Runs a command and shows its result. Returns the exit status, or throws.
int run_command(Session& session, const std::string& name, std::span<const std::string> words);

}  // namespace cleave::tools
