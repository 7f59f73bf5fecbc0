#include "tools/command.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "mrtask/runtime/background.h"
#include "ops/table/output_options.h"
#include "tools/command_line.h"
#include "tools/show.h"
#include "tools/terminal.h"

namespace cleave::tools {
namespace {

using core::cat;

bool is_offered(const core::Command& command, bool in_shell) {
  return in_shell || command.where == core::Where::anywhere;
}

void inherit_from_shell(const Session& session, std::vector<Option>& own) {
  for (const Option& option : own) {
    if (starts_session(option.name))
      core::fail_usage("--", option.name, " holds for the whole shell; give it to cleave shell");
  }
  for (const Option& option : session.inherited) {
    if (std::ranges::count(own, option.name, &Option::name) == 0) own.push_back(option);
  }
}

}  // namespace

const std::shared_ptr<core::Node>& Session::node() {
  if (Terminal terminal(true, false); !started) started = core::start_node(cluster, terminal);
  return started;
}

CommandOptions::CommandOptions(const core::Command& command, bool in_shell)
    : request(command.make()), options(command.name) {
  request->declare(options);
  cluster.declare(options);
  common.declare(options);
  if (!in_shell) options.drop_section(core::frames_section);
}

bool starts_session(std::string_view option) { return std::ranges::count(core::ClusterOptions::names(), option) > 0; }

std::string list_of_commands(bool in_shell) {
  std::string list;
  for (const core::Command& command : core::all_commands()) {
    if (is_offered(command, in_shell))
      list += cat("  ", command.name, std::string(12 - command.name.size(), ' '), command.summary, "\n");
  }
  return list;
}

int run_command(Session& session, const std::string& name, std::span<const std::string> words) {
  // Filling the options may already read a manifest.
  Terminal before_options(true, false);
  const core::DriverScope scope(before_options);
  const core::Command& command = core::find_command(name);
  if (!is_offered(command, session.is_shell)) core::fail_usage(name, " works on frames, in the shell: cleave shell");
  CommandOptions own(command, session.is_shell);
  auto arguments = parse_words(own.options, words, session.is_shell ? name : "cleave " + name, command.summary);
  if (!arguments) return 0;
  if (session.is_shell) inherit_from_shell(session, arguments->options);
  own.options.fill_operands(arguments->operands);
  own.options.fill(arguments->options);
  own.cluster.shows_logs = own.common.verbose;
  if (!session.is_shell) session.cluster = own.cluster;

  Terminal terminal(own.common.quiet, own.common.verbose);
  core::Json result = own.request->run({[&] { return session.node(); }, terminal, session.is_shell});
  terminal.clear_bar();
  if (own.common.json) {
    if (session.is_shell) result["seconds"] = terminal.seconds();
    print(core::json_text(result, !session.is_shell));
  } else {
    const std::string output = own.options.is_given("output") ? own.options.find("output")->values.front() : "";
    show(name, result, {output, own.options.is_given("dry-run"), own.common.quiet});
  }
  return result.value("findings", core::Json::array()).empty() ? 0 : 3;
}

}  // namespace cleave::tools
