#include "split/methods/linked.h"

#include <array>

#include "base/text.h"
#include "base/union_find.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "mrtask/runtime/task.h"
#include "split/audit/audit.h"
#include "split/methods/groups.h"
#include "split/methods/link_many_keys.h"
#include "split/methods/merge_classes.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

constexpr std::uint32_t none = UINT32_MAX;

/// A run's keys of all columns, numbered one column after another.
struct RunKeys {
  /// Where each column's keys start, and then their count.
  std::vector<std::uint32_t> starts{0};
  /// Each column's own number for null, or `none`.
  std::vector<std::uint32_t> nulls;
};

struct RunLinks {
  /// The run's own class of each of its keys, and the rows of each class.
  Buffer classes;
  Buffer counts;
};

struct LinkRun {
  static constexpr std::string_view name = "split.link";
  std::vector<Run> runs;
  SetId set = 0;
  Keep keep = Keep::while_room;
  std::vector<FrameInfo> ids{};
  std::vector<RunKeys> run_keys{};

  RunLinks map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    const RunKeys& keys = run_keys[run];
    UnionFind sets(keys.starts.back());
    const Range chunks = runs[run].chunks;
    for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) first_keys(work, keys, chunk, &sets);

    Array<std::uint32_t> classes(keys.starts.back(), none);
    Array<std::uint64_t> counts;
    for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      Array<std::uint32_t> numbers = first_keys(work, keys, chunk, nullptr);
      for (std::uint32_t& number : numbers) {
        std::uint32_t alone = none;
        std::uint32_t& known = number == none ? alone : classes[sets.find(number)];
        if (known == none) {
          known = static_cast<std::uint32_t>(counts.size());
          counts.push_back(0);
        }
        ++counts[number = known];
      }
      work.put(set, chunk, {encode_ids(numbers, static_cast<std::uint32_t>(counts.size()))}, keep);
    }
    for (std::uint32_t key = 0; key < classes.size(); ++key) classes[key] = classes[sets.find(key)];
    return {Buffer(std::move(classes)), Buffer(std::move(counts))};
  }

  /// Each row's first key that is not null, with which `sets`, if there are any, unite its others.
  Array<std::uint32_t> first_keys(Work& work, const RunKeys& keys, std::size_t chunk, UnionFind* sets) const {
    work.throw_if_cancelled();
    Array<std::uint32_t> firsts(ids.front().layout.rows_in(chunk), none);
    for (std::size_t column = 0; column < ids.size() && (sets != nullptr || std::ranges::count(firsts, none) > 0);
         ++column) {
      const Array<std::uint32_t> own = decode_ids(work.read(std::array{ids[column].need(chunk)}).front());
      for (std::size_t row = 0; row < own.size(); ++row) {
        if (own[row] == keys.nulls[column]) continue;
        const std::uint32_t key = keys.starts[column] + own[row];
        if (sets != nullptr && firsts[row] != none) sets->unite(firsts[row], key);
        firsts[row] = std::min(firsts[row], key);
      }
    }
    return firsts;
  }
};

std::uint32_t checked(std::uint64_t count) {
  if (count >= none) fail("there are more than ", with_commas(none - 1), " distinct keys");
  return static_cast<std::uint32_t>(count);
}

LinkRun task_for(std::span<const KeyIndex> columns, const RowClasses& linked) {
  LinkRun task{linked.runs, linked.run_ids.set, linked.keep, {}, std::vector<RunKeys>(linked.runs.size())};
  for (const KeyIndex& column : columns) {
    task.ids.push_back(column.run_ids);
    const Values values = column.values(0);
    for (std::size_t run = 0; run < linked.runs.size(); ++run) {
      const Array<std::uint32_t>& ids = column.run_classes[run].ids;
      const auto* null = std::ranges::find_if(ids, [&](std::uint32_t id) { return is_missing(values, id); });
      RunKeys& keys = task.run_keys[run];
      keys.nulls.push_back(null == ids.end() ? none : static_cast<std::uint32_t>(null - ids.begin()));
      keys.starts.push_back(checked(keys.starts.back() + ids.size()));
    }
  }
  return task;
}

