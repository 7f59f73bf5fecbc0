#include "ops/report/report.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace cleave::core {
namespace {

constexpr std::size_t most_rows_shown = 30;
constexpr std::size_t most_splits_reported = 5;
constexpr std::size_t most_verdicts_shown = 50;
/// Where each part is a column.
constexpr std::size_t most_parts_across = 6;

std::span<const Json> items_of(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_array() ? object[key].get_ref<const Json::array_t&>()
                                                        : std::span<const Json>();
}

std::span<const Json> first_of(std::span<const Json> items, std::size_t most) {
  return items.first(std::min(items.size(), most));
}

std::uint64_t rows_of(std::span<const Json> parts) {
  std::uint64_t rows = 0;
  for (const Json& part : parts) rows += part["rows"].get<std::uint64_t>();
  return rows;
}

std::vector<Segment> bar_of(double part, double whole) {
  return part > 0 && whole > 0 ? std::vector{Segment{0, std::min(part / whole, 1.0)}} : std::vector<Segment>{};
}

/// The labels that get a colour. Where some get none, the others go by name, so that all pairs colour them alike.
std::vector<std::size_t> coloured_labels(const Json& labels, std::span<const Json> parts) {
  std::vector<std::size_t> chosen(labels.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (labels.size() <= Figure::colours) return chosen;
  std::vector<std::uint64_t> rows(labels.size());
  for (const Json& part : parts) {
    for (const std::size_t label : chosen) rows[label] += part["label_rows"][label].get<std::uint64_t>();
  }
  const auto name_of = [&](std::size_t label) { return cell_of(labels[label]); };
  std::ranges::sort(chosen, {}, name_of);
  std::ranges::stable_sort(chosen, std::greater(), [&](std::size_t label) { return rows[label]; });
  chosen.resize(Figure::colours);
  std::ranges::sort(chosen, {}, name_of);
  return chosen;
}

/// A bar for each part, divided among the labels.
Figure label_mix(const Json& whole, std::span<const Json> parts) {
  const std::vector<std::size_t> labels = coloured_labels(whole["labels"], parts);
  const std::size_t others = whole.value("strata", whole["labels"].size()) - labels.size();
  std::vector<TextTable::Column> columns{{"part", false, 60}};
  for (const std::size_t label : labels) columns.push_back({cell_of(whole["labels"][label]), true, 20});
  if (others > 0) columns.push_back({cat(with_commas(others), " more"), true});
  Figure figure{.table = TextTable(std::move(columns)), .low = "0%", .high = "100%", .has_legend = true};
  for (const Json& part : parts) {
    const double rows = part["rows"];
    std::vector<std::string> cells{part["name"]};
    std::vector<Segment>& bar = figure.bars.emplace_back();
    double before = 0;
    for (std::size_t colour = 0; colour < labels.size() + (others > 0 ? 1 : 0); ++colour) {
      const double count = colour < labels.size() ? part["label_rows"][labels[colour]].get<double>() : rows - before;
      cells.push_back(percent_cell(count, rows));
      if (count > 0) bar.push_back({before / rows, (before + count) / rows, colour});
      before += count;
    }
    figure.table.add_row(std::move(cells));
  }
  return figure;
}

/// A bar for each label, since the shares of labels that go together do not add up.
Figure label_shares(const Json& whole, std::span<const Json> parts) {
  std::vector<TextTable::Column> columns{{"label"}, {"all", true}};
  for (const Json& part : first_of(parts, most_parts_across)) columns.push_back({part["name"], true, 20});
  Figure figure{.table = TextTable(std::move(columns)), .low = "0%", .high = "100%"};
  const auto rows = static_cast<double>(rows_of(parts));
  for (std::size_t label = 0; label < whole["labels"].size(); ++label) {
    double count = 0;
    for (const Json& part : parts) count += part["label_rows"][label].get<double>();
    std::vector<std::string> cells{cell_of(whole["labels"][label]), percent_cell(count, rows)};
    for (const Json& part : first_of(parts, most_parts_across))
      cells.push_back(percent_cell(part["label_rows"][label], part["rows"]));
    figure.table.add_row(std::move(cells));
    figure.bars.push_back(bar_of(count, rows));
  }
  return figure;
}

class Composer {
 public:
  Composer(const Report& report, Page& page, Spelling spelling)
      : report_(report), page_(page), spelling_(spelling), splits_(items_of(report.audit, "splits")) {
    for (const Json& finding : items_of(report.audit, "findings"))
      verdicts_.push_back(verdict_on(finding, Verdict::finding));
    findings_ = verdicts_.size();
    collect_other_checks();
  }

  void write_conclusion() {
    const Json& manifest = report_.manifest;
    std::string text;
    if (!manifest.is_null()) {
      text = cat(count_of(manifest["rows"], "row"), " in ", count_of(manifest["parts"].size(), "part"), ". ");
    } else if (splits_.size() == 1) {
      const std::span<const Json> parts = items_of(splits_.front(), "parts");
      text = cat(count_of(rows_of(parts), "row"), " in ", count_of(parts.size(), "part"), ". ");
    }
    if (report_.audit.is_null()) return page_.conclusion(text + "The parts were not checked.", Verdict::remark);
    const auto remarks = static_cast<std::size_t>(std::ranges::count(verdicts_, Verdict::remark, &Verdict::outcome));
    text += cat(findings_ == 0 ? "No finding" : count_of(findings_, "finding"),
                remarks == 0 ? "" : " and " + count_of(remarks, "remark"), "; ",
                count_of(verdicts_.size() - findings_ - remarks, "check"), " passed",
                unchecked_.empty() ? "" : cat(", ", unchecked_.size(), " not made"), ".");
    page_.conclusion(text, findings_ > 0 ? Verdict::finding : remarks > 0 ? Verdict::remark : Verdict::passed);
  }

  void write_results() {
    report_.manifest.is_null() ? write_audited_sizes() : write_divided_sizes();
    write_audited_labels();
    write_times();
    write_drift();
    write_checks();
  }

  /// So that a reader can tell whether files are those of the report.
  void write_files() {
    TextTable table({{"file", false, 200}, {"role"}, {"rows", true}, {"size", true}, {"checksum"}});
    std::size_t files = 0;
    const auto add = [&](const Json& file, const char* role) {
      if (++files > most_rows_shown) return;
      table.add_row({cell_of(file["file"]), role, count_cell(file.value("rows", Json())),
                     file.contains("bytes") && file["bytes"].is_number() ? size_text(file["bytes"]) : "",
                     cell_of(file.value("checksum", Json()))});
    };
    for (const Json& input : items_of(report_.manifest, "inputs")) add(input, "input");
    for (const Json& part : items_of(report_.manifest, "parts")) {
      if (part.contains("checksum")) add(part, "part");
      for (const Json& shard : items_of(part, "shards")) add(shard, "shard");
    }
    if (files == 0) return;
    page_.heading("Files");
    page_.figure({std::move(table)});
    say_more(files, most_rows_shown, "file");
  }

 private:
  /// Of several pairs or repeats, a check that passed is listed once.
  void collect_other_checks() {
    std::vector<Verdict> passed;
    std::map<std::string, std::size_t> passes;
    for (const Json& check : items_of(report_.audit, "unchecked"))
      unchecked_.push_back(unchecked_line(check, spelling_));
    for (const Json& split : splits_) {
      for (Json check : items_of(split, "remarks")) {
        if (split.contains("name")) check["split"] = split["name"];
        verdicts_.push_back(verdict_on(check, Verdict::remark));
      }
      for (const Json& check : items_of(split, "checked")) {
        Verdict verdict = verdict_on(check, Verdict::passed);
        if (++passes[verdict.sentence] == 1) passed.push_back(std::move(verdict));
      }
      for (const Json& check : items_of(split, "unchecked")) {
        std::string line = unchecked_line(check, spelling_);
        if (std::ranges::count(unchecked_, line) == 0) unchecked_.push_back(std::move(line));
      }
    }
    for (Verdict& verdict : passed) {
      if (splits_.size() > 1)
        verdict.sentence +=
            cat(" (in ", std::min(passes[verdict.sentence], splits_.size()), " of ", splits_.size(), " splits)");
      verdicts_.push_back(std::move(verdict));
    }
    if (report_.audit.is_null()) return;
    for (Verdict& verdict : passed_in_all(report_.audit)) verdicts_.push_back(std::move(verdict));
  }

  void say_more(std::size_t all, std::size_t shown, std::string_view noun) {
    if (all > shown) page_.paragraph(cat("These are the first ", shown, " of ", count_of(all, noun), "."));
  }

  /// Starts a section the first time that it has something to show.
  void start(std::string_view heading, std::string_view explanation = {}) {
    if (std::exchange(section_, heading) == heading) return;
    page_.heading(heading);
    if (!explanation.empty()) page_.paragraph(explanation);
  }

  std::span<const Json> shown_splits() const { return first_of(splits_, most_splits_reported); }

  void write_divided_sizes() {
    // The labels get a figure of their own.
    Json manifest = report_.manifest;
    manifest.erase("labels");
    manifest.erase("strata");
    PartsSummary summary = summarize_parts(manifest, report_.display);
    const std::span<const Json> shown = summary.entries;
    Figure figure{.table = std::move(summary.table), .low = "0%", .high = "100%"};
    for (const Json& part : shown) figure.bars.push_back(bar_of(part["rows"], manifest["rows"]));
    start("Sizes");
    if (!shown.empty()) page_.figure(figure);
    for (const std::string& line : split_at(summary.remarks, '\n')) {
      if (!line.empty()) page_.paragraph(line);
    }
    write_labels(report_.manifest, shown.first(std::min(shown.size(), most_rows_shown)));
  }

  void write_audited_sizes() {
    for (const Json& split : shown_splits()) {
      const std::span<const Json> parts = items_of(split, "parts");
      const auto rows = static_cast<double>(rows_of(parts));
      Figure figure{
          .table = TextTable({{"part", false, 200}, {"rows", true}, {"share", true}}), .low = "0%", .high = "100%"};
      for (const Json& part : first_of(parts, most_rows_shown)) {
        figure.table.add_row({part["name"], count_cell(part["rows"]), percent_cell(part["rows"], rows)});
        figure.bars.push_back(bar_of(part["rows"], rows));
      }
      start("Sizes");
      page_.figure(figure);
      say_more(parts.size(), most_rows_shown, "part");
    }
    say_more(splits_.size(), most_splits_reported, "split");
  }

  /// A manifest has all parts in one figure, but names no labels where there are many.
  void write_audited_labels() {
    const bool are_drawn = section_ == "Labels";
    for (const Json& split : shown_splits()) {
      const std::span<const Json> parts = first_of(items_of(split, "parts"), most_rows_shown);
      if (!are_drawn) write_labels(split, parts);
      for (const Json& part : parts) {
        if (const std::string line = lacks_line(part); !line.empty()) page_.paragraph(line);
      }
    }
  }

  void write_labels(const Json& whole, std::span<const Json> all_parts) {
    std::vector<Json> parts;
    std::ranges::copy_if(all_parts, std::back_inserter(parts),
                         [](const Json& part) { return part.contains("label_rows"); });
    if (items_of(whole, "labels").empty() || parts.empty()) return;
    start("Labels", "Each label's share of the rows of each part.");
    const bool go_together = whole.contains("label_count");
    page_.figure(go_together ? label_shares(whole, parts) : label_mix(whole, parts));
    if (go_together) say_more(whole["label_count"], whole["labels"].size(), "label");
    if (go_together) say_more(parts.size(), most_parts_across, "part");
  }

  void write_times() {
    for (const Json& split : shown_splits()) {
      Figure figure{.table = TextTable({{"part", false, 60}, {"from"}, {"to"}})};
      for (const Json& part : items_of(split, "parts")) {
        if (!part.contains("axis")) continue;
        if (part["axis"][0] == 0) figure.low = printable(cell_of(part["first_time"]));
        if (part["axis"][1] == 1) figure.high = printable(cell_of(part["last_time"]));
        if (figure.bars.size() == most_rows_shown) continue;
        figure.table.add_row({part["name"], cell_of(part["first_time"]), cell_of(part["last_time"])});
        const bool is_unused = cell_of(part["name"]).ends_with("unused");
        figure.bars.push_back({{part["axis"][0], part["axis"][1], is_unused ? Figure::colours : 0}});
      }
      if (figure.bars.empty()) continue;
      if (figure.high.empty()) figure.high = figure.low;
      start("Times", "The span of each part, from its first time to its last.");
      page_.figure(figure);
    }
  }

  void write_drift() {
    if (splits_.empty() || items_of(splits_.front(), "drift").empty()) return;
    Figure figure{.table = TextTable({{"column"}, {"distance", true}, {"between", false, 120}}),
                  .low = "alike",
                  .high = "disjoint"};
    for (const Json& column : splits_.front()["drift"]) {
      figure.table.add_row({column["column"], percent_cell(column["distance"], 1),
                            join(column["parts"].get<std::vector<std::string>>(), " and ")});
      figure.bars.push_back(bar_of(column["distance"], 1));
    }
    start("Drift",
          "The columns that differ most between the largest part and another, in a sample. The distance is the "
          "Kolmogorov–Smirnov statistic for numbers and times, and otherwise the largest difference in the share of "
          "one value. Small parts differ by chance.");
    page_.figure(figure);
  }

  void write_checks() {
    if (!verdicts_.empty()) {
      start("Checks");
      page_.verdicts(std::span(verdicts_).first(std::min(verdicts_.size(), most_verdicts_shown)));
      say_more(verdicts_.size(), most_verdicts_shown, "result");
    }
    if (!report_.why_unchecked.empty()) start("Not checked", spelled(report_.why_unchecked, spelling_));
    if (unchecked_.empty()) return;
    start("Not checked", "Nothing above rules these out. The option beside each would look for it.");
    page_.list(unchecked_);
  }

  const Report& report_;
  Page& page_;
  Spelling spelling_;
  std::span<const Json> splits_;
  /// The findings, the remarks, and the checks that passed.
  std::vector<Verdict> verdicts_;
  std::size_t findings_ = 0;
  std::vector<std::string> unchecked_;
  std::string_view section_;
};

}  // namespace

std::string report_text(const Report& report, Page& page) {
  Composer composer(report, page, Spelling::command_line);
  composer.write_conclusion();
  page.heading("Command");
  page.command(report.command);
  const Json& manifest = report.manifest;
  const bool has_method = !manifest.is_null() && cell_of(manifest["method"]) != "dedupe";
  const std::string method = !has_method ? ""
                                         : cat(" The method is ", cell_of(manifest["method"]), ", and the seed ",
                                               cell_of(manifest["seed"]), ".");
  page.paragraph(cat("Run by cleave " CLEAVE_VERSION ".", method));
  if (!report.messages.empty()) page.list(report.messages);
  composer.write_results();
  composer.write_files();
  return page.finish();
}

std::string notebook_html(const Report& report) {
  const std::unique_ptr<Page> page = html_page("");
  Composer composer(report, *page, Spelling::python);
  if (!report.audit.is_null()) composer.write_conclusion();
  composer.write_results();
  return page->finish();
}

}  // namespace cleave::core
