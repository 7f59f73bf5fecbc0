#include "base/text.h"
#include "split/methods/split_method.h"

namespace cleave::core {

std::unique_ptr<SplitMethod> random_method(), stratify_method(), in_order_method(), group_method(), linked_method(),
    similar_method(), hash_method(), time_method(), labels_method();

std::vector<SplitMethodMaker>& split_methods() {
  static std::vector<SplitMethodMaker> methods{
      random_method,  stratify_method, in_order_method, group_method,  linked_method,
      similar_method, hash_method,     time_method,     labels_method,
  };
  return methods;
}

std::string SplitMethod::why_alone() const { return "each says who goes where"; }

void BucketAssignment::prepend_facts(std::function<Json(std::span<const std::uint32_t>)> more) {
  facts_of = [more = std::move(more), own = std::move(facts_of)](std::span<const std::uint32_t> buckets) {
    Json facts = more(buckets);
    facts.update(own(buckets));
    return facts;
  };
}

Json label_facts(const std::vector<std::vector<std::uint64_t>>& label_rows, std::span<const std::uint32_t> buckets) {
  std::vector<std::uint64_t> sums(label_rows.front().size());
  for (const std::uint32_t bucket : buckets)
    std::ranges::transform(sums, label_rows[bucket], sums.begin(), std::plus());
  return sums.empty() ? Json::object() : Json{{"label_rows", sums}};
}

}  // namespace cleave::core
