#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"

namespace cleave::core {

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

  void serialize(auto& archive) { archive(folder, name, manifest, force, inputs, file); }
};

/// Makes files appear together or not at all. They are written in a hidden staging folder and renamed at the end;
/// `_pending.json` lists what a kill could leave. Unless it was published, destruction removes all that it made.
class OutputFolder {
 public:
  /// Throws if an earlier result is in the way, or another run is writing here.
  explicit OutputFolder(OutputTarget target);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  /// File i is to be written as `staging()/i`.
  std::string staging() const { return staging_; }
  /// Throws unless files of these relative names may be written.
  void check(std::span<const std::string> files) const;
  /// Removes the old result, gives the staged files their names, and then writes the manifest.
  void publish(std::span<const std::string> files, const std::string& manifest);

 private:
  using Path = std::filesystem::path;

  void prepare();
  void take_over_old_result();
  void clear_old_staging();
  std::string pending_text(std::span<const std::string> files) const;
  void remove_old_result(std::span<const std::string> new_files) const;
  void refuse_input(const Path& path) const;
  std::string shown(const Path& path) const;
  void clear_up() noexcept;

  OutputTarget target_;
  Path folder_;
  Path staging_;
  Path stray_manifest_;
  std::vector<Path> made_folders_;
  File lock_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> input_ids_;
  std::vector<Path> old_manifests_;
  /// The parts of the old manifests, and those that a killed run left.
  std::vector<std::string> old_files_;
  std::vector<std::string> left_by_kill_;
  bool owns_pending_ = false;
};

/// The parts that a manifest names, as far as they lie inside its folder.
std::vector<std::string> files_of_manifest(const std::string& text);

inline constexpr std::string_view manifest_name = "_manifest.json";
inline constexpr std::string_view rejected_name = "_rejected.txt";

}  // namespace cleave::core
