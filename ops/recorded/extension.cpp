#include "ops/recorded/extension.h"

#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "io/tree.h"
#include "ops/recorded/written_parts.h"
#include "split/audit/parts.h"
#include "split/extend/match_files.h"
#include "split/extend/place_rows.h"
#include "split/methods/groups.h"
#include "split/methods/holdout.h"
#include "split/plan_split.h"

namespace cleave::core {
namespace {

using RowsByName = std::map<std::string, std::uint64_t>;

std::optional<std::string> why_not_extendable(const Json& options, const SplitSpec& spec) {
  const SplitMethod& method = spec.method();
  if (options.contains("per"))
    return cat("with ", option("per"), " a key's new rows push its old ones into earlier parts");
  if (method.is_chronological() && spec.pairs) return "pairs in time have no cuts that could stay as the table grows";
  if (method.is_chronological() && spec.methods.size() > 1 && !options.contains("cuts"))
    return cat("with groups, its parts do not show where the cuts lie; make it with ", option("cuts"));
  if (options.contains("balance")) return cat(option("balance"), " has left out or repeated rows");
  if (is_dealt(spec) || method.is_chronological() || method.name() == "hash") return std::nullopt;
  return cat("its method, ", method.name(), ", cannot place new rows and leave the old ones");
}

/// One repeat of the old split, held against the table.
struct MatchedSplit {
  OldRowsInTable rows{};
  /// For each place.
  std::vector<std::uint64_t> kept{};
  std::uint64_t old_rows = 0;
};

class Extender {
 public:
  Extender(Job& job, const Extension& asked, const KeyedTable& table)
      : job_(job), asked_(asked), old_(asked.old), spec_(asked.spec), table_(table), names_(spec_.own_names()) {
    places_.parts = names_.size();
    names_.insert(names_.end(), {std::string(unused_name), std::string(holdout_name)});
    for (const Json& part : old_.manifest["parts"]) old_parts_[part["name"]] = &part;
  }

  Plan plan() && {
    check_old_parts();
    for (std::uint64_t repeat = 0; repeat < spec_.repeats.value_or(1); ++repeat)
      splits_.push_back(match(spec_.folder_of(repeat)));
    if (!asked_.is_check) tell_of_dropped_rows(splits_.front());
    Plan plan = plan_split(job_, table_.keys, spec_, std::bind_front(&Extender::assigner, this));
    add_counts(plan);
    return plan;
  }

 private:
  void check_old_parts() const {
    for (const std::string& name : spec_.part_names()) {
      if (old_parts_.contains(name)) continue;
      fail_usage(old_.name(), " has no part ", quote(name), "; an extension may change the sizes, but not the parts");
    }
    for (const auto& [name, part] : old_parts_) {
      if (RecordedResult::files_of(*part).empty())
        fail("part ", quote(name), " of ", old_.name(), " was not written, so its rows are unknown");
    }
    if (asked_.is_check) return;
    const auto states = old_.check_files(job_, asked_.input.reading.upload);
    for (const Json* file : old_.files()) {
      if (states.at(file) == RecordedResult::FileState::whole) continue;
      fail(printable(old_.path_of(file)),
           states.at(file) == RecordedResult::FileState::missing ? " is missing" : " differs from its manifest",
           ", so the old rows are unknown; restore it");
    }
  }

  /// The part that holds each row of a place once.
  std::string part_name(const std::string& folder, std::uint32_t place) const {
    if (!spec_.pairs || place == places_.holdout()) return folder + names_[place];
    return place == places_.unused() ? cat(folder, names_.front(), "/", unused_name)
                                     : cat(folder, names_[place], "/test");
  }

