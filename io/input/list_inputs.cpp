#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/text.h"
#include "io/input/input.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view wildcards = "*?[";

bool is_hidden(const std::string& name, bool is_folder) {
  return (name.starts_with('_') || name.starts_with('.')) && !(is_folder && name.find('=') != std::string::npos);
}

/// What people and their programs leave beside data.
bool is_clutter(const std::string& name) {
  const std::string plain = lower(name);
  return std::ranges::any_of(std::array{"readme", "readme.txt", "license", "license.txt", "thumbs.db", "desktop.ini"},
                             [&](const char* known) { return plain == known; }) ||
         plain.ends_with(".md") || plain.ends_with(".crc") || plain.starts_with("~$");
}

class Lister {
 public:
  Lister(fs::path folder, NodeId node) : folder_(std::move(folder)), node_(node) {}

  void add(const std::string& argument) {
    std::error_code ignored;
    if (argument.empty()) fail_usage("the name of an input is empty");
    if (argument == "-") {
      if (std::ranges::count(out_.inputs, "-", &Input::path) > 0) fail_usage("standard input can be read only once");
      out_.inputs.push_back({.path = "-", .name = "standard input", .label = "-", .is_stream = true, .node = node_});
    } else if (argument.find_first_of(wildcards) != std::string::npos && !fs::exists(folder_ / argument, ignored)) {
      add_matches(argument);
    } else {
      const bool is_folder = fs::is_directory(folder_ / argument, ignored);
      narrow_base(is_folder ? fs::path(argument) : fs::path(argument).parent_path());
      is_folder ? add_all(files_below(argument), argument) : add_file(argument);
    }
  }

  Listing finish() && {
    std::uint64_t id = unique_number();
    for (Input& input : out_.inputs) {
      input.id = id++;
      if (input.path != "-") input.label = fs::path(input.path).lexically_normal().lexically_relative(*base_);
    }
    return std::move(out_);
  }

 private:
  void narrow_base(const fs::path& folder) {
    const fs::path own = (folder_ / folder / "").lexically_normal().parent_path();
    fs::path common;
    for (auto a = own.begin(), b = (base_ ? *base_ : own).begin();
         a != own.end() && b != (base_ ? *base_ : own).end() && *a == *b; ++a, ++b)
      common /= *a;
    base_ = common;
  }

  void add_file(const std::string& name) {
    const fs::path path = folder_ / name;
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) fail_on_file("read", name);
    out_.inputs.push_back(
        {.path = path, .name = name, .is_stream = !S_ISREG(status.st_mode), .stamp = stamp_of(status), .node = node_});
  }

  void add_all(std::vector<std::string> names, const std::string& argument) {
    if (names.empty()) fail("there is no data file in ", printable(argument));
    std::ranges::sort(names);
    for (const std::string& name : names) add_file(name);
  }

  /// `above` are the folders that lead here, to which a link could lead back.
  std::vector<std::string> files_below(const fs::path& name, std::set<fs::path> above = {}) {
    std::vector<std::string> names;
    std::error_code error;
    if (!above.insert(fs::canonical(folder_ / name, error)).second) return names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / name, error)) {
      const std::string own = entry.path().filename();
      const bool is_folder = entry.is_directory();
      if (is_hidden(own, is_folder)) continue;
      if (is_folder) {
        std::ranges::move(files_below(name / own, above), std::back_inserter(names));
      } else if (is_clutter(own)) {
        out_.left_out.push_back(name / own);
      } else {
        names.push_back(name / own);
      }
    }
    if (error) fail("cannot read ", printable(name.string()), ": ", error.message());
    return names;
  }

  /// `**` matches any depth of folders.
  void add_matches(const std::string& pattern) {
    const fs::path fixed = fs::path(pattern.substr(0, pattern.find_first_of(wildcards))).parent_path();
    narrow_base(fixed);
    std::vector<std::string> names;
    if (const std::size_t deep = pattern.find("**"); deep != std::string::npos) {
      const std::string flat = std::string(pattern).erase(deep, pattern.substr(deep).starts_with("**/") ? 3 : 1);
      names = files_below(fixed);
      std::erase_if(names, [&](const std::string& name) {
        return fnmatch(pattern.c_str(), name.c_str(), 0) != 0 && fnmatch(flat.c_str(), name.c_str(), 0) != 0;
      });
    } else {
      for (const fs::path& match : matches_of(pattern)) {
        const bool is_folder = fs::is_directory(folder_ / match);
        if (is_hidden(match.filename(), is_folder) && !is_hidden(fs::path(pattern).filename(), false)) continue;
        std::ranges::move(is_folder ? files_below(match) : std::vector{match.string()}, std::back_inserter(names));
      }
    }
    if (names.empty()) fail("no file matches ", printable(pattern));
    add_all(std::move(names), pattern);
  }

  std::vector<fs::path> matches_of(const std::string& pattern) const {
    const std::string start = fs::path(pattern).is_absolute() ? "" : (folder_ / "").string();
    std::string literal;
    for (const char letter : start) literal += letter == '/' ? "/" : cat("\\", letter);
    glob_t found{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only with GLOB_TILDE.
    glob((literal + pattern).c_str(), GLOB_NOSORT, nullptr, &found);
    std::vector<fs::path> matches;
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) matches.emplace_back(path + start.size());
    globfree(&found);
    return matches;
  }

  fs::path folder_;
  NodeId node_;
  /// The deepest folder that holds all arguments.
  std::optional<fs::path> base_;
  Listing out_;
};

}  // namespace

bool is_data_file(const std::string& path) {
  const std::vector<std::string> steps = split_at(path, '/');
  return !is_clutter(steps.back()) && std::ranges::none_of(steps, [&](const std::string& step) {
    return step != "." && is_hidden(step, &step != &steps.back());
  });
}

Listing list_inputs(std::span<const std::string> arguments, const std::string& folder, NodeId node) {
  Lister lister(folder, node);
  for (const std::string& argument : arguments) lister.add(argument);
  return std::move(lister).finish();
}

}  // namespace cleave::core
