#include <algorithm>
#include <array>

#include "ops/report/page.h"

namespace cleave::core {
namespace {

/// Okabe and Ito's colours, which stay apart under colour blindness, and then grey.
constexpr std::array<const char*, Figure::colours + 1> palette{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                               "#56b4e9", "#d55e00", "#f0e442", "#a0a6ad"};
constexpr std::array outcome_classes{"passed", "remark", "finding"};
constexpr std::array verdict_marks{"✓", "•", "✗"};

constexpr std::string_view page_style = R"(
body{max-width:54rem;margin:3rem auto;padding:0 1.5rem;color:#1d2329;background:#fff;
font:15px/1.5 system-ui,"Segoe UI",Helvetica,Arial,sans-serif}
h1{font-size:1.9em;font-weight:600;margin:0 0 .6em}
@page{margin:18mm}
@media print{body{margin:0;padding:0;max-width:none;font-size:9.5pt}}
)";

// In a notebook these must restyle nothing else, and suit a dark theme too.
constexpr std::string_view content_style = R"(
.cleave{max-width:54rem}
.cleave h2{font-size:1.15em;font-weight:600;margin:1.9em 0 .5em;break-after:avoid}
.cleave p{margin:.5em 0;opacity:.75;font-size:.93em;overflow-wrap:anywhere}
.cleave .conclusion{opacity:1;font-size:1.05em;padding:.6em 1em;border-left:4px solid var(--c);background:#8881}
.cleave pre{padding:.7em 1em;background:#8881;white-space:pre-wrap;overflow-wrap:anywhere}
.cleave pre,.cleave samp{font:.88em/1.5 ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace}
.cleave figure{margin:.7em 0;overflow-x:auto;break-inside:avoid}
.cleave table{width:100%;margin:0;border-collapse:collapse;table-layout:auto;font-size:.93em;
font-variant-numeric:tabular-nums;border-top:1.5px solid;border-bottom:1.5px solid}
.cleave th{font-weight:600;border-bottom:1px solid #888;vertical-align:bottom}
.cleave table th,.cleave table td{padding:.3em .55em;text-align:left}
.cleave .short,.cleave td.number{white-space:nowrap}
.cleave td.long{overflow-wrap:anywhere;min-width:9em}
.cleave table .number{text-align:right}
.cleave th:first-child{width:19%}
.cleave .bar{width:36%;min-width:7em}
.cleave .bar svg{display:block;width:100%;height:1.1em}
.cleave .bar div{display:flex;justify-content:space-between;gap:1em;font-weight:400;font-size:.85em;opacity:.75}
.cleave th svg{width:.75em;height:.75em;margin-right:.35em}
.cleave ul{margin:.5em 0;padding-left:1.5em;overflow-wrap:anywhere}
.cleave li{margin:.35em 0;break-inside:avoid}
.cleave .verdicts{list-style:none}
.cleave .verdicts b{display:inline-block;width:1.5em;margin-left:-1.5em;color:var(--c)}
.cleave samp{display:block;margin:.25em 0;padding-left:.8em;border-left:2px solid #8884;white-space:pre-wrap}
.cleave .passed{--c:#1a8a4a}.cleave .remark{--c:#b57d00}.cleave .finding{--c:#d03030}
)";

std::string escaped(std::string_view text) {
  constexpr std::string_view special = "&<>\"";
  constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;"};
  std::string out;
  for (const char byte : text) {
    const std::size_t which = special.find(byte);
    which == std::string_view::npos ? out += byte : out += entities[which];
  }
  return out;
}

std::string rectangle(double from, double to, std::string_view fill) {
  return cat("<rect x=\"", percent_cell(from, 1), "\" width=\"", percent_cell(to - from, 1),
             R"(" height="100%" fill=")", fill, "\"/>");
}

/// A picture, since browsers leave backgrounds out when they print. The row's cells have its figures.
std::string drawn(std::span<const Segment> bar) {
  constexpr double thinnest = 0.004;
  std::string svg = R"(<svg aria-hidden="true">)" + rectangle(0, 1, "#8882");
  for (const auto& [from, to, colour] : bar) {
    const double start = std::min(from, 1 - thinnest);
    svg += rectangle(start, std::max(to, start + thinnest), palette[colour]);
  }
  return svg + "</svg>";
}

class HtmlPage final : public Page {
 public:
  explicit HtmlPage(std::string_view title) : is_whole_(!title.empty()) {
    if (!is_whole_) {
      out_ = cat("<style>", content_style, "</style>\n<div class=\"cleave\">\n");
      return;
    }
    out_ = cat(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>)",
               escaped(title), "</title>\n<style>", page_style, content_style,
               "</style>\n</head>\n<body>\n<div class=\"cleave\">\n");
    add("h1", title);
  }

  void heading(std::string_view text) override { add("h2", text); }
  void paragraph(std::string_view text) override { add("p", text); }
  void command(std::string_view text) override { add("pre", text); }
  void conclusion(std::string_view text, Verdict::Outcome outcome) override {
    add("p", text, cat("conclusion ", outcome_classes[outcome]));
  }

  void list(std::span<const std::string> items) override {
    out_ += "<ul>\n";
    for (const std::string& item : items) add("li", item);
    out_ += "</ul>\n";
  }

  void figure(const Figure& figure) override {
    constexpr std::size_t longest_unbroken = 28;
    constexpr std::size_t longest_title = 10;
    std::vector<std::string> rows;
    for (std::size_t column = 0; column < figure.table.columns().size(); ++column) {
      if (column > 0 && figure.table.is_blank(column)) continue;
      const std::vector<std::string> cells = figure.table.shown_cells(column);
      const bool is_number = figure.table.columns()[column].right;
      const std::string swatch = figure.has_legend && column > 0 ? cat(R"(<svg aria-hidden="true">)",
                                                                       rectangle(0, 1, palette[column - 1]), "</svg>")
                                                                 : "";
      rows.resize(cells.size());
      rows[0] += cat("<th class=\"", is_number ? "number" : "text", cells[0].size() <= longest_title ? " short" : "",
                     "\">", swatch, escaped(cells[0]), "</th>");
      for (std::size_t row = 1; row < cells.size(); ++row) {
        const char* kind = cells[row].size() > longest_unbroken ? "long" : "short";
        rows[row] += cat("<td class=\"", is_number ? "number" : kind, "\">", escaped(cells[row]), "</td>");
      }
      if (column > 0 || figure.bars.empty()) continue;
      rows[0] += cat(R"(<th class="bar"><div><span>)", escaped(figure.low), "</span><span>", escaped(figure.high),
                     "</span></div></th>");
      for (std::size_t row = 1; row < cells.size(); ++row)
        rows[row] += cat(R"(<td class="bar">)", drawn(figure.bars[row - 1]), "</td>");
    }
    out_ += cat("<figure><table>\n<tr>", join(rows, "</tr>\n<tr>"), "</tr>\n</table></figure>\n");
  }

  void verdicts(std::span<const Verdict> verdicts) override {
    out_ += "<ul class=\"verdicts\">\n";
    for (const auto& [outcome, sentence, examples] : verdicts) {
      out_ += cat("<li class=\"", outcome_classes[outcome], "\"><b>", verdict_marks[outcome], "</b>", escaped(sentence),
                  "\n");
      for (const std::string& example : examples) add("samp", example);
      out_ += "</li>\n";
    }
    out_ += "</ul>\n";
  }

  std::string finish() override { return cat(out_, "</div>\n", is_whole_ ? "</body>\n</html>\n" : ""); }

 private:
  void add(std::string_view tag, std::string_view text, const std::string& classes = {}) {
    out_ += cat("<", tag, classes.empty() ? "" : cat(" class=\"", classes, "\""), ">", escaped(text), "</", tag, ">\n");
  }

  bool is_whole_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Page> html_page(std::string_view title) { return std::make_unique<HtmlPage>(title); }

}  // namespace cleave::core
