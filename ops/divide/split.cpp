#include "ops/divide/split.h"

#include "base/text.h"
#include "ops/recorded/extension.h"
#include "ops/table/keyed_table.h"
#include "ops/table/listed_keys.h"
#include "split/audit/audit.h"
#include "split/methods/split_method.h"
#include "split/plan_split.h"

namespace cleave::core {

void SplitRequest::declare_division(OptionSet& options, std::vector<GivenOption>& record) {
  options.finally([this] { spec.date_format = input.reading.date_format; });
  spec.declare(options, record);
  precedent_.declare(options);
  options.finally([this] { input.parses_times = spec.method().is_chronological(); });
}

Outline SplitRequest::outline() const {
  return {.command = "split",
          .method = std::string(spec.method().name()),
          .seed = spec.seed,
          .shuffles = spec.shuffle,
          .names = spec.part_names(),
          .may_leave_rows = (spec.may_leave_rows() || precedent_.extended) && !spec.tag,
          .tag = spec.tag,
          .reads_all_columns = precedent_.extended && precedent_.id.empty()};
}

std::vector<std::string> SplitRequest::prepare(const Context& context) {
  Observer& observer = context.observer;
  if (spec.sizes.has_tiny_rest())
    observer.warn("the ratios leave under 2% for one more part; for equal parts write 1/3,1/3 or 1:1:1");
  if (spec.repeats > 1 && !spec.method().uses_seed() && !spec.balance)
    observer.warn(option(spec.method().name()) + " does not depend on the seed, so all repeats get the same rows");
  if (!spec.balance) warn_of_idle_seed(observer, spec, spec.method());
  std::vector<std::string> paths = precedent_.prepare(observer);
  if (!spec.has_holdout()) return paths;
  KeyFile file = read_listed_keys(context, input.side_table(context, spec.holdout.files), spec.holdout.on);
  spec.holdout.keys = std::move(file.keys);
  std::ranges::move(file.paths, std::back_inserter(paths));
  return paths;
}

std::vector<KeyColumn> SplitRequest::key_columns(std::span<const std::string> table) const {
  std::vector<KeyColumn> keys = spec.key_columns(table);
  add_key_columns(table, precedent_.id, false, keys);
  return keys;
}

Plan SplitRequest::plan(Job& job, const KeyedTable& table) const {
  if (!precedent_.extended) return plan_split(job, table.keys, spec);
  return Extension{*precedent_.extended, spec, input, precedent_.id, precedent_.has_same_options}.plan(job, table);
}

void SplitRequest::promise(AuditSpec& checks, const ColumnsInParts& in_parts) const {
  checks.normalize |= spec.normalize;
  for (const auto& method : spec.methods) method->promise(checks, in_parts);
}

std::unique_ptr<Request> split_request() { return std::make_unique<SplitRequest>(); }

}  // namespace cleave::core
