#include "split/plan_split.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "split/keys/ordinals.h"
#include "split/methods/assigner.h"
#include "split/methods/holdout.h"

namespace cleave::core {
namespace {

Assigner assigner_for(Job& job, const Keys& keys, const SplitSpec& spec) {
  if (keys.frame.layout.rows() == 0) return assign_rows(job, keys, spec);
  switch (spec.method) {
    case SplitMethod::group:
    case SplitMethod::linked: return assign_groups(job, keys, spec);
    case SplitMethod::hash: return assign_by_hash(job, keys, spec);
    case SplitMethod::time:
      return spec.per.empty() ? assign_by_time(job, keys, spec) : assign_by_time_per_key(job, keys, spec);
    default: return assign_rows(job, keys, spec);
  }
}

void add_lot(Lot& sum, const Lot& lot) {
  sum.label_rows.resize(std::max(sum.label_rows.size(), lot.label_rows.size()));
  std::ranges::transform(lot.label_rows, sum.label_rows, sum.label_rows.begin(), std::plus());
  if (lot.groups) sum.groups = sum.groups.value_or(0) + *lot.groups;
  if (!lot.times || lot.times->first > lot.times->second) return;
  const auto [first, last] = sum.times.value_or(*lot.times);
  sum.times = {std::min(first, lot.times->first), std::max(last, lot.times->second)};
}

/// Turns the cells that an assigner draws into named parts.
class Planner {
 public:
  Planner(Job& job, const Keys& keys, const SplitSpec& spec)
      : job_(job), spec_(spec), names_(spec.own_names()), plan_{keys.frame.layout.rows()} {
    if (spec.holdout) holdout_.emplace(job, keys, spec);
    const Keys& seen = holdout_ ? holdout_->others() : keys;
    if (const std::uint64_t rows = seen.frame.layout.rows(); spec.folds > rows) {
      fail(count_of(spec.folds, "fold"), " need as many rows, but the table has ", with_commas(rows));
    }
    assigner_ = assigner_for(job, seen, spec);
    plan_.facts = assigner_.facts;
    plan_.tag = spec.tag;
  }

  Plan plan() && {
    for (std::uint64_t repeat = 0; repeat < spec_.repeats.value_or(1); ++repeat) {
      job_.throw_if_stopped();
      const std::uint64_t seed = spec_.seed + repeat;
      const Drawn drawn = assigner_.draw(seed);
      Pass blank = holdout_ ? holdout_->widen(job_, drawn.assignment) : Pass{drawn.assignment};
      if (spec_.shuffle) blank.shuffle = seed;
      const std::string folder = spec_.folder_of(repeat);
      const std::size_t first_pass = plan_.passes.size();
      const std::size_t first_part = plan_.parts.size();
      if (!spec_.pairs)
        add_pass(blank, drawn.lots, folder, names_,
                 [](const Lot& lot) { return lot.gaps > 0 ? Pass::nowhere : lot.block; });
      for (std::uint32_t fold = 0; spec_.pairs && fold < spec_.folds; ++fold) {
        add_pass(blank, drawn.lots, cat(folder, names_[fold], "/"), {"train", "test"},
                 [&](const Lot& lot) { return side_in_pair(lot, fold); });
      }
      if (holdout_) {
        plan_.passes[first_pass].part_of_cell.back() = static_cast<std::uint32_t>(plan_.parts.size());
        add_part({cat(folder, holdout_name), blank.assignment.sizes.back()},
                 cat("no row has a key that stands in its file; check ", option("on")));
      }
      if (spec_.tag) merge_into_tagged(first_part, folder);
    }
    return std::move(plan_);
  }

 private:
  /// 0 to train, and 1 to test.
  std::uint32_t side_in_pair(const Lot& lot, std::uint32_t fold) const {
    if (spec_.method != SplitMethod::time) return lot.block == fold ? 1 : 0;
    if (lot.block == fold + 1) return 1;
    const bool trains =
        lot.block <= fold && lot.block + lot.gaps <= fold && fold - lot.block < spec_.window.value_or(UINT64_MAX);
    return trains ? 0 : Pass::nowhere;
  }

  void add_pass(Pass pass, std::span<const Lot> lots, const std::string& folder, const std::vector<std::string>& names,
                const std::function<std::uint32_t(const Lot&)>& place_of) {
    const std::size_t unused = names.size();
    std::vector<Lot> sums(unused + 1);
    std::vector<std::uint64_t> rows(unused + 1);
    pass.part_of_cell.resize(pass.assignment.sizes.size(), Pass::nowhere);
    for (std::size_t cell = 0; cell < lots.size(); ++cell) {
      const std::size_t place = std::min<std::size_t>(place_of(lots[cell]), unused);
      add_lot(sums[place], lots[cell]);
      rows[place] += pass.assignment.sizes[cell];
      if (pass.assignment.sizes[cell] > 0)
        pass.part_of_cell[cell] = static_cast<std::uint32_t>(plan_.parts.size() + place);
    }
    for (std::size_t place = 0; place < unused + (rows[unused] > 0 ? 1 : 0); ++place) {
      add_part({cat(folder, place == unused ? unused_name : names[place]), rows[place], facts_of(sums[place])},
               assigner_.why_empty);
    }
    plan_.passes.push_back(std::move(pass));
  }

  void add_part(Part part, const std::string& why_empty) {
    if (part.rows == 0 && !spec_.allow_empty)
      fail("part ", quote(part.name), " would be empty: ", why_empty, ", or add ", flag("allow-empty"));
    if (plan_.parts.size() == most_parts) fail("there are more parts than the limit of ", with_commas(most_parts));
    plan_.parts.push_back(std::move(part));
  }

  Json facts_of(const Lot& lot) const {
    Json facts = Json::object();
    if (!lot.label_rows.empty()) facts["label_rows"] = lot.label_rows;
    if (lot.groups) facts["groups"] = *lot.groups;
    if (lot.times) {
      facts["first_time"] = ordinal_json(assigner_.time_type, lot.times->first);
      facts["last_time"] = ordinal_json(assigner_.time_type, lot.times->second);
    }
    return facts;
  }

  void merge_into_tagged(std::size_t first_part, const std::string& folder) {
    Pass& pass = plan_.passes.back();
    for (std::uint32_t& part : pass.part_of_cell) {
      pass.tags.push_back(part == Pass::nowhere ? "" : plan_.parts[part].name.substr(folder.size()));
      part = static_cast<std::uint32_t>(first_part);
    }
    Json tags = Json::array();
    for (const Part& part : std::span(plan_.parts).subspan(first_part)) {
      tags.push_back({{"name", part.name.substr(folder.size())}, {"rows", part.rows}});
      tags.back().update(part.facts);
    }
    plan_.parts.resize(first_part);
    plan_.parts.push_back({cat(folder, tagged_name), plan_.rows, {{"tags", std::move(tags)}}});
  }

  Job& job_;
  const SplitSpec& spec_;
  std::vector<std::string> names_;
  Plan plan_;
  std::optional<Holdout> holdout_;
  Assigner assigner_;
};

}  // namespace

Plan plan_split(Job& job, const Keys& keys, const SplitSpec& spec) { return Planner(job, keys, spec).plan(); }

}  // namespace cleave::core
