#pragma once

#include <histedit.h>

#include "tools/completion.h"

namespace cleave::tools {

/// A line editor with completion, and a history that is kept in the user's state folder.
class Prompt {
 public:
  explicit Prompt(std::function<Completions(std::string_view)> complete);

  /// Nothing at the end of input, and an empty line after Ctrl-C.
  std::optional<std::string> read();

 private:
  static unsigned char on_tab(EditLine* editor, int key);
  unsigned char insert_completion();

  std::function<Completions(std::string_view)> complete_;
  std::string history_path_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace cleave::tools
