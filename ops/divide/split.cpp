#include "ops/divide/split.h"

#include "base/text.h"
#include "ops/recorded/extension.h"
#include "ops/table/id_columns.h"
#include "ops/table/keyed_table.h"
#include "split/methods/split_method.h"
#include "split/plan_split.h"

namespace cleave::core {
namespace {

/// Gives the files that it read.
std::vector<std::string> read_held_keys(Job& job, const TableRef& file, HeldKeys& held) {
  OpenTable table = OpenTable::of(job, file);
  if (held.on.size() == 1) table = as_list_of(std::move(table), held.on);
  std::vector<std::string> paths = table.paths();
  const std::vector<std::string> names = table.names();
  const std::vector<std::string>& on = names.size() == 1 && held.on.size() == 1 ? names : held.on;
  std::vector<KeyColumn> columns;
  try {
    for (const bool as_spelled : {false, true}) add_key_columns(names, on, as_spelled, columns);
  } catch (const Error& error) {
    fail(printable(file.name()), ": ", error.what());
  }
  const Keys keys = KeyedTable::scan(job, std::move(table), columns).keys;
  KeyFrame both = keys.find(on);
  std::ranges::copy(keys.find(on, true).columns, std::back_inserter(both.columns));
  KeyIndex index = KeyIndex::build(job, both);
  held.schema = std::move(index.schema);
  held.keys = std::move(index.keys);
  return paths;
}

}  // namespace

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
  TableRef file = input.side_table(context, spec.holdout.files);
  file.reading.named_columns = spec.holdout.on;
  run_on_tables(context, "holdout", {&file, 1}, [&](Job& job) {
    std::ranges::move(read_held_keys(job, file, spec.holdout), std::back_inserter(paths));
  });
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
  for (const auto& method : spec.methods) method->promise(checks, in_parts);
}

std::unique_ptr<Request> split_request() { return std::make_unique<SplitRequest>(); }

}  // namespace cleave::core