  MatchedSplit match(const std::string& folder) {
    std::vector<const Json*> files;
    std::vector<std::uint32_t> place_of_file;
    std::set<std::string> seen;
    for (std::uint32_t place = 0; place < (spec_.tag ? 1 : places_.none()); ++place) {
      const auto part = old_parts_.find(spec_.tag ? cat(folder, tagged_name) : part_name(folder, place));
      if (part == old_parts_.end() || !seen.insert(part->first).second) continue;
      std::ranges::copy(RecordedResult::files_of(*part->second), std::back_inserter(files));
      place_of_file.resize(files.size(), place);
    }
    WrittenParts parts = WrittenParts::open(job_, old_, files, table_, asked_.input, spec_.tag);
    if (parts.table.files.size() != files.size() || parts.tag.has_value() != spec_.tag.has_value())
      old_.fail_damaged("its parts are not as it says");

    // The old rows' frame holds the id, the keys of the groups, and the tag.
    std::vector<KeyColumn> kept;
    for (const std::uint32_t column : old_id_columns(parts.table)) kept.push_back({column});
    const Array<std::uint32_t> id = first_numbers(kept.size());
    const std::vector<KeyColumn> group_keys = old_group_columns(parts.table);
    KeyFrame old_keys{.keep = Keep::while_few};
    for (const KeyColumn& column : group_keys) {
      old_keys.columns.push_back(kept.size());
      kept.push_back(column);
    }
    if (parts.tag) kept.push_back({*parts.tag});
    const RowSource old = parts.scan(job_, kept);
    old_keys.frame = old.frame;
    const FrameInfo old_places = places_of(old, place_of_file);

    RowMatch found = id.empty() ? match_whole_rows(parts, old, old_places) : match_by_id(old.frame, id, old_places);
    MatchedSplit split{{found.places}, std::move(found.kept), old.frame.layout.rows()};
    if (!group_keys.empty() && (!id.empty() || sum_of(split.kept) < split.old_rows))
      split.rows.old_keys = side_by_side(job_, {old_keys, {old_places, {0}}});
    return split;
  }

  std::vector<std::uint32_t> old_id_columns(const Table& old) const {
    std::vector<std::uint32_t> columns;
    for (const std::uint32_t column : find_columns(table_.keys.names, asked_.id)) {
      const std::string& name = table_.keys.names[column];
      if (!match_column(old.names(), name))
        fail(option("id"), " names ", quote(name), ", which the parts of ", old_.name(), " lack");
      columns.push_back(*match_column(old.names(), name));
    }
    return columns;
  }

  std::vector<KeyColumn> old_group_columns(const Table& old) const {
    std::vector<KeyColumn> columns;
    for (const KeyColumn& key : is_dealt(spec_) ? group_columns(spec_, table_.keys.names) : std::vector<KeyColumn>{}) {
      const auto column = match_column(old.names(), table_.keys.names[key.column]);
      if (!column) return {};
      columns.push_back({.column = *column, .hashes_images = key.hashes_images});
    }
    return columns;
  }

  FrameInfo places_of(const RowSource& old, std::span<const std::uint32_t> place_of_file) const {
    if (spec_.tag) {
      const Parts tagged = Parts::of_tagged(job_, old.frame, old.frame.schema.back().name, names_);
      if (tagged.names != names_) fail(old_.name(), " has the tag ", quote(tagged.names.back()), ", which is no part");
      return tagged.numbers;
    }
    PartRows rows{old.frame, {}};
    for (const Piece& piece : old.table->pieces) rows.part_of_chunk.push_back(place_of_file[piece.file]);
    return Parts::of_rows(job_, {rows}, names_).numbers;
  }

  RowMatch match_by_id(const FrameInfo& old, std::span<const std::uint32_t> id, const FrameInfo& old_places) const {
    const KeyFrame own = table_.keys.find(asked_.id);
    const ComparedRows ids{RowSource::of_frame(own.frame), own.columns};
    const ComparedRows old_ids{RowSource::of_frame(old), {id.begin(), id.end()}};
    RowMatch found = match_values(job_, ids, old_ids, old_places, places_);
    if (found.scattered_twins > 0) {
      fail(option("id"), " does not tell the rows apart: some ids stand in several parts of ", old_.name(),
           "; name more columns, or leave it out to know rows by all their values");
    }
    return found;
  }

