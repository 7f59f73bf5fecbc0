#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "ops/show/show.h"
#include "ops/show/text_table.h"
#include "split/methods/split_method.h"
#include "split/partition/partition.h"

namespace cleave::core {
namespace {

using Shown = SummaryColumn::Shown;

constexpr std::size_t most_labels_shown = 6;

/// What any method may report of a part.
std::vector<SummaryColumn> summary_columns() {
  std::vector<SummaryColumn> columns;
  const auto add = [&](const DivisionMethod& method) {
    for (const SummaryColumn& column : method.summary()) {
      if (std::ranges::count(columns, column.fact, &SummaryColumn::fact) == 0) columns.push_back(column);
    }
  };
  for (const SplitMethodMaker make : split_methods()) add(*make());
  for (const auto& method : partition_methods()) add(*method);
  for (const char* count : {"kept", "added", "dropped"})
    columns.push_back({count, count, SummaryColumn::Shown::as_count});
  return columns;
}

/// The rows of the summary: the parts, or those that a tagged table holds.
Json entries_of(const Json& manifest) {
  Json entries = Json::array();
  for (const Json& part : manifest["parts"]) {
    if (entries.size() > most_parts_shown) break;
    entries.push_back(part);
    for (Json tag : part.value("tags", Json::array())) {
      tag["name"] = "  " + cell_of(tag["name"]);
      entries.push_back(std::move(tag));
    }
  }
  return entries;
}

/// The commonest labels, in the order of their values.
std::vector<std::size_t> labels_to_show(const Json& manifest, const Json& entries) {
  std::vector<std::pair<std::int64_t, std::size_t>> by_rows;
  for (std::size_t label = 0; label < manifest.value("labels", Json::array()).size(); ++label) {
    std::int64_t rows = 0;
    for (const Json& part : entries)
      rows += part.contains("label_rows") ? part["label_rows"][label].get<std::int64_t>() : 0;
    by_rows.emplace_back(-rows, label);
  }
  std::ranges::sort(by_rows);
  std::vector<std::size_t> shown;
  for (std::size_t i = 0; i < std::min(by_rows.size(), most_labels_shown); ++i) shown.push_back(by_rows[i].second);
  std::ranges::sort(shown);
  return shown;
}

std::string place_of(const Json& part, const std::filesystem::path& folder) {
  const std::string file = cell_of(part.value("file", Json()));
  if (file.empty()) return part.value("frame", "");
  return (folder / file).string() +
         (part.contains("shards") ? cat("/ (", count_of(part["shards"].size(), "file"), ")") : "");
}

std::string fact_cell(const Json& fact, Shown shown) {
  if (shown == Shown::as_count) return count_cell(fact);
  return shown == Shown::rounded ? rounded_cell(fact) : cell_of(fact);
}

/// The parts, and those that tagged tables hold.
std::vector<const Json*> all_parts(const Json& manifest) {
  std::vector<const Json*> parts;
  for (const Json& part : manifest["parts"]) {
    parts.push_back(&part);
    if (!part.contains("tags")) continue;
    for (const Json& tag : part["tags"]) parts.push_back(&tag);
  }
  return parts;
}

std::string evenness_line(const Json& manifest) {
  const auto labels = manifest.value("label_count", std::uint64_t{0});
  if (labels == 0 || manifest.contains("balance")) return "";
  double furthest = 0;
  for (const Json* part : all_parts(manifest)) furthest = std::max(furthest, part->value("rows_off", 0.0));
  return cat(count_of(labels, "label"), ", each ",
             furthest < 1 ? "less than one row" : cat("at most ", count_of(std::ceil(furthest), "row")),
             " from its share of each part\n");
}

/// What it cost a split by time to keep groups apart.
std::string loss_line(const Json& manifest) {
  if (manifest["method"] != "time" || !manifest.contains("groups")) return "";
  std::vector<const Json*> losers = all_parts(manifest);
  std::erase_if(losers, [](const Json* part) { return !part->contains("rows_lost"); });
  if (losers.empty()) return "Keeping groups apart cost no rows.\n";
  std::uint64_t lost = 0;
  std::uint64_t kept = 0;
  for (const Json* part : losers) {
    lost += part->at("rows_lost").get<std::uint64_t>();
    kept += part->at("rows").get<std::uint64_t>();
  }
  const std::string who = losers.size() == 1 ? cell_of(losers.front()->at("name")) : count_of(losers.size(), "part");
  return cat("To keep groups apart, ", printable(who), " lost ", with_commas(lost), " of ",
             losers.size() == 1 ? "its " : "their ", count_of(lost + kept, "row"), " (",
             percent_cell(lost, lost + kept), ") to unused.\n");
}

/// A line for each training part whose classes were evened out.
std::string balance_text(const Json& parts) {
  std::string text;
  for (const Json& part : parts) {
    if (!part.contains("balance")) continue;
    const Json& balance = part["balance"];
    const std::uint64_t before = balance["before"]["rows"];
    const std::uint64_t after = part["rows"];
    text +=
        cat(printable(trim(cell_of(part["name"]))), " is balanced to ",
            count_of(balance["classes"], "class", "classes"), " of ", count_of(balance["rows_per_class"], "row"), ": ",
            after > before   ? cat("it gained ", count_of(after - before, "copy", "copies"))
            : after < before ? cat(count_of(before - after, "row"), " went to unused")
                             : "it was so already",
            "\n");
  }
  return text;
}

}  // namespace

PartsSummary summarize_parts(const Json& manifest, const Display& display) {
  const Json parts = entries_of(manifest);
  const std::vector<std::size_t> labels = labels_to_show(manifest, parts);
  const bool has_frames =
      std::any_of(parts.begin(), parts.end(), [](const Json& part) { return part.contains("frame"); });
  const std::vector<SummaryColumn> facts = summary_columns();
  std::vector<TextTable::Column> columns{
      {"part", false, 60}, {"rows", true}, {"share", true}, {has_frames ? "frame" : "file", false, 200}};
  for (const SummaryColumn& fact : facts) columns.push_back({std::string(fact.title), fact.shown != Shown::as_text});
  for (const std::size_t label : labels) columns.push_back({manifest["labels"][label], true, 16});

  TextTable table(std::move(columns));
  const std::filesystem::path folder = display.output;
  for (std::size_t i = 0; i < std::min(parts.size(), most_parts_shown); ++i) {
    const Json& part = parts[i];
    // Copies of rows are no further share of the table.
    const Json& distinct =
        part.contains("balance") ? std::min(part["rows"], part["balance"]["before"]["rows"]) : part["rows"];
    std::vector<std::string> cells{part["name"], count_cell(part["rows"]), percent_cell(distinct, manifest["rows"]),
                                   place_of(part, folder)};
    for (const SummaryColumn& fact : facts) cells.push_back(fact_cell(part.value(fact.fact, Json()), fact.shown));
    for (const std::size_t label : labels)
      cells.push_back(part.contains("label_rows") ? percent_cell(part["label_rows"][label], part["rows"]) : "");
    table.add_row(std::move(cells));
  }

  std::string text = parts.empty() ? "There are no rows, and so no parts.\n" : "";
  if (parts.size() > most_parts_shown)
    text += cat("and more, ", count_of(manifest["parts"].size(), "part"), " in all; the manifest lists them\n");
  if (const auto strata = manifest.value("strata", std::size_t{0}); strata > labels.size())
    text += cat(count_of(strata, "stratum", "strata"), " in all\n");
  text += evenness_line(manifest) + loss_line(manifest);
  text += balance_text(parts);
  if (manifest.contains("rejected"))
    text += cat("The skipped rows are in ", printable((folder / cell_of(manifest["rejected"]["file"])).string()), "\n");
  if (display.is_dry_run) text += "This was a dry run: nothing was written.\n";
  return {std::move(table), parts, std::move(text)};
}

std::string parts_text(const Json& manifest, const Display& display) {
  const PartsSummary summary = summarize_parts(manifest, display);
  return (summary.entries.empty() ? "" : summary.table.render()) + summary.remarks;
}

}  // namespace cleave::core
