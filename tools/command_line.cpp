#include "tools/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/text.h"
#include "tools/terminal.h"

namespace cleave::tools {
namespace {

using core::cat;
using core::DeclaredOption;

std::string help_for(const core::OptionSet& options, std::string_view program, std::string_view summary) {
  constexpr std::size_t help_column = 26;
  // Each section stands where its last option was declared.
  std::vector<std::string_view> sections;
  for (const DeclaredOption& option : options.declared()) {
    std::erase(sections, option.section);
    sections.push_back(option.section);
  }
  std::string help =
      cat(summary, ".\n\nUsage: ", program, options.usage().empty() ? "" : " ", options.usage(), " [OPTIONS]\n");
  for (const std::string_view section : sections) {
    help += cat("\n", section, ":\n");
    for (const DeclaredOption& option : options.declared()) {
      if (option.section != section) continue;
      std::string line = cat("  ", option.letter != 0 ? cat("-", option.letter, ", ") : "", "--", option.name, " ",
                             option.placeholder);
      line.resize(std::max(line.size() + 1, help_column), ' ');
      help += cat(line, core::spelled(option.help), "\n");
    }
  }
  return help;
}

[[noreturn]] void fail_unknown(const core::OptionSet& options, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  const auto meant = core::nearest(name.substr(std::min(name.find_first_not_of('-'), name.size())), options.names());
  core::fail_usage("there is no option ", core::quote(name), " here",
                   meant ? cat("; did you mean --", *meant, "?") : ".", " See --help");
}

}  // namespace

std::optional<Arguments> parse_words(const core::OptionSet& options, std::span<const std::string> words,
                                     std::string_view program, std::string_view summary) {
  CLI::App app;
  Arguments arguments;
  app.allow_extras();
  app.add_option("operands", arguments.operands);
  for (const DeclaredOption& option : options.declared()) {
    const std::string names = cat(option.letter != 0 ? cat("-", option.letter, ",") : "", "--", option.name);
    const auto keep = [&arguments, &option](const CLI::results_t& values) {
      for (const std::string& value : values) arguments.options.push_back({std::string(option.name), value});
      return true;
    };
    if (option.takes == core::Takes::nothing) {
      app.add_flag_callback(names, [keep] { keep({""}); })->disable_flag_override();
      continue;
    }
    CLI::Option* added =
        app.add_option(names, CLI::callback_t(keep))->type_name(std::string(option.placeholder))->take_all();
    if (option.is_greedy) added->expected(1, -1)->allow_extra_args();
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(help_for(options, program, summary));
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    core::fail_usage(error.what());
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") fail_unknown(options, word);
  }
  return arguments;
}

bool awaits_value(const DeclaredOption& option, std::string_view word) {
  return option.takes != core::Takes::nothing && (word == cat("--", option.name) || word == cat('-', option.letter));
}

}  // namespace cleave::tools
