#pragma once

// A split runs in three steps. The method puts each row in a bucket, looking only at the key columns. The plan maps
// buckets to parts: with five folds as pairs, bucket 0 goes to fold-0/test and to the other four training parts. The
// mover or the FrameSplitter then copies the rows.

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/options.h"
#include "split/assignment.h"
#include "split/method.h"
#include "split/methods/strata.h"
#include "split/split_spec.h"

namespace cleave::core {

/// Each row's bucket, and what the buckets mean. By default bucket i is part i, or fold i. Pass::nowhere sends a
/// bucket to the part `unused`.
struct BucketAssignment {
  enum Side : std::uint8_t { train, test };

  /// Puts more facts before those of `facts_of`.
  void prepend_facts(std::function<Json(std::span<const std::uint32_t> buckets)> more);

  Assignment assignment;
  /// What the manifest says of a part that has these buckets.
  std::function<Json(std::span<const std::uint32_t> buckets)> facts_of = [](auto) { return Json::object(); };
  std::function<std::uint32_t(std::uint32_t bucket)> part_of = std::identity();
  /// With pairs, in place of part_of: the bucket's Side in the pair of a fold.
  std::function<std::uint32_t(std::uint32_t bucket, std::uint32_t fold)> side_of = std::equal_to();
};

/// Has looked at the keys, and can now assign the rows for any seed. It refers to the job, the spec and the method.
struct Assigner {
  std::function<BucketAssignment(std::uint64_t seed)> assign;
  /// Why a part is empty, and what else to do than to allow that.
  std::string why_empty;
  /// What the manifest says of the whole split.
  Json facts = Json::object();
};

class SplitMethod : public DivisionMethod {
 public:
  /// Declares its options. Its final steps run once the spec has its sizes, and may replace or refuse them.
  virtual void declare(OptionSet& options, SplitSpec& spec) = 0;
  /// The options of which any one chooses it.
  virtual std::vector<std::string_view> chosen_by() const { return {name()}; }
  /// The earlier methods of the registry that may be chosen with it. Of those chosen, the last assigns the rows.
  virtual std::vector<std::string_view> combines_with() const { return {}; }
  /// Why it does not combine with a later method that does not list it.
  virtual std::string why_alone() const;
  /// Its parts follow each other in time, and the rows that fit none go to `unused`.
  virtual bool is_chronological() const { return false; }

  /// The table has at least one row.
  virtual Assigner assigner(Job& job, const Keys& keys, const SplitSpec& spec) const = 0;
  /// For a later method that combines with it: the classes whose mix is to be the same in every part.
  virtual std::optional<Strata> strata(Job& /*job*/, const Keys& /*keys*/) const { return std::nullopt; }
};

using SplitMethodMaker = std::unique_ptr<SplitMethod> (*)();

/// The registry. The first is the default. Add to it only before any request is made.
std::vector<SplitMethodMaker>& split_methods();

/// The assigner that needs no keys.
Assigner assign_at_random(const Layout& layout, const Sizes& sizes);

/// For each of some labels, its rows in these buckets together, given its rows in each bucket.
Json label_facts(const std::vector<std::vector<std::uint64_t>>& label_rows, std::span<const std::uint32_t> buckets);

}  // namespace cleave::core
