#include "split/audit/audit.h"

#include "io/format.h"
#include "split/audit/drift.h"
#include "split/audit/overlap.h"
#include "split/audit/time_ranges.h"
#include "split/keys/cross_count.h"
#include "split/keys/time_key.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_labels_listed = 24;
constexpr std::size_t most_labels_shown = 5;
constexpr std::size_t most_lacking_listed = 5;

/// The strata that may be listed or named as lacking, from the commonest down. Of those with one profile, only the
/// first few can be.
std::vector<std::uint32_t> notable_strata(const CrossCount& counts) {
  std::vector<std::uint32_t> strata;
  Array<std::uint8_t> taken(counts.profiles.size(), 0);
  for (std::uint32_t stratum = 0; stratum < counts.size(); ++stratum) {
    if (taken[counts.profile_of[stratum]] == most_labels_listed) continue;
    ++taken[counts.profile_of[stratum]];
    strata.push_back(stratum);
  }
  std::ranges::stable_sort(strata, std::greater(), [&](std::uint32_t stratum) { return counts.rows_of(stratum); });
  return strata;
}

void add_label_mix(Job& job, const Parts& parts, const AuditSpec& spec, Json& report) {
  const Keys keys = parts.keys();
  const Strata strata = Strata::find(job, keys, spec.strata);
  const std::size_t count = strata.size();
  const CrossCount counts = CrossCount::of(job, {strata.numbers(job), {0}, keys.keep}, count, parts.numbers);
  const auto rows_in = [&](std::uint32_t stratum, std::uint64_t part) {
    const auto entries = counts.of(stratum);
    const auto found = std::ranges::lower_bound(entries, part, {}, &CrossCount::Entry::label);
    return found != entries.end() && found->label == part ? found->rows : 0;
  };

  const std::vector<std::uint32_t> commonest = notable_strata(counts);
  // Few labels, which a report can all show, stand in the order of their values.
  const auto listed = count <= most_labels_shown
                          ? std::span(strata.listed)
                          : std::span<const std::uint32_t>(commonest).first(std::min(count, most_labels_listed));
  report["strata"] = count;
  report["labels"] = strata.labels_of(job, listed);

  std::vector<std::uint64_t> present(parts.names.size());
  for (const CrossCount::Profile& profile : counts.profiles) {
    for (const CrossCount::Entry& entry : counts.of(profile)) present[entry.label] += profile.classes;
  }
  Array<std::uint32_t> lacking;
  std::vector<std::size_t> ends;
  for (std::size_t part = 0; part < parts.names.size(); ++part) {
    Json& entry = report["parts"][part];
    for (const std::uint32_t label : listed) entry["label_rows"].push_back(rows_in(label, part));
    entry["labels_lacking"] = count - present[part];
    for (std::size_t i = 0, room = std::min(most_lacking_listed, count - present[part]); room > 0; ++i) {
      if (rows_in(commonest[i], part) > 0) continue;
      lacking.push_back(commonest[i]);
      --room;
    }
    ends.push_back(lacking.size());
  }
  const std::vector<std::string> texts = strata.labels_of(job, lacking);
  for (std::size_t part = 0, begin = 0; part < ends.size(); begin = ends[part++])
    report["parts"][part]["lacks"] = std::span(texts).subspan(begin, ends[part] - begin);
}

bool has_text(const Parts& parts) {
  return std::ranges::any_of(parts.columns,
                             [&](auto column) { return parts.frame.schema[column].type.kind == Type::text; });
}

/// So that nobody takes a clean report for proof that nothing leaks.
Json checks_not_made(const Parts& parts, const AuditSpec& spec, const Json& report) {
  const auto was_made = [&](std::string_view kind) {
    const auto is_of_kind = [&](const Json& check) { return check["kind"] == kind; };
    return std::any_of(report["checked"].begin(), report["checked"].end(), is_of_kind) ||
           std::any_of(report["findings"].begin(), report["findings"].end(), is_of_kind);
  };
  Json checks = Json::array();
  if (spec.groups.empty()) checks.push_back({{"kind", "shared_groups"}, {"option", "group"}});
  if (spec.linked.empty()) checks.push_back({{"kind", "shared_groups"}, {"option", "linked"}});
  if (spec.time.empty()) checks.push_back({{"kind", "time_overlap"}, {"option", "time"}});
  if (!spec.time.empty() && !was_made("time_order")) checks.push_back({{"kind", "time_order"}, {"option", nullptr}});
  if (has_text(parts) && spec.text.similar.empty()) checks.push_back({{"kind", "similar_rows"}, {"option", "similar"}});
  if (has_text(parts) && spec.text.overlap.empty())
    checks.push_back({{"kind", "overlapping_rows"}, {"option", "overlap"}});
  return checks;
}

void add_result(Json about, const Overlap& overlap, const char* list, Json& report) {
  if (overlap.keys > 0) about.update({{"count", overlap.keys}, {"rows", overlap.rows}, {"examples", overlap.examples}});
  report[overlap.keys > 0 ? list : "checked"].push_back(std::move(about));
}

KeyFrame whole_rows(const Parts& parts) {
  return parts.format_column(&FormatTraits::content_column).value_or(KeyFrame{parts.frame, parts.columns});
}

