#include <fnmatch.h>

#include <clocale>
#include <filesystem>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "io/input/foreign.h"
#include "io/input/input.h"
#include "io/listing_cache.h"
#include "io/missing.h"
#include "io/output/output_folder.h"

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
         plain.ends_with(".md") || plain.ends_with(".html") || plain.ends_with(".crc") || plain.starts_with("~$");
}

/// Whether a name matches one step of a pattern, as it does in a shell.
bool matches(const std::string& step, const std::string& name) {
  // In this locale, `?` is a character and not a byte.
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(unicode);
  const bool is_match = fnmatch(step.c_str(), name.c_str(), FNM_PERIOD) == 0;
  uselocale(before);
  return is_match;
}

class Lister {
 public:
  Lister(Work& work, std::string folder, const ReadOptions& options)
      : work_(work), folder_(std::move(folder)), options_(options) {}

  void expect(std::span<const std::string> arguments) { cache_.look_up({arguments.begin(), arguments.end()}); }

  void add(const std::string& argument, bool is_alone) {
    if (argument.empty()) fail_usage("the name of an input is empty");
    if (argument == "-") {
      if (std::ranges::count(out_.inputs, "-", &Input::path) > 0) fail_usage("standard input can be read only once");
      out_.inputs.push_back({.path = "-", .name = "standard input", .label = "-", .is_stream = true});
      return;
    }
    const FileInfo info = stat(argument);
    if (is_web_address(argument)) return add_web_address(argument, info);
    const std::size_t wildcard = info.kind == FileInfo::missing ? argument.find_first_of(wildcards) : std::string::npos;
    const bool is_pattern = wildcard != std::string::npos;
    const fs::path top =
        info.kind == FileInfo::folder ? fs::path(argument) : fs::path(argument.substr(0, wildcard)).parent_path();
    narrow_base(top);
    if (info.kind == FileInfo::folder && tree_format_ == nullptr && add_table(argument, is_alone)) return;
    if (is_pattern) {
      pattern_ = argument;
      const std::size_t fixed = argument.rfind('/', std::min(wildcard, argument.find('\\'))) + 1;
      find_matches(argument.substr(0, fixed), split_at(argument.substr(fixed), '/'));
    } else {
      find_files(argument, info);
    }
    if (found_.empty() && !info.explanation.empty()) fail("cannot read ", printable(argument), ": ", why_missing(info));
    if (found_.empty()) fail(is_pattern ? "no file matches " : "there is no data file in ", printable(argument));
    for (const auto& [name, file] : std::exchange(found_, {})) {
      if (file.kind == FileInfo::missing) fail("cannot read ", printable(name), ": ", why_missing(file));
      if (file.kind == FileInfo::file && tree_format_ == nullptr) check_folders_above(name, top, name == argument);
      out_.inputs.push_back(
          {.path = absolute(name), .name = name, .is_stream = file.kind == FileInfo::stream, .stamp = file.stamp});
    }
  }

  Listing finish() && {
    std::uint64_t id = unique_number();
    for (Input& input : out_.inputs) {
      input.id = id++;
      input.node = work_.node();
      if (input.label.empty()) input.label = rooted(without_secrets(input.path)).lexically_relative(*base_);
    }
    if (tree_format_ != nullptr) out_.opener = FileFormat{tree_format_};
    out_.left_out.assign(left_out_.begin(), left_out_.end());
    return std::move(out_);
  }

 private:
  std::string absolute(const std::string& name) const { return absolute_path(name, folder_); }
  FileInfo stat(const std::string& name) const { return file_system_of(name).stat(absolute(name)); }
  std::vector<FolderEntry> list(const std::string& name) const {
    return file_system_of(name).list(absolute(name), name);
  }
  /// Puts URLs under the root too, so that any two paths have a common folder.
  static fs::path rooted(const std::string& path) { return ("/" / fs::path(path)).lexically_normal(); }

  void narrow_base(const fs::path& folder) {
    const fs::path own = rooted(absolute(folder) + "/").parent_path();
    const fs::path before = base_.value_or(own);
    base_.emplace();
    for (auto a = own.begin(), b = before.begin(); a != own.end() && b != before.end() && *a == *b; ++a, ++b)
      *base_ /= *a;
  }

  /// Its query may hold anything, so only the rest names the file.
  void add_web_address(const std::string& url, const FileInfo& info) {
    std::string name = without_secrets(url);
    if (info.kind == FileInfo::missing) fail("cannot read ", printable(name), ": ", why_missing(info));
    narrow_base((fs::path(name) / "").parent_path().parent_path());
    out_.inputs.push_back(
        {.path = url, .name = std::move(name), .is_stream = info.kind == FileInfo::stream, .stamp = info.stamp});
  }

  /// Lists a folder, and on a store at once those folders in it that the walk will enter.
  std::vector<FolderEntry> list_ahead(const fs::path& name, const std::function<bool(const std::string&)>& is_entered) {
    std::vector<FolderEntry> entries = list(name);
    std::vector<std::string> folders;
    for (const auto& [own, entry] : entries) {
      if (entry.kind == FileInfo::folder && is_entered(own)) folders.push_back(name / own);
    }
    cache_.list(folders);
    return entries;
  }

  /// Returns false unless a format takes the folder for a table of its own.
  bool add_table(const std::string& name, bool is_alone) {
    const Input folder{.path = absolute(name), .name = name, .node = work_.node()};
    for (const TableFormat* format : all_formats()) {
      std::optional<Listing> own = format->files_of_table(work_, folder, options_);
      if (!own) continue;
      if (own->opener && !is_alone)
        fail_usage(printable(name), " is a whole table, and cannot be read together with other inputs");
      std::ranges::move(own->inputs, std::back_inserter(out_.inputs));
      left_out_.insert(own->left_out.begin(), own->left_out.end());
      if (!own->warning.empty()) out_.warning = std::move(own->warning);
      out_.opener = own->opener;
      out_.notes = std::move(own->notes);
      return true;
    }
    return false;
  }

