#include "io/state_folder.h"

#include <charconv>
#include <filesystem>

#include "base/hash.h"
#include "base/text.h"
#include "io/file_system.h"
#include "mrtask/cluster/cluster_state.h"

namespace cleave::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view claim_ending = ".claim";
constexpr std::string_view state_ending = ".json";
constexpr std::string_view draft_ending = ".draft";

std::string name_of_file(const Term& term, std::string_view ending) {
  return cat("term-", term.number, "-", hex_text(term.coordinator), ending);
}

/// Nothing unless a coordinator has written a file of this name.
std::optional<Term> term_of_file(const std::string& name) {
  const std::vector<std::string> words = split_at(name, '-');
  if (words.size() != 3) return std::nullopt;
  Term term{parse_count(words[1]).value_or(0)};
  std::from_chars(words[2].data(), words[2].data() + words[2].size(), term.coordinator, 16);
  for (const std::string_view ending : {claim_ending, state_ending, draft_ending}) {
    if (name == name_of_file(term, ending)) return term;
  }
  return std::nullopt;
}

class StateFolder final : public StateStore {
 public:
  explicit StateFolder(const std::string& folder)
      : name_(folder), folder_(absolute_path(folder)), files_(file_system_of(folder_)) {
    std::vector<std::string> made;
    files_.make_folders(folder_, name_, made);
    for (const std::string& path : made) files_.sync_folder(fs::path(path).parent_path(), name_);
    if (const FileInfo info = files_.stat(folder_); info.kind != FileInfo::folder && info.is_taken())
      fail(printable(name_), " is not a folder");
  }

  std::optional<ClusterState> load() override {
    std::optional<std::string> newest;
    for (const auto& [term, file] : list()) {
      if (file.ends_with(state_ending)) newest = file;
    }
    if (!newest) return std::nullopt;
    return ClusterState::parse(read_file(fs::path(folder_) / *newest), fs::path(name_) / *newest);
  }

  Term claim(NodeId coordinator) override {
    const auto earlier = list();
    term_ = {earlier.empty() ? 1 : earlier.rbegin()->first.number + 1, coordinator};
    write(claim_ending, "{\"format_version\":1}\n");
    return term_;
  }

  void save(const ClusterState& state) override {
    try {
      write(state_ending, state.text());
    } catch (const Error&) {
      // A successor removes the draft of a coordinator that was paused while it wrote.
      throw_if_replaced();
      throw;
    }
    for (const auto& [term, file] : list_unless_replaced()) {
      if (term < term_) files_.remove(fs::path(folder_) / file);
    }
  }

  void throw_if_replaced() override { list_unless_replaced(); }
  std::string name() const override { return printable(name_); }

 private:
  using Listing = std::set<std::pair<Term, std::string>>;

  Listing list() const {
    Listing listing;
    for (const FolderEntry& entry : files_.list(folder_, name_)) {
      if (const auto term = term_of_file(entry.name)) listing.emplace(*term, entry.name);
    }
    return listing;
  }

  Listing list_unless_replaced() const {
    Listing listing = list();
    if (!listing.empty() && listing.rbegin()->first > term_) fail("another coordinator has taken over ", name());
    return listing;
  }

  void write(std::string_view ending, std::string_view text) const {
    const std::string file = name_of_file(term_, ending);
    const fs::path folder = folder_;
    write_file({folder / file, fs::path(name_) / file, folder / name_of_file(term_, draft_ending), true}, text);
  }

  std::string name_;
  std::string folder_;
  FileSystem& files_;
  Term term_;
};

}  // namespace

std::shared_ptr<StateStore> open_state_folder(const std::string& folder) {
  return std::make_shared<StateFolder>(folder);
}

}  // namespace cleave::core
