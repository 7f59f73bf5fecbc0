#pragma once

// A manifest read back. The audit, verify, `--like` and `--extend` all know an earlier result through this.

#include "ops/divide/divide.h"
#include "split/manifest.h"

namespace cleave::core {

struct RecordedResult {
  enum class FileState : std::uint8_t { whole, altered, missing };

  /// The manifest that an operand names, which is a folder or the manifest itself.
  static std::string manifest_of(const std::string& operand);
  /// Throws if the text is no manifest that this release can read.
  static RecordedResult parse(std::string folder, const std::string& text);
  /// Reads the manifest of a folder, or the one that is named, in this process.
  static RecordedResult read(const std::string& operand);
  /// The entries of a part's files, which are none if it was not written.
  static std::vector<const Json*> files_of(const Json& part);

  /// Those that chose the parts, the seed, and those that said how to read the input.
  std::vector<Option> options() const;
  /// For OptionSet::inherit(): the same, where each file that they name has been found again or is given anew.
  std::vector<Option> options_with_files(const OptionSet& given, std::vector<std::string>& notes) const;
  /// The request that made it, as far as that is recorded. It can tell what it promises, but cannot run.
  std::unique_ptr<DivideRequest> request() const;
  /// One that can run. The `given` options override those that are recorded.
  std::unique_ptr<DivideRequest> request(std::span<const Option> given, Observer& observer) const;
  /// Nothing is guessed about files that cleave wrote. The options of `asked` come on top.
  ReadOptions reading_of_parts(const InputOptions& asked) const;

  /// The files of all parts.
  std::vector<const Json*> files() const;
  std::string path_of(const Json* file) const;
  /// Reads each of files().
  std::map<const Json*, FileState> check_files(Job& job, bool upload) const;

  bool is_extended() const { return manifest.contains("extended"); }
  /// For messages.
  std::string name() const;
  [[noreturn]] void fail_damaged(const char* problem) const;

  std::string folder{};
  Json manifest{};
};

/// One input that is not what a manifest says, or that the manifest has and a table lacks.
struct AlteredInput {
  std::string file;
  std::string problem;
};

/// Compares as far as the manifest records: older ones have only counts of rows.
std::vector<AlteredInput> altered_inputs(const Json& manifest, std::span<const ManifestInput> inputs);

}  // namespace cleave::core
