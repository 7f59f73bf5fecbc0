#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>

#include "ops/report/page.h"

namespace cleave::core {
namespace {

constexpr std::size_t markdown_bar_width = 24;
constexpr std::array<const char*, Figure::colours + 1> markdown_shades{"█", "▒", "▓", "░", "▚", "▄", "▀", "▪"};
constexpr std::array outcome_signs{"✓", "·", "✗"};

bool is_alphanumeric(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0; }

/// Whether the byte after `before` could start markup, in CommonMark or in GitHub's and Pandoc's additions to it.
bool is_markup(std::string_view before, char byte, std::string_view after) {
  const bool is_number = before.find_first_not_of("0123456789") == std::string_view::npos;
  switch (byte) {
    case '_': return before.empty() || after.empty() || !is_alphanumeric(before.back()) || !is_alphanumeric(after[0]);
    case '-':
    case '+':
    case '=': return before.empty();
    case ')': return is_number;
    case '.': return (is_number && (after.empty() || after[0] == ' ')) || before.ends_with("www");
    case ':': return after.starts_with("//");
    default: return std::string_view("\\`*[]|~#$@^").find(byte) != std::string_view::npos;
  }
}

std::string as_markdown(std::string_view text) {
  constexpr std::string_view special = "&<>";
  constexpr std::array entities{"&amp;", "&lt;", "&gt;"};
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const std::size_t which = special.find(text[at]); which != std::string_view::npos) {
      out += entities[which];
    } else if (at == 0 && text[at] == ' ') {
      out += "&nbsp;";
    } else {
      out += cat(is_markup(text.substr(0, at), text[at], text.substr(at + 1)) ? "\\" : "", text[at]);
    }
  }
  return out;
}

/// As code, so that all its characters are equally wide.
std::string as_blocks(std::span<const Segment> bar) {
  std::vector<std::string> cells(markdown_bar_width, "·");
  const auto edge = [](double place) { return static_cast<std::size_t>(std::lround(place * markdown_bar_width)); };
  for (const auto& [from, to, colour] : bar) {
    // A segment that is alone gets a cell, however short it is.
    const std::size_t begin = std::min(edge(from), markdown_bar_width - 1);
    const bool is_alone = bar.size() == 1;
    for (std::size_t at = begin; at < std::clamp(edge(to), is_alone ? begin + 1 : 0, markdown_bar_width); ++at)
      cells[at] = markdown_shades[colour];
  }
  return cat("`", join(cells, ""), "`");
}

class MarkdownPage final : public Page {
 public:
  explicit MarkdownPage(std::string_view title) : out_(cat("# ", as_markdown(title), "\n")) {}

  void heading(std::string_view text) override { out_ += cat("\n## ", as_markdown(text), "\n"); }
  void paragraph(std::string_view text) override { out_ += cat("\n", as_markdown(text), "\n"); }
  void conclusion(std::string_view text, Verdict::Outcome /*outcome*/) override {
    out_ += cat("\n**", as_markdown(text), "**\n");
  }
  /// Only a line of backticks ends the block, and a command is one line that starts with a word.
  void command(std::string_view text) override { out_ += cat("\n```sh\n", text, "\n```\n"); }

  void list(std::span<const std::string> items) override {
    out_ += "\n";
    for (const std::string& item : items) out_ += cat("- ", as_markdown(item), "\n");
  }

  void figure(const Figure& figure) override {
    std::vector<std::string> rows;
    std::string rule = "|";
    for (std::size_t column = 0; column < figure.table.columns().size(); ++column) {
      if (column > 0 && figure.table.is_blank(column)) continue;
      std::vector<std::string> cells = figure.table.shown_cells(column);
      if (figure.has_legend && column > 0) cells[0] = cat(markdown_shades[column - 1], " ", cells[0]);
      rows.resize(cells.size(), "|");
      for (std::size_t row = 0; row < cells.size(); ++row) rows[row] += cat(" ", as_markdown(cells[row]), " |");
      rule += figure.table.columns()[column].right ? " ---: |" : " --- |";
      if (column > 0 || figure.bars.empty()) continue;
      rows[0] += cat(" ", figure.low.empty() ? "" : as_markdown(cat(figure.low, " to ", figure.high)), " |");
      for (std::size_t row = 1; row < cells.size(); ++row) rows[row] += cat(" ", as_blocks(figure.bars[row - 1]), " |");
      rule += " --- |";
    }
    rows.insert(rows.begin() + 1, rule);
    out_ += cat("\n", join(rows, "\n"), "\n");
  }

  void verdicts(std::span<const Verdict> verdicts) override {
    out_ += "\n";
    for (const auto& [outcome, sentence, examples] : verdicts) {
      out_ += cat("- ", outcome_signs[outcome], " ", as_markdown(sentence), "\n");
      for (const std::string& example : examples) {
        const char* bullet = "  - ";
        for (const std::string& line : split_at(example, '\n'))
          out_ += cat(std::exchange(bullet, "    - "), as_markdown(line), "\n");
      }
    }
  }

  std::string finish() override { return out_; }

 private:
  std::string out_;
};

}  // namespace

std::unique_ptr<Page> markdown_page(std::string_view title) { return std::make_unique<MarkdownPage>(title); }

}  // namespace cleave::core
