#include "tools/completion.h"

#include <filesystem>

#include "base/text.h"
#include "tools/command_line.h"
#include "tools/words.h"

namespace cleave::tools {
namespace {

using Names = std::vector<std::string>;

Names commands() {
  Names names{"help", "exit"};
  for (const core::Command& command : core::all_commands()) names.emplace_back(command.name);
  return names;
}

Names path_names(const std::string& typed) {
  const std::string folder = typed.substr(0, typed.rfind('/') + 1);
  Names names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name[0] != '.' || typed.size() > folder.size())
      names.push_back(folder + name + (entry.is_directory(ignored) ? "/" : ""));
  }
  return names;
}

Names column_names(Session& session, const Names& words, const std::string& typed) {
  const std::string listed = typed.substr(0, typed.rfind(',') + 1);
  Names names;
  for (const core::FrameEntry& frame : core::list_frames(*session.node())) {
    if (std::ranges::count(words, frame.name) == 0) continue;
    for (const core::Field& field : frame.schema) names.push_back(listed + field.name);
  }
  return names;
}

Names candidates(Session& session, const Names& words, const std::string& typed) {
  if (words.empty() || words[0] == "help") return commands();
  const CommandOptions own(core::find_command(words[0]), true);
  Names options;
  for (const core::DeclaredOption& option : own.options.declared()) {
    using enum core::Takes;
    if (!starts_session(option.name)) options.push_back(core::cat("--", option.name));
    if (!awaits_value(option, words.back())) continue;
    if (option.takes == column || option.takes == columns) return column_names(session, words, typed);
    return option.takes == path || option.takes == paths ? path_names(typed) : Names{};
  }
  if (typed.starts_with('-')) return options;
  const bool starts_with_frame = words[0] != "load" && words[0] != "snapshot" && words[0] != "restore";
  const bool wants_frame = words.size() == 1 ? starts_with_frame : words[0] == "drop" || words[0] == "snapshot";
  Names names;
  for (const core::FrameEntry& frame : core::list_frames(*session.node())) {
    if (wants_frame && frame.name.starts_with(typed)) names.push_back(frame.name);
  }
  return names.empty() ? path_names(typed) : names;
}

}  // namespace

Completions complete(Session& session, std::string_view before_cursor) {
  Script script = read_script(before_cursor);
  Names words = std::move(script.statements.back().words);
  Completions found;
  if (script.ends_in_word) {
    found.typed = words.back();
    words.pop_back();
  }
  try {
    found.candidates = candidates(session, words, found.typed);
  } catch (const std::exception&) {
    return found;  // The command will say what is wrong when it is run.
  }
  std::erase_if(found.candidates, [&](const std::string& name) {
    return !name.starts_with(found.typed) || core::printable(name) != name;
  });
  std::ranges::sort(found.candidates);
  return found;
}

}  // namespace cleave::tools
