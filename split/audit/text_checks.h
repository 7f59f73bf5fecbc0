#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "split/audit/parts.h"
#include "split/text/text_options.h"

namespace cleave::core {

/// Every row that the checks of text have counted, with its match. The driver holds it.
class MatchTable {
 public:
  struct Row {
    std::uint32_t part;
    std::uint32_t row;
    std::uint32_t match_part;
    std::uint32_t match_row;
    double score;
  };

  void add(std::string_view kind, const std::string& column, const std::vector<std::string>& parts,
           std::span<const Row> rows);
  /// As a frame of the job.
  FrameInfo frame(Job& job) const;

  /// Some check has added its rows, if only none.
  bool was_filled() const { return was_filled_; }

 private:
  std::vector<Block> blocks_;
  bool was_filled_ = false;
};

/// Adds `similar_rows` and `overlapping_rows` to the report's `findings` or to its `checked`.
void check_texts(Job& job, const Parts& parts, const TextOptions& checks, Json& report, MatchTable& matches);

}  // namespace cleave::core