RowClasses link_few_keys(Job& job, std::span<const KeyIndex> columns) {
  job.stage("linking");
  const KeyIndex& first = columns.front();
  RowClasses linked{first.keep, first.run_ids.beside(job.new_set(), first.run_ids.schema), first.runs};
  const std::vector<RunLinks> links = run(job, task_for(columns, linked), nodes_of(linked.runs));

  // The runs' classes, one run after another, are united by the keys that they share.
  std::vector<std::uint32_t> starts{0};
  for (const RunLinks& own : links) starts.push_back(checked(starts.back() + own.counts.as<std::uint64_t>().size()));
  UnionFind sets(starts.back());
  std::vector<std::size_t> keys_done(links.size());
  for (const KeyIndex& column : columns) {
    Array<std::uint32_t> first_class(column.size(), none);
    for (std::size_t run = 0; run < links.size(); ++run) {
      for (const std::uint32_t id : column.run_classes[run].ids) {
        const std::uint32_t own = links[run].classes.as<std::uint32_t>()[keys_done[run]++];
        if (own == none) continue;
        first_class[id] = std::min(first_class[id], starts[run] + own);
        sets.unite(first_class[id], starts[run] + own);
      }
    }
  }
  Array<std::uint32_t> numbers(starts.back());
  std::uint32_t classes = 0;
  for (std::size_t run = 0; run < links.size(); ++run) {
    for (std::uint32_t own = starts[run]; own < starts[run + 1]; ++own)
      numbers[own] = sets.find(own) == own ? classes++ : numbers[sets.find(own)];
    const auto ids = std::span<const std::uint32_t>(numbers).subspan(starts[run], starts[run + 1] - starts[run]);
    linked.sizes.resize(classes, 0);
    for (std::size_t i = 0; i < ids.size(); ++i) linked.sizes[ids[i]] += links[run].counts.as<std::uint64_t>()[i];
    linked.run_classes.push_back({Array<std::uint32_t>(ids), links[run].counts});
  }
  return linked;
}

std::uint64_t rows_of_null(const KeyIndex& index) {
  const Values keys = index.values(0);
  for (std::size_t key = 0; key < keys.size(); ++key) {
    if (is_missing(keys, key)) return index.sizes[key];
  }
  return 0;
}

class LinkedMethod final : public GroupingMethod {
 public:
  std::string_view name() const override { return "linked"; }
  void declare(OptionSet& options, SplitSpec& /*spec*/) override {
    options.columns(name(), columns_, "rows that are equal in any one of these stay together");
  }
  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    add_key_columns(table, columns_, false, keys);
  }
  Classes groups(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    return link_rows(job, compared_keys(job, keys.find(columns_), spec.normalize), true);
  }
  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    std::ranges::copy(in_parts(name(), columns_), std::back_inserter(checks.linked));
  }

 private:
  std::vector<std::string> columns_;
};

}  // namespace

std::unique_ptr<SplitMethod> linked_method() { return std::make_unique<LinkedMethod>(); }

Classes link_rows(Job& job, const KeyFrame& columns, bool warns_of_nulls) {
  std::vector<KeyIndex> indexes;
  KeyFrame indexed{columns.frame, {}, columns.keep};
  KeyFrame others = indexed;
  for (std::size_t i = 0; i < columns.columns.size(); ++i) {
    std::optional<KeyIndex> index = KeyIndex::build_if_repeating(job, columns.only(i));
    if (warns_of_nulls) index ? warn_of_null_keys(job, *index, false) : warn_of_null_keys(job, columns.only(i), false);
    (index ? indexed : others).columns.push_back(columns.columns[i]);
    if (index) indexes.push_back(std::move(*index));
  }
  if (others.columns.empty()) return link_few_keys(job, indexes);

  // A row whose indexed keys are all null is a class of its own, of which the driver must not get too many.
  const auto has_few_nulls = [](const KeyIndex& index) { return rows_of_null(index) <= index.size(); };
  if (std::ranges::none_of(indexes, has_few_nulls)) return link_many_keys(job, indexed, std::move(indexes), others);
  const bool is_linked = indexes.size() == 1 && rows_of_null(indexes.front()) == 0;
  RowClasses classes = is_linked ? static_cast<RowClasses&&>(indexes.front()) : link_few_keys(job, indexes);
  indexes.clear();
  merge_linked_classes(job, others, classes);
  return classes;
}

}  // namespace cleave::core
