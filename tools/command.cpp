#include "tools/command.h"

#include <nlohmann/json.hpp>

#include "api/connect.h"
#include "base/text.h"
#include "tools/show.h"
#include "tools/terminal.h"

namespace cleave::tools {
namespace {

using core::cat;
using core::Where;

bool is_offered(const core::Verb& verb, bool in_shell) { return in_shell || verb.where == Where::anywhere; }

/// Moves the options that start a session out of a command's own, and gives the command those that it inherits.
void settle_options(Session& session, core::Arguments& arguments) {
  for (const core::OptionInfo& option : core::all_options()) {
    const std::string name(option.name);
    if (!starts_session(option)) {
      if (session.options().has(name)) arguments.options.try_emplace(name, session.options().all(name));
    } else if (arguments.has(name)) {
      if (session.is_shell()) core::fail_usage("--", name, " holds for the whole shell; give it to cleave shell");
      session.options().options.insert(arguments.options.extract(name));
    }
  }
}

}  // namespace

const std::shared_ptr<core::Node>& Session::node() {
  if (Terminal terminal(true, false); !node_) node_ = core::start_node(options_, terminal);
  return node_;
}

bool starts_session(const core::OptionInfo& option) {
  return option.group == "Running" || option.group == "On a cluster";
}

Syntax syntax_of(const core::Verb& verb, bool in_shell) {
  Syntax syntax{cat(in_shell ? "" : "cleave ", verb.name, verb.operands.empty() ? "" : " ", verb.operands),
                std::string(verb.summary),
                {}};
  for (const core::OptionInfo& option : core::all_options()) {
    if (starts_session(option) || (verb.takes(option) && (in_shell || option.group != "Frames")))
      syntax.options.push_back(option);
  }
  return syntax;
}

std::string list_of_verbs(bool in_shell) {
  std::string list;
  for (const core::Verb& verb : core::all_verbs()) {
    if (is_offered(verb, in_shell))
      list += cat("  ", verb.name, std::string(12 - verb.name.size(), ' '), verb.summary, "\n");
  }
  return list;
}

int run_command(Session& session, const std::string& name, std::span<const std::string> words) {
  const core::Verb& verb = core::find_verb(name);
  if (!is_offered(verb, session.is_shell())) {
    core::fail_usage(name, " works on frames, in the shell: cleave shell");
  }
  auto arguments = parse_words(syntax_of(verb, session.is_shell()), words);
  if (!arguments) return 0;
  settle_options(session, *arguments);
  if (arguments->has("verbose") && !session.is_shell()) session.options().options["verbose"] = {""};
  verb.check(*arguments);

  Terminal terminal(arguments->has("quiet"), arguments->has("verbose"));
  core::Json result = verb.run({[&] { return session.node(); }, terminal, session.is_shell()}, *arguments);
  terminal.clear_bar();
  if (arguments->has("json")) {
    if (session.is_shell()) result["seconds"] = terminal.seconds();
    print(core::json_text(result, !session.is_shell()));
  } else {
    show(verb.name, result, *arguments);
  }
  return result.value("findings", core::Json::array()).empty() ? 0 : 3;
}

}  // namespace cleave::tools
