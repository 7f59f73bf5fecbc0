#include "io/output/output_trees.h"

#include "base/text.h"
#include "io/output/output_folder.h"
#include "io/tree.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

bool lies_in(const std::string& path, const std::string& folder) {
  return cat(path, "/").starts_with((fs::path(folder) / "").native());
}

/// Looks for a file that no old part accounts for. `folder` is relative, and ends in a slash.
bool holds_only_old_parts(const fs::path& top, const std::string& folder,
                          const std::function<bool(const std::string&)>& is_old_part) {
  if (is_old_part(folder)) return true;
  bool holds = true;
  local_file_system().visit(top / folder, top / folder, [&](const FolderEntry& entry) {
    const bool is_folder = entry.info.kind == FileInfo::folder && !entry.info.is_link;
    if (!holds || is_litter(entry.name, is_folder, false)) return;
    holds = is_folder ? holds_only_old_parts(top, cat(folder, entry.name, "/"), is_old_part)
                      : is_old_part(folder + entry.name);
  });
  return holds;
}

}  // namespace

std::string OutputTrees::path_of(const std::string& tree) const {
  return (fs::path(target_.folder) / tree).parent_path();
}

std::string OutputTrees::shown(const std::string& file) const {
  return printable((fs::path(target_.name) / file).native());
}

const std::vector<std::string>& OutputTrees::real_inputs() const {
  if (!real_inputs_.empty()) return real_inputs_;
  for (const std::string& input : target_.inputs) {
    FileSystem& files = file_system_of(input);
    real_inputs_.push_back(files.real_path(input));
    // A link is needed too, and not only what it leads to.
    if (files.is_local() && files.stat(input).is_link)
      real_inputs_.push_back(files.real_path(fs::path(input).parent_path()) / fs::path(input).filename());
  }
  return real_inputs_;
}

bool OutputTrees::is_as_listed(const std::string& tree, std::uint64_t bytes, const std::string& checksum) const {
  const std::string path = path_of(tree);
  const Written stamps = measure_stamps(path);
  if (stamps.bytes != bytes) return false;
  if (checksum_text(stamps.checksum) == checksum) return true;
  const auto [known, is_new] = measured_.try_emplace(tree);
  if (is_new || known->second.first != stamps) known->second = {stamps, measure_contents(path)};
  return checksum_text(known->second.second.checksum) == checksum;
}

void OutputTrees::refuse_inputs_in(const std::string& tree) const {
  const std::string real = local_file_system().real_path(path_of(tree));
  for (const std::string& input : real_inputs()) {
    if (!real.empty() && lies_in(input, real))
      fail(shown(tree), " holds an input or what an input links to, which is never overwritten; write somewhere else");
  }
}

/// A later listing of the input knows a tree for cleave's own only by the manifest beside it.
void OutputTrees::refuse_place(const std::string& tree) const {
  if (!file_system_of(target_.folder).is_local()) {
    fail_usage("folders of files are written only to a disk; write them there, or write lists with ",
               option("to", "FORMAT"));
  }
  const std::string folder = local_file_system().real_path(target_.folder);
  const std::string place = fs::path(folder) / tree;
  const bool has_manifest = fs::path(target_.manifest) == fs::path(target_.folder) / manifest_name;
  for (const std::string& input : real_inputs()) {
    if (input.empty() || !lies_in(place, input) || (has_manifest && !lies_in(input, folder))) continue;
    fail(shown(tree), " would lie among the input's files, and count as more of them next time; write somewhere else");
  }
}

void OutputTrees::check(const std::string& tree, const std::function<bool(const std::string&)>& is_old_part) const {
  refuse_inputs_in(tree);
  refuse_place(tree);
  const FileInfo info = local_file_system().stat(path_of(tree));
  if (info.is_link) fail(shown(tree), " is in the way: it is a link");
  if (info.kind != FileInfo::folder) return;
  for (std::size_t slash = tree.find('/'); slash + 1 < tree.size(); slash = tree.find('/', slash + 1)) {
    if (is_old_part(tree.substr(0, slash + 1))) return;
  }
  if (!holds_only_old_parts(target_.folder, tree, is_old_part)) fail_in_the_way(tree);
}

void OutputTrees::fail_in_the_way(const std::string& tree) const {
  const FileInfo manifest = target_.manifest.empty() ? FileInfo{} : stat_file(target_.manifest);
  if (manifest.kind != FileInfo::file)
    fail(shown(tree),
         " is in the way: it holds files, and no manifest shows that cleave wrote them; remove it, or write somewhere "
         "else");
  const std::string newer = file_newer_than(path_of(tree), manifest.stamp);
  fail(shown(tree), " is in the way: it is not as cleave wrote it",
       newer.empty() ? "" : cat(" (see ", shown(tree + newer), ")"), ", so ", flag("force"),
       " leaves it; remove it, or write somewhere else");
}

bool OutputTrees::set_aside(const std::string& tree, const std::string& staging) {
  if (local_file_system().stat(path_of(tree)).kind != FileInfo::folder) return false;
  aside_.push_back({.path = cat(staging, "/old-", aside_.size(), staged_tree_ending),
                    .name = fs::path(target_.name) / tree,
                    .draft = path_of(tree)});
  local_file_system().commit(aside_.back());
  return true;
}

void OutputTrees::remove_those_aside() {
  for (const Destination& tree : std::exchange(aside_, {})) remove_tree(tree.path, tree.draft);
}

}  // namespace cleave::core
