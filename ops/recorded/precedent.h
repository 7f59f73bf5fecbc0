#pragma once

#include "ops/recorded/recorded_result.h"

namespace cleave::core {

/// The earlier split that `--like` or `--extend` names. Its manifest is read while the request is filled, by this
/// process, since its options take the place of those that are not given.
struct Precedent {
  void declare(OptionSet& options);
  /// Tells what it took, and gives the files that the new result may not replace.
  std::vector<std::string> prepare(Observer& observer) const;

  /// Set only if it is to be extended.
  std::optional<RecordedResult> extended{};
  /// The columns by which old rows are known. With none, they are known by all.
  std::vector<std::string> id{};
  /// No option differs from the manifest's.
  bool has_same_options = true;

 private:
  std::vector<Option> inherited_options(const OptionSet& given);
  void fit_to_extension(const OptionSet& given, std::vector<Option>& recorded);

  std::vector<std::string> notes_;
  std::vector<std::string> protected_files_;
};

}  // namespace cleave::core
