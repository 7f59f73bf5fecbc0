#include "split/plan_split.h"

#include <numeric>

#include "base/text.h"
#include "split/balance/class_balancer.h"
#include "split/methods/holdout.h"
#include "split/methods/split_method.h"
#include "split/text/normalizer.h"

namespace cleave::core {
namespace {

/// Turns the buckets of a method into named parts.
class Planner {
 public:
  Planner(Job& job, const Keys& keys, const SplitSpec& spec, const AssignerMaker& make)
      : job_(job), spec_(spec), names_(spec.own_names()), plan_{keys.frame.layout.rows()} {
    if (spec.has_holdout()) holdout_.emplace(job, keys, spec);
    const Keys& seen = holdout_ ? holdout_->others() : keys;
    const std::uint64_t rows = seen.frame.layout.rows();
    if (spec.folds > rows)
      fail(count_of(spec.folds, "fold"), " need as many rows, but the table has ", with_commas(rows));
    assigner_ = rows == 0 ? assign_at_random(seen.frame.layout, spec.sizes)
                : make    ? make(seen, holdout_ ? &*holdout_ : nullptr)
                          : spec.method().assigner(job, seen, spec);
    plan_.facts = assigner_.facts;
    if (spec.normalize || spec.reads_unicode) plan_.facts["unicode_version"] = unicode_version();
    plan_.tag = spec.tag;
    if (spec.balance && rows > 0) balancer_.emplace(job, keys, spec);
  }

  Plan plan() && {
    for (std::uint64_t repeat = 0; repeat < spec_.repeats.value_or(1); ++repeat) {
      job_.throw_if_stopped();
      add_split(spec_.seed + repeat, spec_.folder_of(repeat));
    }
    return std::move(plan_);
  }

 private:
  void add_split(std::uint64_t seed, const std::string& folder) {
    const BucketAssignment buckets = assigner_.assign(seed);
    Pass blank = holdout_ ? holdout_->widen(job_, buckets.assignment) : Pass{buckets.assignment};
    const std::vector<std::uint64_t>& sizes = blank.assignment.sizes;
    CLEAVE_ASSERT(std::reduce(sizes.begin(), sizes.end()) == plan_.rows);
    if (spec_.shuffle) blank.shuffle = seed;
    const std::size_t first_pass = plan_.passes.size();
    const std::size_t first_part = plan_.parts.size();
    if (!spec_.pairs) add_pass(blank, buckets, seed, folder, names_, buckets.part_of);
    for (std::uint32_t fold = 0; spec_.pairs && fold < spec_.folds; ++fold) {
      add_pass(blank, buckets, seed, cat(folder, names_[fold], "/"), {"train", "test"},
               [&](std::uint32_t bucket) { return buckets.side_of(bucket, fold); });
    }
    if (holdout_) {
      plan_.passes[first_pass].part_of_bucket[sizes.size() - 1] = static_cast<std::uint32_t>(plan_.parts.size());
      add_part({cat(folder, holdout_name), sizes.back()},
               "no row has a key that stands in its file; check " + option("on"));
    }
    if (spec_.tag) merge_into_tagged(first_part, folder);
  }

  /// Adds a part for each of `names`, and `unused` if `place_of` leaves any rows out.
  void add_pass(Pass pass, const BucketAssignment& buckets, std::uint64_t seed, const std::string& folder,
                const std::vector<std::string>& names, const std::function<std::uint32_t(std::uint32_t)>& place_of) {
    const std::size_t first_part = plan_.parts.size();
    const std::size_t unused = names.size();
    std::vector<std::vector<std::uint32_t>> members(unused + 1);
    std::vector<std::uint64_t> rows(unused + 1);
    pass.part_of_bucket.resize(pass.assignment.sizes.size(), Pass::nowhere);
    for (std::uint32_t bucket = 0; bucket < buckets.assignment.sizes.size(); ++bucket) {
      const std::size_t place = std::min<std::size_t>(place_of(bucket), unused);
      members[place].push_back(bucket);
      rows[place] += pass.assignment.sizes[bucket];
      if (pass.assignment.sizes[bucket] > 0)
        pass.part_of_bucket[bucket] = static_cast<std::uint32_t>(plan_.parts.size() + place);
    }
    for (std::size_t place = 0; place < unused + (rows[unused] > 0 ? 1 : 0); ++place) {
      add_part(
          {cat(folder, place == unused ? unused_name : names[place]), rows[place], buckets.facts_of(members[place])},
          assigner_.why_empty);
    }
    plan_.passes.push_back(std::move(pass));
    if (balancer_) balancer_->balance(plan_, first_part, folder, seed);
  }

  void add_part(Part part, const std::string& why_empty) {
    if (part.rows == 0 && !spec_.allow_empty)
      fail("part ", quote(part.name), " would be empty: ", why_empty, ", or add ", flag("allow-empty"));
    if (plan_.parts.size() >= most_parts) fail("there are more parts than the limit of ", with_commas(most_parts));
    plan_.parts.push_back(std::move(part));
  }

  void merge_into_tagged(std::size_t first_part, const std::string& folder) {
    Pass& pass = plan_.passes.back();
    for (std::uint32_t& part : pass.part_of_bucket) {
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
  std::optional<ClassBalancer> balancer_;
};

}  // namespace

Plan plan_split(Job& job, const Keys& keys, const SplitSpec& spec, const AssignerMaker& make) {
  return Planner(job, keys, spec, make).plan();
}

}  // namespace cleave::core
