#include "ops/recorded/precedent.h"

#include "base/text.h"
#include "ops/divide/split.h"
#include "ops/recorded/extension.h"
#include "split/methods/split_method.h"

namespace cleave::core {
namespace {

constexpr auto size_options = std::to_array<std::string_view>({"ratios", "sizes", "test", "valid", "folds"});

const std::string& value_of(const OptionSet& given, std::string_view name) { return given.find(name)->values.front(); }

/// A later split is of the table as it is then.
bool pins_version(const Option& recorded) {
  return std::ranges::any_of(all_formats(), [&](const TableFormat* format) {
    const auto own = std::ranges::find(format->own_options, recorded.name, &FormatOption::name);
    return own != format->own_options.end() && own->pins_version;
  });
}

/// A method that is given replaces the recorded ones that it does not combine with.
void drop_replaced_methods(const OptionSet& given, std::vector<Option>& recorded) {
  const auto& makers = split_methods();
  for (std::size_t chosen = 0; chosen < makers.size(); ++chosen) {
    if (std::ranges::none_of(makers[chosen]()->chosen_by(), std::bind_front(&OptionSet::is_given, &given))) continue;
    for (std::size_t other = 0; other < makers.size(); ++other) {
      const auto earlier = makers[std::min(chosen, other)]();
      const auto later = makers[std::max(chosen, other)]();
      if (other == chosen || std::ranges::count(later->combines_with(), earlier->name()) > 0) continue;
      for (const std::string_view name : makers[other]()->chosen_by())
        std::erase_if(recorded, [name](const Option& each) { return each.name == name; });
    }
  }
}

/// Puts the times at which the old parts begin in the place of the sizes that led to them.
void pin_cuts(const RecordedResult& old, const SplitSpec& spec, std::vector<Option>& recorded) {
  const Json& first = old.manifest["parts"].front();
  const Json& parts = first.contains("tags") ? first["tags"] : old.manifest["parts"];
  const std::vector<std::string> names = spec.own_names();
  std::vector<std::string> cuts;
  for (std::size_t part = 1; part < names.size(); ++part) {
    if (part >= parts.size() || !parts[part].contains("first_time"))
      fail(old.name(), " cannot be extended: its part ", quote(names[part]), " is empty, so its cut is unknown");
    const Json& time = parts[part]["first_time"];
    cuts.push_back(time.is_string() ? time.get<std::string>() : time.dump());
  }
  std::erase_if(recorded, [](const Option& each) { return std::ranges::count(size_options, each.name) > 0; });
  recorded.push_back({"cuts", join(cuts, ",")});
  if (spec.folds > 0 && spec.names.empty()) recorded.push_back({"names", join(names, ",")});
}

}  // namespace

void Precedent::declare(OptionSet& options) {
  const auto is_read_earlier = [](const std::string& /*path*/) {};
  options.section("After an earlier split");
  options.add(Takes::path, "like", "DIR", "take from its manifest the options that are not given", is_read_earlier);
  options.add(Takes::path, "extend", "OLD", "likewise, and no row or group of OLD changes its part", is_read_earlier);
  options.columns("id", id, "old rows are known by these, and not by all their values");
  options.exclusive({"like", "extend"}, "the second also takes the options");
  options.needs({"id"}, "extend");
  options.inherit([this, &options] { return inherited_options(options); });
}

std::vector<Option> Precedent::inherited_options(const OptionSet& given) {
  const bool extends = given.is_given("extend");
  if (!extends && !given.is_given("like")) return {};
  RecordedResult old = RecordedResult::read(value_of(given, extends ? "extend" : "like"));
  if (dynamic_cast<const SplitRequest*>(old.request().get()) == nullptr)
    fail(old.name(), " is no split: its method is ", quote(old.manifest["method"].get<std::string>()));
  std::vector<Option> recorded = old.options_with_files(given, notes_);
  std::erase_if(recorded, pins_version);
  if (!extends) {
    drop_replaced_methods(given, recorded);
    return recorded;
  }

  const std::string output = given.is_given("output") ? value_of(given, "output") : "-";
  if (output == "-" || stat_file(output).identity != stat_file(old.folder.empty() ? "." : old.folder).identity) {
    protected_files_.push_back(absolute_path(RecordedResult::manifest_of(value_of(given, "extend"))));
    for (const Json* file : old.files()) protected_files_.push_back(absolute_path(old.path_of(file)));
  }
  extended = std::move(old);
  fit_to_extension(given, recorded);
  return recorded;
}

void Precedent::fit_to_extension(const OptionSet& given, std::vector<Option>& recorded) {
  const RecordedResult& old = *extended;
  const std::unique_ptr<DivideRequest> request = old.request();
  const SplitSpec& spec = static_cast<const SplitRequest&>(*request).spec;
  check_can_extend(old, spec);
  const bool is_by_time = spec.method().is_chronological();
  if (is_by_time && !old.manifest["options"].contains("cuts")) pin_cuts(old, spec, recorded);

  const std::vector<GivenOption>* division = given.find("ratios")->record;
  for (const DeclaredOption& each : given.declared()) {
    if (each.values.empty() || (each.record == nullptr && each.name != "seed")) continue;
    std::vector<std::string> before;
    for (const auto& [name, value] : recorded) {
      if (name == each.name) before.push_back(value);
    }
    if (each.values == before) continue;
    has_same_options = false;
    const bool is_size = std::ranges::count(size_options, each.name) > 0 && each.name != "folds";
    const bool may_differ = each.record != division || (is_size && is_dealt(spec)) || each.name == "allow-empty" ||
                            each.name == "shuffle" || each.name == "holdout";
    if (may_differ) continue;
    given.refuse({each.name}, cat("cannot change how ", old.name(), " is extended",
                                  is_by_time ? ", since a split by time keeps its cuts" : "",
                                  "; leave it out, or split afresh with ", option("like")));
  }
  for (const std::string& column : recorded_id(old)) recorded.push_back({"id", column});
}

std::vector<std::string> Precedent::prepare(Observer& observer) const {
  for (const std::string& note : notes_) observer.note(note);
  return protected_files_;
}

}  // namespace cleave::core
