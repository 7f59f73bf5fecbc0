#include "io/formats/file_tree/path_pattern.h"

#include "base/module.h"
#include "base/text.h"

namespace cleave::core {

std::unique_ptr<PathPattern> PathPattern::compile(const std::string& text) {
  static const auto* const module = static_cast<const PatternModule*>(load_module("pattern"));
  if (module == nullptr) fail(option("fields"), " needs RE2, which this build of cleave lacks");
  std::unique_ptr<PathPattern> pattern = module->compile(text);
  if (pattern->names().empty())
    fail_usage(option("fields"), " takes a pattern with a named group for each column, such as '(?<patient>p[0-9]+)_'");
  return pattern;
}

}  // namespace cleave::core