  RowMatch match_whole_rows(const WrittenParts& parts, const RowSource& old, const FrameInfo& old_places) {
    ComparedRows rows{table_.rows};
    ComparedRows old_rows{old};
    std::vector<std::string> lacked;
    // A file that was edited, or has got another label, is still the same row.
    const auto naming = name_column().empty() ? std::nullopt : match_column(parts.table.names(), name_column());
    const auto partners = match_column(table_.keys.names, partners_column);
    const auto old_partners = match_column(parts.table.names(), partners_column);
    if (naming && partners && old_partners && table_.rows.table->options.format_option("together") != nullptr) {
      rows.columns = {find_column(table_.keys.names, name_column()), *partners};
      old_rows.columns = {*naming, *old_partners};
      return match_files(job_, rows, old_rows, old_places, places_);
    }
    for (const std::uint32_t column : naming ? std::vector{*naming} : parts.columns) {
      const std::string& name = parts.table.names()[column];
      const auto own = match_column(table_.keys.names, name);
      // A row's number changes when rows come before it.
      if (parts.columns.size() > 1 && is_row_number(field_of(parts.table, {.column = column}))) continue;
      if (!own) lacked.push_back(name);
      if (!own) continue;
      rows.columns.push_back(*own);
      old_rows.columns.push_back(column);
    }
    if (rows.columns.empty()) fail("the table has no column of the parts of ", old_.name(), "; check its header");
    if (!lacked.empty() && splits_.empty())
      job_.observer().warn(cat("old rows are known without ", quote(join(lacked, ", ")), ", which the table lacks"));
    const auto match_rows = has_like_records(parts) ? match_records : match_values;
    return match_rows(job_, rows, old_rows, old_places, places_);
  }

  std::string_view name_column() const { return table_.rows.table ? table_.rows.table->format->name_column : ""; }

  bool has_like_records(const WrittenParts& parts) const {
    const std::optional<Table>& own = table_.rows.table;
    if (!own || parts.tag || own->format->copier() == nullptr || own->format->family != parts.table.format->family)
      return false;
    // Under two schemas, the same bytes can be different values.
    if (own->format->is_typed) return false;
    const auto name_in = [](const Table& table) { return [&table](std::uint32_t at) { return table.names()[at]; }; };
    return std::ranges::equal(own->selected, parts.table.selected, {}, name_in(*own), name_in(parts.table));
  }

  void tell_of_dropped_rows(const MatchedSplit& split) const {
    const std::uint64_t kept = sum_of(split.kept);
    const char* change = name_column().empty() ? "edited" : "renamed";
    const std::string advice = asked_.id.empty() ? cat("if rows have been ", change,
                                                       ", name the columns that identify them with ", option("id"))
                                                 : "check " + option("id");
    if (kept == 0)
      fail("no row of ", old_.name(), " is in the table, which must hold the old rows as well as the new; ", advice);
    if (kept >= split.old_rows) return;
    const std::string gone = cat("the table lacks ", count_of(split.old_rows - kept, "row"), " of ", old_.name());
    if (asked_.id.empty() && kept < table_.keys.frame.layout.rows()) {
      job_.observer().warn(cat(gone, name_column().empty() ? ", and an edited" : ", and a renamed",
                               " row counts as a new one; ", advice));
    } else {
      job_.observer().note(gone);
    }
  }

  /// Splitting the very same files again also leaves identical rows in their order.
  bool repeats_old_split() const {
    // Rows with names are never identical, and the checksum of a listing does not cover what they hold.
    if (!name_column().empty()) return false;
    const Json& inputs = old_.manifest["inputs"];
    const bool keeps_all = sum_of(splits_.front().kept) == table_.keys.frame.layout.rows();
    return keeps_all && asked_.has_same_options && !old_.is_extended() && !spec_.has_holdout() && !inputs.empty() &&
           inputs.front().contains("checksum") && altered_inputs(old_.manifest, table_.inputs()).empty();
  }

  Assigner assigner(const Keys& keys, const Holdout* holdout) const {
    if (repeats_old_split()) return spec_.method().assigner(job_, keys, spec_);
    std::vector<OldRowsInTable> splits;
    for (const MatchedSplit& split : splits_) {
      splits.push_back(split.rows);
      if (holdout != nullptr) splits.back().places = without_held_rows(split, *holdout);
    }
    if (is_dealt(spec_)) return place_new_rows(job_, keys, spec_, splits, places_);
    Assigner by_rule = spec_.method().assigner(job_, keys, spec_);
    by_rule.assign = [this, splits, assign = std::move(by_rule.assign)](std::uint64_t seed) {
      BucketAssignment buckets = assign(seed);
      if (const std::uint64_t moved = count_moved_rows(job_, buckets, splits[seed - spec_.seed].places, places_)) {
        fail(option(spec_.method().name()), " would now give ", count_of(moved, "row"), " of ", old_.name(),
             " another part, since keys have changed or are spelled anew; undo that, or split afresh with ",
             option("like"));
      }
      return buckets;
    };
    return by_rule;
  }

