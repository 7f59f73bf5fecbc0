#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "io/output/output_trees.h"

namespace cleave::core {

inline constexpr std::string_view manifest_name = "_manifest.json";
/// It lists the files that a run is putting in place.
inline constexpr std::string_view pending_name = "_pending.json";

/// Throws if a run has begun to put its parts in the folder, and has not ended.
void refuse_unfinished_result(const std::string& folder, const std::string& name);
inline constexpr std::string_view rejected_name = "_rejected.txt";

struct OutputTarget {
  /// Absolute.
  std::string folder{};
  /// The folder as the user wrote it.
  std::string name{};
  /// The manifest's absolute path. Without one, the output is a single file and the folder is not ours to tidy.
  std::string manifest{};
  bool force = false;
  /// Files that must never be replaced or removed.
  std::vector<std::string> inputs{};
  /// The single file's name.
  std::string file{};
  /// Each step is on the disk before the next begins.
  bool sync = false;

  /// How to write the file with this name and number, given the folder of drafts.
  Destination destination(const std::string& relative, const std::string& staging, std::size_t number) const;
};

/// When the result that a folder held before is removed.
enum class OldResult : std::uint8_t {
  goes_first,  ///< Parts of two runs never lie side by side, but for a moment there is no manifest.
  goes_last,   ///< There is always a manifest with all its files. The new files must have new names.
};

/// Makes files appear together or not at all. They are written as drafts in a hidden staging folder, and committed at
/// the end; `_pending.json` lists what a kill could leave. Unless it was published, destruction removes all it made.
class OutputFolder {
 public:
  /// Throws if an earlier result is in the way, or another run is writing here.
  explicit OutputFolder(OutputTarget target);
  ~OutputFolder() { clear_up(); }
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  const std::string& staging() const { return staging_; }
  /// Throws unless files of these relative names may be written.
  void check(std::span<const std::string> files) const;
  /// Removes the old result, commits the drafts, and then writes the manifest. Returns the files that the old result
  /// lists and that stay, since nothing shows that cleave wrote them.
  std::vector<std::string> publish(std::span<const std::string> files, const std::string& manifest,
                                   OldResult old_result = OldResult::goes_first);

  /// A file as a manifest lists it.
  struct Listed {
    std::string file;
    std::uint64_t bytes = 0;
    /// Empty if the list gives none.
    std::string checksum{};
    auto operator<=>(const Listed&) const = default;
  };

 private:
  using Path = std::filesystem::path;

  void prepare();
  void take_over_old_result();
  void take_over_pending();
  void write_pending(const std::set<Listed>& files) const;
  bool is_old_part(const std::string& file) const;
  /// The old result's files that no new one replaces: those to remove, and those that stay, as messages name them.
  struct Leftovers {
    std::set<std::string> removed;
    std::set<std::string> kept;
  };
  Leftovers prepare_replacement(std::span<const std::string> new_files, const std::string& manifest);
  void remove_old_result(std::span<const std::string> replaced, const std::set<std::string>& removed);
  void commit_files(std::span<const std::string> files);
  /// With `sync`, waits until the names in these folders are on the disk.
  void sync(const std::set<std::string>& folders) const;
  void clear_staging(const std::string& staging) const;
  void refuse_input(const Path& path) const;
  std::string shown(const Path& path) const;
  void clear_up() noexcept;

  OutputTarget target_;
  OutputTrees trees_{target_};
  FileSystem& files_;
  Path folder_;
  std::string staging_;
  std::optional<Destination> manifest_draft_;
  std::vector<std::string> made_folders_;
  std::shared_ptr<void> lock_;
  std::set<std::string> input_identities_;
  std::vector<std::string> old_manifests_;
  /// The parts of the old manifests, and those that a killed run left.
  std::set<Listed> old_files_;
  /// The files that may lie here without a manifest.
  std::set<Listed> pending_;
  bool owns_pending_ = false;
};

}  // namespace cleave::core
