#include "tools/prompt.h"

#include <clocale>
#include <cstdio>
#include <filesystem>

#include "base/machine.h"
#include "base/text.h"
#include "tools/signals.h"
#include "tools/words.h"

namespace cleave::tools {
namespace {

constexpr int history_lines = 1000;

EditLine* open_editor() {
  std::setlocale(LC_CTYPE, "");  // NOLINT(concurrency-mt-unsafe): no other thread uses the locale.
  return el_init("cleave", stdin, stdout, stderr);
}

const char* prompt_text(EditLine* /*editor*/) { return "cleave> "; }

std::string escaped(std::string_view text) {
  std::string out;
  for (const char letter : text) {
    if (std::string_view(" \t;#'\"\\").find(letter) != std::string_view::npos) out += '\\';
    out += letter;
  }
  return out;
}

}  // namespace

Prompt::Prompt(std::function<Completions(std::string_view)> complete)
    : complete_(std::move(complete)),
      history_path_(core::user_folder("XDG_STATE_HOME", ".local/state") + "/history"),
      history_(history_init(), history_end),
      editor_(open_editor(), el_end) {
  std::error_code ignored;  // Without the folder, the history lasts for this shell alone.
  std::filesystem::create_directories(std::filesystem::path(history_path_).parent_path(), ignored);
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, history_lines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_path_.c_str());
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_PROMPT, prompt_text);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_ADDFN, "complete", "Complete the word", on_tab);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

std::optional<std::string> Prompt::read() {
  int length = 0;
  el_resize(editor_.get());
  const char* text = el_gets(editor_.get(), &length);
  if (text == nullptr) {
    std::fputs("\n", stdout);
    std::fflush(stdout);
    return stop_requested() ? std::optional("") : std::optional<std::string>();
  }
  std::string line(text);
  if (line.ends_with('\n')) line.pop_back();
  if (!core::trim(line).empty()) {
    HistEvent event;
    history(history_.get(), &event, H_ENTER, line.c_str());
    history(history_.get(), &event, H_SAVE, history_path_.c_str());
  }
  return line;
}

unsigned char Prompt::on_tab(EditLine* editor, int /*key*/) {
  Prompt* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return self->insert_completion();
}

unsigned char Prompt::insert_completion() {
  const LineInfo* line = el_line(editor_.get());
  const std::string before(line->buffer, line->cursor);
  const auto [typed, candidates] = complete_(before);
  if (candidates.empty()) return CC_REFRESH_BEEP;
  // They are sorted, so the first and the last share the least.
  std::string common(candidates.front().begin(), std::ranges::mismatch(candidates.front(), candidates.back()).in1);
  while (!core::is_utf8(common)) common.pop_back();
  if (candidates.size() > 1 && common.size() <= typed.size()) {
    std::fputs(core::cat("\n", core::join(candidates, "  "), "\n").c_str(), stdout);
    return CC_REDISPLAY;
  }
  const bool quoted = read_script(before).ends_in_quotes;
  const std::string rest = common.substr(typed.size());
  const bool finished = candidates.size() == 1 && !common.ends_with('/') && !quoted;
  el_insertstr(editor_.get(), core::cat(quoted ? rest : escaped(rest), finished ? " " : "").c_str());
  return CC_REFRESH;
}

}  // namespace cleave::tools
