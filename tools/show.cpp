#include "tools/show.h"

#include <unistd.h>
#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"
#include "cleave/frame.h"
#include "ops/show/text_table.h"
#include "tools/terminal.h"

namespace cleave::tools {
namespace {

using namespace core;

std::string sparkline(const Json& histogram) {
  constexpr std::array bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  if (histogram.is_null()) return {};
  const auto counts = histogram.get<std::vector<std::uint64_t>>();
  const std::uint64_t tallest = std::max<std::uint64_t>(std::ranges::max(counts), 1);
  std::string line;
  for (const std::uint64_t count : counts) line += bars[(count * 8 + tallest - 1) / tallest];
  return line;
}

std::string description_text(const Json& result) {
  TextTable table({{"column"},
                   {"type"},
                   {"nulls", true},
                   {"distinct", true},
                   {"min", true, 24},
                   {"max", true, 24},
                   {"mean", true},
                   {"std", true},
                   {"histogram"}});
  for (const Json& column : result["columns"]) {
    table.add_row({column["name"], column["type"], count_cell(column["nulls"]),
                   cat(column["distinct_is_exact"] ? "" : "~", count_cell(column["distinct"])), cell_of(column["min"]),
                   cell_of(column["max"]), rounded_cell(column["mean"]), rounded_cell(column["std"]),
                   sparkline(column["histogram"])});
  }
  return cat(count_of(result["rows"], "row"), ", ", count_of(result["columns"].size(), "column"), ", ",
             core::size_text(result["bytes"]), " in memory\n", table.render());
}

std::string rows_text(const Json& result) {
  std::vector<TextTable::Column> columns;
  for (const Json& name : result["columns"]) {
    const auto is_number = [i = columns.size()](const Json& row) {
      return cell_of(row[i]).find_first_not_of("0123456789.-+eE") == std::string::npos;
    };
    columns.push_back({name, std::all_of(result["rows"].begin(), result["rows"].end(), is_number), 80});
  }
  TextTable table(std::move(columns));
  for (const Json& row : result["rows"]) {
    std::vector<std::string> cells;
    for (const Json& cell : row) cells.push_back(cell.is_string() && cell_of(cell).empty() ? "\"\"" : cell_of(cell));
    table.add_row(std::move(cells));
  }
  return table.render(true);
}

std::string layout_text(const Json& result) {
  std::map<std::string, std::array<std::uint64_t, 3>> held;
  for (const Json& chunk : result["chunks"]) {
    ++held[chunk["node"]][0];
    held[chunk["node"]][1] += chunk["rows"].get<std::uint64_t>();
    for (const Json& node : chunk["copies"]) ++held[node][2];
  }
  TextTable nodes({{"node"}, {"chunks", true}, {"rows", true}, {"copies", true}});
  for (const auto& [node, counts] : held)
    nodes.add_row({node, count_cell(counts[0]), count_cell(counts[1]), counts[2] > 0 ? count_cell(counts[2]) : ""});
  TextTable columns({{"column"}, {"type"}, {"size", true}, {"chunks by encoding", false, 80}});
  for (const Json& column : result["columns"]) {
    std::vector<std::string> encodings;
    for (const auto& entry : column["encodings"].items())
      encodings.push_back(cat(count_cell(entry.value()), " × ", entry.key()));
    columns.add_row({column["name"], column["type"], core::size_text(column["bytes"]), core::join(encodings, ", ")});
  }
  return cat(nodes.render(), "\n", columns.render());
}

std::string frames_text(const Json& result) {
  TextTable table({{"frame", false, 200}, {"rows", true}, {"columns", true}, {"chunks", true}});
  for (const Json& frame : result["frames"]) {
    table.add_row(
        {frame["name"], count_cell(frame["rows"]), count_cell(frame["columns"]), count_cell(frame["chunks"])});
  }
  return result["frames"].empty() ? "no frames\n" : table.render();
}

std::string jobs_text(const Json& result) {
  TextTable table({{"job", true}, {"command"}, {"stage"}, {"done", true}});
  for (const Json& job : result["jobs"])
    table.add_row({cell_of(job["id"]), job["description"], job["stage"], percent_cell(job["done"], job["total"])});
  return result["jobs"].empty() ? "no jobs\n" : table.render();
}

std::string nodes_text(const Json& result) {
  TextTable table({{"node", false, 200}, {"threads", true}, {"memory", true}, {"limit", true}, {"chunks", true}});
  for (const Json& node : result["nodes"]) {
    table.add_row({node["address"], count_cell(node["threads"]), core::size_text(node["memory_used"]),
                   core::size_text(node["memory_limit"]), count_cell(node["chunks"])});
  }
  const std::uint64_t short_frames = result["frames_short_of_copies"];
  const auto distant = result["frames_out_of_reach"].get<std::vector<std::string>>();
  std::string text = table.render();
  if (short_frames > 0) text += cat("Copies are being restored for ", count_of(short_frames, "frame"), ".\n");
  if (!distant.empty()) text += cat("Out of reach until a node comes back: ", core::join(distant, ", "), ".\n");
  return text;
}

/// What a command that was asked to show something shows.
std::string answer_text(std::string_view command, const Json& result) {
  if (command == "describe") return description_text(result);
  if (command == "audit" || command == "verify") return audit_text(result);
  if (result.contains("judged_on")) return model_text(result);
  if (command == "head") return rows_text(result);
  if (command == "layout") return layout_text(result);
  if (command == "frames") return frames_text(result);
  if (command == "jobs") return jobs_text(result);
  return result.contains("nodes") ? nodes_text(result) : "";
}

/// What a command that did something says about it.
std::string summary_text(const Json& result, const Display& display) {
  if (result.contains("parts")) return parts_text(result, display);
  if (result.contains("snapshot")) {
    return cat(core::printable(result["snapshot"].get<std::string>()), ": ", count_of(result["frames"].size(), "frame"),
               ", ", core::size_text(result["bytes"]), "\n");
  }
  if (result.contains("frames")) return frames_text(result);
  if (result.contains("file")) {
    const std::string file = result["file"];
    return file == "-" || file.starts_with("/dev/") ? ""
                                                    : cat(core::printable(file), ": ", count_of(result["rows"], "row"),
                                                          ", ", core::size_text(result["bytes"]), "\n");
  }
  if (!result.contains("chunks")) return {};
  return cat(cell_of(result["name"]), ": ", count_of(result["rows"], "row"), ", ",
             count_of(result["columns"], "column"), ", ", count_of(result["chunks"], "chunk"), "\n");
}

}  // namespace

void show(std::string_view command, const Json& result, const Display& display) {
  std::string text = answer_text(command, result);
  const bool rows_took_stdout = display.output == "-" && !display.is_dry_run;
  if (text.empty() && !display.quiet && !rows_took_stdout)
    text = (result.contains("audiences") ? audiences_text(result["audiences"]) : "") + summary_text(result, display);
  print(has_colour(STDOUT_FILENO) ? text : without_colour(text));
}

}  // namespace cleave::tools
