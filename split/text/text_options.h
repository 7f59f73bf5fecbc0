#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// The columns that a command compares as text. Each `column` is an argument, which may name several.
struct TextOptions {
  /// With the option that sets the shingle.
  void declare_similar(OptionSet& options, std::string help);
  void declare_overlap(OptionSet& options, std::string help);

  bool empty() const { return similar.empty() && overlap.empty(); }
  /// The arguments of `similar`, and then those of `overlap`.
  std::vector<std::string> columns() const;

  /// Throws if `overlap` names this column, which holds the bytes of files and no text.
  void refuse_overlap_of(const std::string& content) const;

  std::vector<SimilarColumn> similar{};
  std::vector<OverlapColumn> overlap{};
};

void declare_normalize(OptionSet& options, bool& field);

}  // namespace cleave::core
