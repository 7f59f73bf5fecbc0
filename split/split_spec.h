#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "split/keys/keys.h"
#include "split/keys/time_key.h"
#include "split/sizes.h"

namespace cleave::core {

enum class SplitMethod : std::uint8_t { random, in_order, stratify, group, linked, hash, time };

/// The distinct keys of `--holdout`.
struct HeldKeys {
  /// The table's columns.
  std::vector<std::string> on{};
  /// Each of them as a value, and then each as its file spells it.
  Schema schema{};
  std::vector<Block> keys{};
};

/// A split as it was asked for. Columns are arguments as the user gave them.
struct SplitSpec {
  SplitMethod method = SplitMethod::random;
  /// The columns that a split by group, link, hash or time goes by.
  std::vector<std::string> columns{};
  /// With `cuts` or `last`, only their number counts.
  Sizes sizes{};
  /// The K of `--folds`, or 0.
  std::uint64_t folds = 0;
  std::vector<std::string> names{};
  std::uint64_t seed = 0;
  bool shuffle = false;
  bool allow_empty = false;

  std::vector<std::string> stratify{};
  std::vector<std::pair<std::string, std::uint64_t>> bins{};

  std::vector<Instant> cuts{};
  std::optional<Instant> gap{};
  std::vector<std::string> per{};
  std::vector<std::uint64_t> last{};

  bool pairs = false;
  std::optional<std::uint64_t> window{};
  std::optional<std::uint64_t> repeats{};
  std::optional<HeldKeys> holdout{};
  std::optional<std::string> tag{};

  /// Such as "stratify".
  std::string method_name() const;
  bool has_strata() const { return !stratify.empty() || !bins.empty(); }
  /// The names of the parts or the folds of one split, given or by default.
  std::vector<std::string> own_names() const;
  /// Such as "repeat-1/", or nothing.
  std::string folder_of(std::uint64_t repeat) const;
  /// The names of all parts that are written, but for `unused`, which depends on the rows.
  std::vector<std::string> part_names() const;
  std::vector<KeyColumn> key_columns(std::span<const std::string> table) const;
};

inline constexpr std::string_view unused_name = "unused";
inline constexpr std::string_view holdout_name = "holdout";
inline constexpr std::string_view tagged_name = "tagged";

/// Such as part-07, with all of `count` numbers at one width.
std::string numbered_name(std::string_view stem, std::size_t number, std::size_t count);
std::vector<std::string> numbered_names(std::string_view stem, std::size_t count);
/// Throws a usage error unless the names can be those of `count` files in one folder.
void check_names(const std::vector<std::string>& names, std::size_t count);

}  // namespace cleave::core