/// Whether parts that share no such key can share no row either, even once it is normalised.
bool tells_rows_apart(const KeyFrame& key, const Parts& parts, const AuditSpec& spec) {
  const KeyFrame rows = whole_rows(parts);
  const auto is_compared_alike = [&](std::uint32_t column) {
    return std::ranges::count(rows.columns, column) > 0 &&
           (spec.normalize || key.frame.schema[column].type.kind != Type::text);
  };
  return std::ranges::count(parts.aside, 0) == std::ssize(parts.aside) && key.frame.set == rows.frame.set &&
         std::ranges::all_of(key.columns, is_compared_alike);
}

/// Rows that are equal are also equal once normalised, so parts that share none take a single pass.
void check_rows(Job& job, const Parts& parts, const AuditSpec& spec, Json& report) {
  const KeyFrame rows = whole_rows(parts);
  const Overlap normalized = find_overlap(job, parts, rows, {.with_parts_aside = true, .normalize = true});
  const bool may_differ = normalized.keys > 0 && has_text(parts) && !spec.normalize;
  const Overlap equal = may_differ ? find_overlap(job, parts, rows, {.with_parts_aside = true}) : normalized;
  add_result({{"kind", "shared_rows"}}, equal, spec.forgives_identical_rows ? "remarks" : "findings", report);
  if (normalized.rows > equal.rows) add_result({{"kind", "normalized_rows"}}, normalized, "remarks", report);
}

}  // namespace

void AuditSpec::declare(OptionSet& options) {
  options.add(Takes::columns, "group", "COLS", "no key may stand in two parts", [this](const std::string& columns) {
    groups.resize(1);
    groups.front().push_back(columns);
  });
  options.columns("linked", linked, "no value of any one of these may");
  options.list(Takes::columns, "time", time, "COL",
               "the parts' ranges of time may not overlap, or be in the wrong order");
  options.columns("per", per, "or: each key's times may not run backwards from part to part");
  options.needs({"per"}, "time");
  text.declare_similar(options, "no text may be similar to one in an earlier part");
  text.declare_overlap(options, "nor share a run of so many words with one");
  declare_normalize(options, normalize);
  strata.declare(options, "show each part's mix of these values");
}

void AuditSpec::add_group(std::vector<std::string> columns) {
  if (!columns.empty()) groups.push_back(std::move(columns));
}

Json audit_parts(Job& job, const Parts& parts, const AuditSpec& spec, MatchTable& matches) {
  Json report{
      {"parts", Json::array()}, {"checked", Json::array()}, {"findings", Json::array()}, {"remarks", Json::array()}};
  for (std::size_t part = 0; part < parts.names.size(); ++part)
    report["parts"].push_back({{"name", parts.names[part]}, {"rows", parts.rows[part]}});
  if (parts.frame.layout.rows() == 0) return report;

  const auto add_finding = [&](const char* kind, const KeyFrame& key, const Overlap& overlap) {
    add_result({{"kind", kind}, {"columns", names_of(key.schema())}}, overlap, "findings", report);
  };
  const auto check = [&](const char* kind, const KeyFrame& key, OverlapRules rules) {
    rules.normalize = spec.normalize;
    add_finding(kind, key, find_overlap(job, parts, key, rules));
  };
  // An unknown column is reported before the longest check.
  std::vector<KeyFrame> groups;
  for (const auto& columns : spec.groups) groups.push_back(parts.find(columns));
  const KeyFrame linked = parts.find(spec.linked);
  const auto times =
      spec.time.empty() ? std::nullopt : std::optional(time_key(job, parts.find(spec.time), spec.date_format));
  const KeyFrame per = parts.find(spec.per);
  parts.find(spec.text.columns());
  const auto content = parts.format_column(&FormatTraits::content_column);
  if (content && content->field().type.kind == Type::binary) spec.text.refuse_overlap_of(content->field().name);
  if (!spec.strata.empty()) add_label_mix(job, parts, spec, report);

  std::vector<Overlap> shared_groups;
  bool may_share_rows = true;
  for (const KeyFrame& group : groups) {
    shared_groups.push_back(find_overlap(job, parts, group, {.normalize = spec.normalize}));
    may_share_rows &= shared_groups.back().keys > 0 || !tells_rows_apart(group, parts, spec);
  }
  if (!may_share_rows) add_result({{"kind", "shared_rows"}}, {}, "findings", report);
  if (may_share_rows && !parts.columns.empty()) check_rows(job, parts, spec, report);
  for (std::size_t i = 0; i < groups.size(); ++i) add_finding("shared_groups", groups[i], shared_groups[i]);
  for (std::size_t i = 0; i < linked.columns.size(); ++i) check("shared_groups", linked.only(i), {.with_nulls = false});
  check_texts(job, parts, spec.text, report, matches);
  if (times) {
    const TimeRanges ranges = TimeRanges::of(job, parts, *times);
    ranges.describe(report["parts"]);
    if (spec.per.empty()) ranges.check(job, report);
    if (!spec.per.empty()) check("time_order", per, {.times = times});
  }
  report["unchecked"] = checks_not_made(parts, spec, report);
  // That the times of a split by time differ is no news.
  Parts compared = parts;
  for (const std::uint32_t column : spec.per.empty() ? parts.find(spec.time).columns : std::vector<std::uint32_t>{})
    std::erase(compared.columns, column);
  report["drift"] = find_drift(job, compared);
  return report;
}

}  // namespace cleave::core
