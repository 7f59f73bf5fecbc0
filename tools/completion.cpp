#include "tools/completion.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "mrtask/store/frame_handle.h"
#include "tools/words.h"

namespace cleave::tools {
namespace {

using Names = std::vector<std::string>;

Names verbs() {
  Names names{"help", "exit"};
  for (const core::Verb& verb : core::all_verbs()) names.emplace_back(verb.name);
  return names;
}

Names paths(const std::string& typed) {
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

Names columns(Session& session, const Names& words, const std::string& typed) {
  const std::string listed = typed.substr(0, typed.rfind(',') + 1);
  Names names;
  for (const core::FrameEntry& frame : core::list_frames(*session.node())) {
    if (std::ranges::count(words, frame.name) == 0) continue;
    for (const core::Field& field : frame.schema) names.push_back(listed + field.name);
  }
  return names;
}

Names candidates(Session& session, const Names& words, const std::string& typed) {
  if (words.empty() || words[0] == "help") return verbs();
  const core::Verb& verb = core::find_verb(words[0]);
  Names options;
  for (const core::OptionInfo& option : syntax_of(verb, true).options) {
    if (!starts_session(option)) options.push_back(core::cat("--", option.name));
    const bool is_last =
        words.back() == core::cat("--", option.name) || words.back() == std::string{'-', option.letter};
    if (!is_last || option.takes == core::Takes::nothing) continue;
    return option.takes == core::Takes::columns ? columns(session, words, typed)
           : option.takes >= core::Takes::path  ? paths(typed)
                                                : Names{};
  }
  if (typed.starts_with('-')) return options;
  const bool wants_frame = verb.name != "load" && (words.size() == 1 || verb.name == "drop");
  Names names;
  for (const core::FrameEntry& frame : core::list_frames(*session.node())) {
    if (wants_frame && frame.name.starts_with(typed)) names.push_back(frame.name);
  }
  return names.empty() ? paths(typed) : names;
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