  KeyFrame without_held_rows(const MatchedSplit& split, const Holdout& holdout) const {
    KeyFrame others = holdout.narrow(job_, split.rows.places);
    const KeyIndex index = KeyIndex::build(job_, others);
    const Values places = index.values(0);
    std::uint64_t unheld = 0;
    std::uint64_t held = sum_of(std::span(split.kept).first(places_.holdout()));
    for (std::size_t i = 0; i < index.size(); ++i) {
      if (places.integers[i] == places_.holdout()) unheld = index.sizes[i];
      if (places.integers[i] < places_.holdout()) held -= index.sizes[i];
    }
    if (held + unheld == 0) return others;
    fail(option("holdout"), " would now move ", count_of(held + unheld, "row"), " of ", old_.name(),
         " into or out of its holdout; list the old keys as before, or split afresh with ", option("like"));
  }

  RowsByName kept_rows() const {
    RowsByName kept;
    for (std::size_t repeat = 0; repeat < splits_.size(); ++repeat) {
      const std::string folder = spec_.folder_of(repeat);
      const std::vector<std::uint64_t>& rows = splits_[repeat].kept;
      const std::uint64_t in_folds = sum_of(std::span(rows).first(places_.parts));
      if (spec_.tag) kept[cat(folder, tagged_name, "/")] = sum_of(rows);
      for (std::uint32_t place = 0; place < places_.none(); ++place) kept[part_name(folder, place)] += rows[place];
      for (std::uint32_t fold = 0; spec_.pairs && fold < places_.parts; ++fold) {
        kept[cat(folder, names_[fold], "/train")] = in_folds - rows[fold];
        kept[cat(folder, names_[fold], "/", unused_name)] = rows[places_.unused()];
      }
    }
    return kept;
  }

  void add_counts(Plan& plan) const {
    const auto counts = [](std::uint64_t kept, std::uint64_t rows, std::uint64_t old_rows) {
      // Only an altered part, which verify may be looking at, has more rows than its manifest says.
      return Json{{"kept", kept}, {"added", rows - kept}, {"dropped", old_rows - std::min(kept, old_rows)}};
    };
    const RowsByName kept = kept_rows();
    for (Part& part : plan.parts) {
      const Json old = old_parts_.contains(part.name) ? *old_parts_.at(part.name) : Json{{"rows", 0}};
      part.facts.update(counts(kept.at(spec_.tag ? part.name + "/" : part.name), part.rows, old["rows"]));
      if (!spec_.tag) continue;
      RowsByName old_tags;
      for (const Json& tag : old.value("tags", Json::array())) old_tags[tag["name"]] = tag["rows"];
      const std::string folder = part.name.substr(0, part.name.size() - tagged_name.size());
      for (Json& tag : part.facts["tags"])
        tag.update(counts(kept.at(folder + tag["name"].get<std::string>()), tag["rows"], old_tags[tag["name"]]));
    }
    plan.facts["extended"] = counts(sum_of(splits_.front().kept), plan.rows, splits_.front().old_rows);
    if (!asked_.id.empty()) plan.facts["extended"]["id"] = asked_.id;
  }

  Job& job_;
  const Extension& asked_;
  const RecordedResult& old_;
  const SplitSpec& spec_;
  const KeyedTable& table_;
  /// The name of each place.
  std::vector<std::string> names_;
  RowPlaces places_;
  std::map<std::string, const Json*> old_parts_;
  std::vector<MatchedSplit> splits_;
};

}  // namespace

bool is_dealt(const SplitSpec& spec) {
  const SplitMethod& method = spec.method();
  return method.name() == "random" || method.name() == "stratify" ||
         dynamic_cast<const GroupingMethod*>(&method) != nullptr;
}

void check_can_extend(const RecordedResult& old, const SplitSpec& spec) {
  const bool is_empty = old.manifest["rows"] == 0 || old.manifest["parts"].empty();
  if (const auto why = is_empty ? "it has no rows" : why_not_extendable(old.manifest["options"], spec))
    fail(old.name(), " cannot be extended: ", *why, "; ", option("like"), " splits the table afresh in the same way");
}

std::vector<std::string> recorded_id(const RecordedResult& result) try {
  return result.manifest.value("extended", Json::object()).value("id", std::vector<std::string>{});
} catch (const Json::exception& error) {
  result.fail_damaged(error.what());
}

Plan Extension::plan(Job& job, const KeyedTable& table) const { return Extender(job, *this, table).plan(); }

}  // namespace cleave::core
