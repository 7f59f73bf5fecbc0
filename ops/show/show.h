#pragma once

// Results in words, for the terminal, the notebook and the report. Users' text in them is printable.

#include "base/text.h"
#include "ops/show/text_table.h"

namespace cleave::core {

constexpr std::size_t most_parts_shown = 30;

/// What the showing of a result depends on.
struct Display {
  std::string output{};
  bool is_dry_run = false;
  bool quiet = false;
};

/// The summary of a command that divides a table.
struct PartsSummary {
  /// Has a row for each of the first `entries`.
  TextTable table;
  /// Parts of the manifest, and those that a tagged table holds.
  std::vector<Json> entries;
  /// Whole lines.
  std::string remarks;
};

PartsSummary summarize_parts(const Json& manifest, const Display& display);

/// What one check of an audit came to.
struct Verdict {
  enum Outcome : std::uint8_t { passed, remark, finding };

  Outcome outcome = passed;
  std::string sentence{};
  /// Each may have several lines.
  std::vector<std::string> examples{};
};

/// These take any kind of check: one that has no sentence of its own is shown by its fields.
Verdict verdict_on(const Json& check, Verdict::Outcome outcome);
/// The checks that passed and are about the whole report, not about one of its splits.
std::vector<Verdict> passed_in_all(const Json& report);
/// A check that was not made, and how to ask for it.
std::string unchecked_line(const Json& check, Spelling spelling);
/// The labels that a part has no row of, or nothing.
std::string lacks_line(const Json& part);

/// For a terminal. Both hold colours, see without_colour().
std::string parts_text(const Json& manifest, const Display& display);
std::string audit_text(const Json& report, Spelling spelling = Spelling::command_line);

}  // namespace cleave::core