  /// Finds a file, or the data files below a folder. `above` are the folders that a link could lead back to.
  void find_files(const fs::path& name, const FileInfo& info, std::set<std::string> above = {}) {
    if (info.kind != FileInfo::folder || tree_format_ != nullptr) return static_cast<void>(found_.emplace(name, info));
    if (!above.insert(info.identity).second) return;
    for (const auto& [own, entry] :
         list_ahead(name, [](const std::string& inner) { return !is_hidden(inner, true); })) {
      if (own == pending_name && entry.kind == FileInfo::file) refuse_unfinished_result(absolute(name), name);
      if (is_hidden(own, entry.kind == FileInfo::folder)) continue;
      if (entry.kind != FileInfo::folder && is_clutter(own)) {
        left_out_.insert(name / own);
      } else {
        find_files(name / own, entry, above);
      }
    }
  }

  /// Follows the steps of a pattern from `folder`, which is empty or ends in a slash, as bash does with `globstar`.
  void find_matches(const std::string& folder, std::span<const std::string> steps, bool is_leading = false) {
    const std::string& step = steps.front();
    const auto rest = steps.subspan(1);
    is_leading |= folder.empty();
    const FileInfo info = stat(folder);
    if (info.kind != FileInfo::folder) return;
    if (rest.empty() && (step.empty() || step == "**")) return find_files(folder, info);
    if (step == "**" && rest.front() == "**") return find_matches(folder, rest);
    if (step.find_first_of("*?[\\") == std::string::npos) {
      if (!rest.empty()) return find_matches(folder + step + "/", rest);
      if (const FileInfo last = stat(folder + step); last.is_taken()) find_files(folder + step, last);
      return;
    }
    if (step == "**" && !(folder.empty() && rest.front().empty())) find_matches(folder, rest);
    const bool is_last = rest.empty() || rest.front().empty();
    const auto is_entered = [&](const std::string& own) { return matches(step, own) && !is_hidden(own, true); };
    for (const auto& [own, entry] : list_ahead(folder, is_entered)) {
      const bool is_folder = entry.kind == FileInfo::folder;
      if (!matches(step, own) || (!is_folder && !rest.empty())) continue;
      const bool may_hide = tree_format_ == nullptr && (is_last || step == "**");
      if (may_hide && is_hidden(own, is_folder) && !is_hidden(step, false)) continue;
      if (step == "**" && entry.is_link) {
        // bash goes no deeper at a link, and passes over it wholly in a `**` that starts the pattern.
        if (!is_leading) find_matches(folder + own + "/", rest);
      } else if (!rest.empty()) {
        find_matches(folder + own + "/", step == "**" ? steps : rest, step == "**" && is_leading);
      } else if (!is_folder && tree_format_ == nullptr && pattern_.find("**") != std::string::npos && is_clutter(own)) {
        left_out_.insert(folder + own);
      } else {
        find_files(folder + own, entry);
      }
    }
  }

  /// A table's log says which of its files count, so a folder or a pattern must not pick them. A user who names them
  /// may have asked the log. Text files cannot be a table's own, so for them the search ends at the argument, `top`.
  void check_folders_above(const fs::path& name, const fs::path& top, bool is_named) {
    const auto format = FileFormat::of_path(name.native());
    const bool is_text = format && !format->format->is_binary;
    if ((is_named && is_text) || !checked_.insert(cat(name.parent_path().native(), is_named, is_text)).second) return;
    auto levels = std::distance(name.begin(), name.end()) -
                  std::ranges::count_if(top, [](const fs::path& step) { return !step.empty(); });
    fs::path folder = file_system_of(name.native()).real_path(absolute(name.parent_path()));
    for (; folder.has_parent_path() && folder.has_relative_path() && (levels-- > 0 || !is_text);
         folder = folder.parent_path()) {
      const auto [known, is_new] = problems_.try_emplace(folder);
      if (is_new) known->second = lakehouse_problem(folder);
      if (!known->second.empty()) {
        const std::string text =
            cat(printable(name.native()), " belongs to ", printable(folder.native()), ", ", known->second);
        if (!is_named) fail(text);
        out_.warning = text;
      }
      if (is_hidden(folder.filename(), true)) return;
    }
  }

  Work& work_;
  std::string folder_;
  const ReadOptions& options_;
  /// It looks into folders itself, and has its own rules for what is hidden.
  const TableFormat* tree_format_ = tree_format_of(options_);
  /// The deepest folder that holds all arguments.
  std::optional<fs::path> base_;
  /// The files of the current argument, in the order of their bytes.
  std::map<std::string, FileInfo> found_;
  std::string pattern_;
  std::set<std::string> left_out_;
  std::set<std::string> checked_;
  std::map<std::string, std::string> problems_;
  ListingCache cache_;
  Listing out_;
};

}  // namespace

bool is_data_file(const std::string& path) {
  const std::vector<std::string> steps = split_at(path, '/');
  return !is_clutter(steps.back()) && std::ranges::none_of(steps, [&](const std::string& step) {
    return step != "." && is_hidden(step, &step != &steps.back());
  });
}

Listing list_inputs(Work& work, std::span<const std::string> arguments, const std::string& folder,
                    const ReadOptions& options) {
  Lister lister(work, folder, options);
  lister.expect(arguments);
  for (const std::string& argument : arguments) lister.add(argument, arguments.size() == 1);
  return std::move(lister).finish();
}

}  // namespace cleave::core
