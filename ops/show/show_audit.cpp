#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "ops/show/show.h"
#include "ops/show/text_table.h"

namespace cleave::core {
namespace {

constexpr std::size_t bar_width = 32;
constexpr std::size_t most_splits_shown = 5;
constexpr std::array shades{"█", "▒", "▓", "░", "▪"};
constexpr const char* other_shade = "·";

std::string label_bar(const Json& part) {
  if (!part.contains("label_rows") || part["rows"] == 0) return {};
  std::string bar;
  double share = 0;
  std::size_t drawn = 0;
  for (std::size_t label = 0; label < std::min(part["label_rows"].size(), shades.size()); ++label) {
    share += part["label_rows"][label].get<double>() / part["rows"].get<double>();
    for (; static_cast<double>(drawn) + 0.5 < share * bar_width; ++drawn) bar += shades[label];
  }
  for (; drawn < bar_width; ++drawn) bar += other_shade;
  return bar;
}

std::string time_bar(const Json& part) {
  if (!part.contains("axis")) return {};
  const auto edge = [&](std::size_t end) {
    return static_cast<std::size_t>(std::lround(part["axis"][end].get<double>() * bar_width));
  };
  const std::size_t begin = std::min(edge(0), bar_width - 1);
  std::string bar;
  for (std::size_t at = 0; at < bar_width; ++at) bar += at == begin || (at > begin && at < edge(1)) ? "█" : other_shade;

  return bar;
}

std::string listed(const Json& items, const char* separator = ", ") {
  std::vector<std::string> texts;
  for (const Json& item : items) texts.push_back(item.is_null() ? "(null)" : cell_of(item));
  return join(texts, separator);
}

std::string parts_table(const Json& split) {
  const Json& parts = split["parts"];
  const Json labels = split.value("labels", Json::array());
  const std::size_t shown = std::min(labels.size(), shades.size());
  double rows = 0;
  for (const Json& part : parts) rows += part["rows"].get<double>();

  std::vector<TextTable::Column> columns{{"part", false, 60}, {"rows", true}, {"share", true}, {"labels"}};
  for (std::size_t label = 0; label < shown; ++label)
    columns.push_back({cat(shades[label], " ", cell_of(labels[label])), true, 16});
  TextTable mix(std::move(columns));
  TextTable times({{"part", false, 60}, {"time"}, {"from"}, {"to"}});
  std::string lacks;
  bool has_times = false;
  for (std::size_t i = 0; i < std::min(parts.size(), most_parts_shown); ++i) {
    const Json& part = parts[i];
    std::vector<std::string> cells{part["name"], count_cell(part["rows"]), percent_cell(part["rows"], rows),
                                   label_bar(part)};
    for (std::size_t label = 0; label < shown; ++label)
      cells.push_back(percent_cell(part["label_rows"][label], part["rows"]));
    mix.add_row(std::move(cells));
    has_times |= part.contains("axis");
    if (part.contains("axis"))
      times.add_row({part["name"], time_bar(part), cell_of(part["first_time"]), cell_of(part["last_time"])});
    if (const std::string line = lacks_line(part); !line.empty()) lacks += line + "\n";
  }
  const std::string more =
      parts.size() > most_parts_shown
          ? cat("and ", count_of(parts.size() - most_parts_shown, "more part"), "; the JSON lists all\n")
          : "";
  return cat(mix.render(), more, lacks, has_times ? "\n" + times.render() : "");
}

std::string drift_table(const Json& split) {
  TextTable table({{"differs most"}, {"distance", true}, {"between", false, 100}});
  for (const Json& column : split.value("drift", Json::array()))
    table.add_row({column["column"], percent_cell(column["distance"], 1), listed(column["parts"], " and ")});
  return split.value("drift", Json::array()).empty() ? "" : "\n" + table.render();
}

/// "other_rows" as "other rows".
std::string in_words(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

/// What a check found, or that it found nothing.
std::string sentence(const Json& check) {
  const std::string kind = check["kind"];
  const std::uint64_t count = check.value("count", std::uint64_t{0});
  const auto some = [&](const char* noun) { return count == 0 ? cat("no ", noun) : count_of(count, noun); };
  const auto verb = [&](const char* one, const char* many) { return count <= 1 ? one : many; };
  const std::string columns = check.contains("columns") ? listed(check["columns"], ",") : "";
  const std::string rows =
      count == 0 || !check.contains("rows") ? "" : cat(" (", count_of(check["rows"], "row"), " in all)");
  if (kind == "missing_files") return cat(some("file"), verb(" is", " are"), " missing");
  if (kind == "altered_files") return cat(some("file"), verb(" differs", " differ"), " from the manifest");
  if (kind == "altered_inputs") return cat(some("input"), verb(" differs", " differ"), " from the manifest");
  if (kind == "other_rows")
    return cat(some("part"), verb(" holds", " hold"), " other rows than the input gives ", verb("it", "them"));
  if (kind == "moved_rows") return "no old row has changed its part";
  if (kind == "damaged_files")
    return cat(some("file"), " cannot be read, so ", verb("its", "their"), " rows were not checked");
  if (kind == "shared_rows") return cat(some("row"), verb(" stands", " stand"), " in more than one part");
  if (kind == "normalized_rows")
    return cat(some("row"), verb(" stands", " stand"), " in more than one part once text is normalised", rows);
  if (kind == "similar_rows") {
    return cat(some("row"), verb(" is", " are"), " similar in ", columns, " to a row of an earlier part (",
               check["threshold"].dump(), " or more, by ",
               check.contains("images") ? "perceptual hash" : cell_of(check["shingle"]), ")");
  }
  if (kind == "overlapping_rows") {
    return cat(some("row"), verb(" shares", " share"), " a run of ", count_of(check["words"], "word"), " of ", columns,
               " with a row of an earlier part");
  }
  if (kind == "shared_groups")
    return cat(some("key"), " of ", columns, verb(" stands", " stand"), " in more than one part", rows);
  if (kind == "time_order" && check.contains("of"))
    return cat(some("part"), verb(" has", " have"), " earlier times of ", columns,
               " than a part that should come first", rows);
  if (kind == "time_order")
    return cat(some("key"), " of ", columns, verb(" has", " have"), " a later time in an earlier part", rows);
  if (kind != "time_overlap") {
    const std::string what = cat(in_words(kind), columns.empty() ? "" : " in ", columns);
    return count == 0 ? "no " + what : cat(what, ": ", with_commas(count), rows);
  }
  return count == 0 ? cat("no ranges of ", columns, " overlap")
                    : cat("the ranges of ", columns, " overlap", count > 1 ? cat(" ", count, " times") : "", rows);
}

std::string example_text(const Json& example) {
  if (example.contains("values")) return quote(listed(example["values"]));
  if (example.contains("file")) return printable(cell_of(example.value("problem", example["file"])));
  if (example.contains("from") && example.contains("to"))
    return printable(cat(cell_of(example["from"]), " to ", cell_of(example["to"])));
  std::vector<std::string> fields;
  for (const auto& field : example.items()) {
    if (field.key() != "parts") fields.push_back(cat(in_words(field.key()), " ", quote(listed(field.value()))));
  }
  return printable(join(fields, ", "));
}

/// The start of a text, on one line.
std::string excerpt(const Json& text) {
  constexpr std::size_t longest = 160;
  std::string shown = text;
  std::ranges::replace_if(shown, [](char byte) { return byte == '\n' || byte == '\r' || byte == '\t'; }, ' ');
  std::size_t end = std::min(shown.size(), longest);
  while (end < shown.size() && end < longest + 3 && (shown[end] & 0xC0) == 0x80) ++end;
  return cat("'", printable(trim(shown.substr(0, end))), end < shown.size() ? "…'" : "'");
}

/// Two rows whose texts or images match.
std::string match_text(const Json& example) {
  const auto place = [&](std::size_t side) {
    return cat(printable(cell_of(example["parts"][side])), " row ", example["rows"][side].dump());
  };
  if (example.contains("shared_words"))
    return cat(excerpt(example["shared_words"]), " in ", place(0), " and ", place(1));
  std::string text = cat(percent_cell(example["similarity"], 1), " between ", place(0), " and ", place(1));
  for (const Json& shown : example.value("texts", example.value("names", Json::array()))) text += "\n" + excerpt(shown);
  return text;
}

/// One content under its name in each of the first parts.
std::string twins_text(const Json& example) {
  constexpr std::size_t most_shown = 3;
  const Json& paths = example["paths"];
  std::vector<std::string> places;
  for (std::size_t i = 0; i < std::min(paths.size(), most_shown); ++i)
    places.push_back(printable(cat("'", cell_of(paths[i]), "' in ", cell_of(example["parts"][i]))));
  if (paths.size() > most_shown) places.push_back("one in " + count_of(paths.size() - most_shown, "more part"));
  return join(places, " is ");
}

std::string example_line(const Json& check, const Json& example) {
  if (example.contains("paths") && !example.contains("similarity")) return twins_text(example);
  if (example.contains("similarity") || example.contains("shared_words")) return match_text(example);
  const Json parts = example.value("parts", Json::array());
  std::string text = example_text(example);
  if (check["kind"] == "time_order" && check.contains("of"))
    return text + printable(cat(" in ", cell_of(parts[0]), ", after all of ", cell_of(parts[1])));
  if (parts.empty()) return text;
  return cat(text, " in ", parts.size() > 5 ? cat(parts.size(), " parts") : printable(listed(parts)));
}

std::string unchecked_text(const Json& checks, Spelling spelling) {
  std::string text = checks.empty() ? "" : "Not checked:\n";
  for (const Json& check : checks) text += cat("    ", unchecked_line(check, spelling), "\n");
  return text;
}

std::string lines_for(const Verdict& verdict) {
  const std::array marks{coloured("✓", "32"), coloured("·", "33"), coloured("✗", "1;31")};
  std::string text = cat(marks[verdict.outcome], " ", verdict.sentence, "\n");
  for (const std::string& example : verdict.examples)
    text += cat("    ", join(split_at(example, '\n'), "\n        "), "\n");
  return text;
}

}  // namespace

Verdict verdict_on(const Json& check, Verdict::Outcome outcome) {
  const std::string split = check.contains("split") ? cell_of(check["split"]) + ": " : "";
  const bool is_forgiven = outcome == Verdict::remark && check["kind"] == "shared_rows";
  Verdict verdict{outcome,
                  printable(cat(split, sentence(check), is_forgiven ? ", as identical rows of the input may" : ""))};
  for (const Json& example : check.value("examples", Json::array()))
    verdict.examples.push_back(example_line(check, example));
  return verdict;
}

std::vector<Verdict> passed_in_all(const Json& report) {
  const Json& findings = report["findings"];
  const bool files_are_whole = std::none_of(findings.begin(), findings.end(), [](const Json& finding) {
    return cell_of(finding["kind"]).ends_with("_files");
  });
  std::vector<Verdict> passed;
  if (report.contains("files") && files_are_whole)
    passed.push_back(verdict_on({{"kind", "altered_files"}}, Verdict::passed));
  for (const Json& check : report.value("checked", Json::array())) passed.push_back(verdict_on(check, Verdict::passed));
  return passed;
}

std::string unchecked_line(const Json& check, Spelling spelling) {
  if (check.contains("reason")) return printable(cat("that ", sentence(check), ": ", cell_of(check["reason"])));
  const std::map<std::string, std::string> remedies{
      {"group", "keys that stand in two parts, such as a user or a patient: " + option("group", "COLS")},
      {"linked", "values of any of several columns that stand in two parts: " + option("linked", "COLS")},
      {"time", "times that overlap or are in the wrong order: " + option("time", "COL")},
      {"similar", "texts that nearly repeat one in another part: " + option("similar", "COL")},
      {"overlap", "passages that stand in two parts: " + option("overlap", "COL")}};
  const std::string name = cell_of(check.value("option", Json()));
  if (const auto known = remedies.find(name); known != remedies.end()) return spelled(known->second, spelling);
  if (check["kind"] == "time_order")
    return "the order of the times, since the names do not say which part is train and which is test";
  return spelled(cat(in_words(check["kind"]), name.empty() ? "" : ": " + option(name)), spelling);
}

std::string lacks_line(const Json& part) {
  const auto count = part.value("labels_lacking", std::size_t{0});
  if (count == 0) return {};
  return printable(cat(cell_of(part["name"]), " lacks ", count_of(count, "label"), ": ", listed(part["lacks"]),
                       count > part["lacks"].size() ? ", …" : ""));
}

std::string audit_text(const Json& report, Spelling spelling) {
  std::string text;
  std::size_t shown = 0;
  for (const Json& split : report["splits"]) {
    if (++shown > most_splits_shown) break;
    text += cat(parts_table(split), shown == 1 ? drift_table(split) : "", "\n");
    for (const Json& check : split["checked"]) text += lines_for(verdict_on(check, Verdict::passed));
    for (const Json& check : split["remarks"]) text += lines_for(verdict_on(check, Verdict::remark));
    if (report["splits"].size() > 1) text += "\n";
  }
  if (shown > most_splits_shown)
    text += cat(report["splits"].size() - most_splits_shown, " more were checked; the JSON lists all\n");
  const Json& findings = report["findings"];
  for (const Verdict& verdict : passed_in_all(report)) text += lines_for(verdict);
  for (const Json& check : report.value("unchecked", Json::array()))
    text += lines_for({Verdict::remark, "not checked " + unchecked_line(check, spelling)});
  for (const Json& finding : findings) text += lines_for(verdict_on(finding, Verdict::finding));
  if (findings.empty() && !report["splits"].empty())
    text += unchecked_text(report["splits"][0].value("unchecked", Json::array()), spelling);
  return cat(text, findings.empty() ? "Nothing found" : count_of(findings.size(), "finding"), ".\n");
}

}  // namespace cleave::core
