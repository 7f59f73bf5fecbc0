#pragma once

#include <memory>
#include <span>

#include "ops/show/show.h"

namespace cleave::core {

/// A stretch of a bar, on a scale from 0 to 1.
struct Segment {
  double from = 0;
  double to = 0;
  /// Below `Figure::colours`, or equal to it for grey.
  std::size_t colour = 0;
};

/// A table that may have a bar in each row, after its first column.
struct Figure {
  static constexpr std::size_t colours = 7;

  TextTable table;
  std::vector<std::vector<Segment>> bars{};
  /// What the two ends of the bars stand for.
  std::string low{};
  std::string high{};
  /// The title of column i + 1 names colour i.
  bool has_legend = false;
};

/// Writes a report in one markup, from top to bottom. All text that it is given is printable, and stays text.
class Page {
 public:
  virtual ~Page() = default;

  virtual void heading(std::string_view text) = 0;
  /// The one sentence that a reader in a hurry needs.
  virtual void conclusion(std::string_view text, Verdict::Outcome outcome) = 0;
  virtual void paragraph(std::string_view text) = 0;
  virtual void command(std::string_view text) = 0;
  virtual void list(std::span<const std::string> items) = 0;
  virtual void figure(const Figure& figure) = 0;
  virtual void verdicts(std::span<const Verdict> verdicts) = 0;
  virtual std::string finish() = 0;
};

/// Needs no network and no script. Without a title it is a fragment, for a notebook's page.
std::unique_ptr<Page> html_page(std::string_view title);
/// CommonMark with GitHub's tables.
std::unique_ptr<Page> markdown_page(std::string_view title);

}  // namespace cleave::core
