#pragma once

#include "split/keys/key_set.h"
#include "split/method.h"
#include "split/part_options.h"
#include "split/sizes.h"

namespace cleave::core {

class SplitMethod;

/// The rows that are set aside before a split.
struct HeldKeys {
  std::vector<std::string> files{};
  /// The table's columns.
  std::vector<std::string> on{};
  /// Once the files are read.
  ListedKeys keys{};
};

/// A split as it was asked for. Columns are arguments as the user gave them.
struct SplitSpec : PartOptions {
  /// The options that the manifest is to show are appended to `record`.
  void declare(OptionSet& options, std::vector<GivenOption>& record);

  /// The one that assigns the rows.
  const SplitMethod& method() const { return *methods.back(); }
  /// There may be a part `unused`.
  bool may_leave_rows() const;
  bool has_holdout() const { return !holdout.files.empty(); }
  /// The names of the parts or the folds of one split, given or by default.
  std::vector<std::string> own_names() const;
  /// Such as "repeat-1/", or nothing.
  std::string folder_of(std::uint64_t repeat) const;
  /// The names of all parts that are written, but for `unused`, which depends on the rows.
  std::vector<std::string> part_names() const;
  std::vector<KeyColumn> key_columns(std::span<const std::string> table) const;

  /// Those that were chosen, in the order of the registry.
  std::vector<std::shared_ptr<SplitMethod>> methods{};
  Sizes sizes{};
  /// 0 unless the parts are folds.
  std::uint64_t folds = 0;
  bool allow_empty = false;
  /// Text keys are compared normalised.
  bool normalize = false;
  /// A method normalises text in any case.
  bool reads_unicode = false;
  bool pairs = false;
  std::optional<std::uint64_t> repeats{};
  HeldKeys holdout{};
  std::optional<std::string> tag{};
  /// The columns whose classes are evened out in training parts.
  std::optional<std::string> balance{};
  bool balances_up = false;
  /// How the table spells its dates. Set it before the final steps of the options.
  std::string date_format{};

 private:
  void declare_sizes(OptionSet& options);
  void declare_methods(OptionSet& options, std::vector<GivenOption>& record);
  void check() const;
};

inline constexpr std::string_view unused_name = "unused";
inline constexpr std::string_view holdout_name = "holdout";
inline constexpr std::string_view tagged_name = "tagged";

}  // namespace cleave::core
