#include "tools/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "cleave/options.h"
#include "tools/terminal.h"

namespace cleave::tools {
namespace {

using core::cat;

std::string help_for(const Syntax& syntax) {
  constexpr std::size_t help_column = 26;
  std::string help = cat(syntax.summary, ".\n\nUsage: ", syntax.usage, " [OPTIONS]\n");
  std::string_view group;
  for (const core::OptionInfo& option : syntax.options) {
    if (std::exchange(group, option.group) != option.group) help += cat("\n", group, ":\n");
    std::string line =
        cat("  ", option.letter != 0 ? cat("-", option.letter, ", ") : "", "--", option.name, " ", option.placeholder);
    line.resize(std::max(line.size() + 1, help_column), ' ');
    help += cat(line, option.help, "\n");
  }
  return help;
}

[[noreturn]] void fail_unknown(const Syntax& syntax, const std::string& word) {
  std::vector<std::string> names;
  names.reserve(syntax.options.size());
  for (const core::OptionInfo& option : syntax.options) names.push_back(cat("--", option.name));
  const std::string name = word.substr(0, word.find('='));
  core::fail_usage("there is no option ", core::quote(name), " here; did you mean ",
                   core::nearest(name, names).value_or(""), "? See --help");
}

}  // namespace

std::optional<core::Arguments> parse_words(const Syntax& syntax, std::span<const std::string> words) {
  CLI::App app;
  core::Arguments arguments;
  app.allow_extras();
  app.add_option("operands", arguments.operands);
  for (const core::OptionInfo& option : syntax.options) {
    const std::string names = cat(option.letter != 0 ? cat("-", option.letter, ",") : "", "--", option.name);
    if (option.takes == core::Takes::nothing) {
      app.add_flag_callback(names, [&arguments, option] { arguments.options[std::string(option.name)] = {""}; })
          ->disable_flag_override();
      continue;
    }
    const auto keep = [&arguments, option](const CLI::results_t& values) {
      arguments.options[std::string(option.name)] = values;
      return true;
    };
    CLI::Option* added =
        app.add_option(names, CLI::callback_t(keep))->type_name(std::string(option.placeholder))->take_all();
    if (option.takes == core::Takes::paths) added->expected(1, -1)->allow_extra_args();
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(help_for(syntax));
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    core::fail_usage(error.what());
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") fail_unknown(syntax, word);
  }
  return arguments;
}

}  // namespace cleave::tools
