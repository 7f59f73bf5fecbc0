#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "api/source.h"

namespace cleave::core {

/// The tables that one job reads, each a frame or files.
class Inputs {
 public:
  Inputs(const Context& context, const Arguments& arguments) : context_(context), arguments_(arguments) {}

  /// Returns its number. Another table than the first has a dialect of its own, unless it is `alike`.
  std::size_t add(std::vector<std::string> operands, bool alike = true);
  Subject& subject(std::size_t number) { return subjects_[number]; }

  void run_job(std::string_view verb, const std::function<void(Job&)>& body) const;
  Source open(Job& job, std::size_t number) const;
  /// Also notes the files, which output must never replace.
  std::vector<Source> open_all(Job& job);
  const std::vector<std::string>& paths() const { return paths_; }

 private:
  const Context& context_;
  const Arguments& arguments_;
  std::vector<Subject> subjects_;
  std::vector<std::string> paths_;
};

}  // namespace cleave::core
