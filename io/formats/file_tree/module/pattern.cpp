#include <re2/re2.h>

#include <array>
#include <map>

#include "base/text.h"
#include "io/formats/file_tree/path_pattern.h"

namespace cleave::core {
namespace {

constexpr int most_groups = 63;

/// RE2 before July 2023 knows only (?P<name>, and not (?<name>.
std::string with_python_groups(std::string_view text) {
  std::string out;
  bool is_in_class = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    out += text[i];
    if (text[i] == '\\' && i + 1 < text.size()) {
      out += text[++i];
    } else if (text[i] == '[' || text[i] == ']') {
      is_in_class = text[i] == '[';
    } else if (const std::string_view rest = text.substr(i);
               !is_in_class && rest.starts_with("(?<") && !rest.starts_with("(?<=") && !rest.starts_with("(?<!")) {
      out += "?P";
      ++i;
    }
  }
  return out;
}

RE2::Options quiet_options() {
  RE2::Options options(RE2::Quiet);
  options.set_dot_nl(true);
  return options;
}

class Pattern final : public PathPattern {
 public:
  explicit Pattern(const std::string& text) : expression_(with_python_groups(text), quiet_options()) {
    if (!expression_.ok())
      fail_usage(option("fields"), " takes a regular expression in RE2's syntax: ", printable(expression_.error()));
    if (expression_.NumberOfCapturingGroups() > most_groups)
      fail_usage(option("fields"), " may have at most ", most_groups, " groups");
    groups_ = expression_.CapturingGroupNames();
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> all;
    for (const auto& [number, name] : groups_) all.push_back(name);
    return all;
  }

  bool search(std::string_view path, std::span<std::string_view> fields) const override {
    std::array<re2::StringPiece, most_groups + 1> found;
    if (!expression_.Match({path.data(), path.size()}, 0, path.size(), RE2::UNANCHORED, found.data(),
                           groups_.rbegin()->first + 1))
      return false;
    auto field = fields.begin();
    for (const auto& [number, name] : groups_) *field++ = {found.at(number).data(), found.at(number).size()};
    return true;
  }

 private:
  RE2 expression_;
  std::map<int, std::string> groups_;
};

std::unique_ptr<PathPattern> compile(const std::string& text) { return std::make_unique<Pattern>(text); }

}  // namespace

extern "C" const void* cleave_module() {
  static constexpr PatternModule module{compile};
  return &module;
}

}  // namespace cleave::core
