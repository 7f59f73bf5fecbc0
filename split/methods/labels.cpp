// Several labels to a row, with or without groups.

#include <algorithm>

#include "base/text.h"
#include "frame/chunk.h"
#include "split/keys/map_chunks.h"
#include "split/labels/balance_labels.h"
#include "split/labels/label_report.h"
#include "split/labels/row_labels.h"
#include "split/methods/group_sizes.h"
#include "split/methods/groups.h"

namespace cleave::core {
namespace {

/// Sends each row's part to the node that has the row.
FrameInfo store_parts(Job& job, const KeyFrame& columns, BalancedLabels& balanced,
                      const std::vector<std::uint64_t>& sizes) {
  if (!balanced.split_key)
    return column_of_numbers(job, columns, std::move(balanced.part_of_item), sizes.size() - 1).frame;
  const auto parts_of_chunk = [](ChunkInput& chunk, const Layout& layout, const std::vector<std::uint64_t>& part_rows,
                                 std::uint64_t key, const Buffer& free_rows, const Buffer& free_parts) {
    Array<std::uint32_t> parts = settled_parts(part_rows, key, chunk.first_row, layout.rows_in(chunk.number));
    const auto rows = free_rows.as<std::uint32_t>();
    for (auto row = std::ranges::lower_bound(rows, chunk.first_row);
         row != rows.end() && *row - chunk.first_row < parts.size(); ++row)
      parts[*row - chunk.first_row] = free_parts.as<std::uint32_t>()[row - rows.begin()];
    return Block{encode_ids(parts, part_rows.size() - 1)};
  };
  const ChunkCall call =
      map_chunks<"split.store_parts">(parts_of_chunk, columns.frame.layout, sizes, *balanced.split_key,
                                      Buffer(std::move(balanced.free_rows)), Buffer(std::move(balanced.part_of_item)));
  return call.store(job, {{columns.frame, {}, columns.keep}}, {{"", {Type::integer}}}).frame;
}

struct LabelSplitter {
  Job& job;
  const SplitSpec& spec;
  KeyFrame columns;
  std::vector<std::uint64_t> sizes;
  RowLabels labels;
  std::optional<Classes> groups{};
  /// Once it has been needed. Its items are the groups, if there are any.
  std::optional<LabelTable> table{};
  bool has_warned = false;

  const LabelTable& whole_table() {
    if (!table) table = groups ? labels.fetch_groups(job, groups->numbers(job), groups->size()) : labels.fetch_all(job);
    return *table;
  }

  BucketAssignment assign_groups(BalancedLabels& balanced) const {
    Array<std::uint32_t>& part_of = balanced.part_of_item;
    fill_empty_parts({{}, sizes, spec.allow_empty}, first_numbers(part_of.size()), part_of,
                     [this](std::uint32_t group) { return table->sizes[group]; });
    balanced.counts = table->count_in_parts(part_of, sizes.size());
    std::vector<std::uint64_t> rows(sizes.size());
    for (std::size_t group = 0; group < part_of.size(); ++group) rows[part_of[group]] += table->sizes[group];
    return buckets_of_groups(job, *groups, part_of, std::move(rows));
  }

  BucketAssignment assign(std::uint64_t seed) {
    job.stage("balancing labels");
    LabelSource source{labels.totals, std::bind_front(&LabelSplitter::whole_table, this)};
    if (!groups) source.free_rows = [this](const Settling& settling) { return labels.fetch_free(job, settling); };
    BalancedLabels balanced = balance_labels(source, sizes, seed, [this] { job.throw_if_stopped(); });
    BucketAssignment buckets =
        groups ? assign_groups(balanced)
               : BucketAssignment{Assignment::stored(store_parts(job, columns, balanced, sizes), sizes)};
    LabelReport report(labels, balanced.counts, buckets.assignment.sizes);
    // Repeats would say much the same, and the summary has the figures of each.
    if (!report.is_even() && !std::exchange(has_warned, true))
      job.observer().warn(report.warning(labels, spec.own_names()));
    buckets.prepend_facts(std::bind_front(&LabelReport::facts_of, std::move(report)));
    return buckets;
  }
};

class LabelsMethod final : public SplitMethod {
 public:
  std::string_view name() const override { return "labels"; }
  std::vector<std::string_view> combines_with() const override { return grouping_method_names(); }
  std::vector<SummaryColumn> summary() const override {
    return {{"rows_off", "rows off", SummaryColumn::Shown::rounded}};
  }

  void declare(OptionSet& options, SplitSpec& /*spec*/) override {
    options.columns(name(), columns_, "even out several labels to a row: lists, or columns of 0 and 1");
    options.add(Takes::text, "label-sep", "SEP", "what stands between the labels in a text",
                [this](const std::string& text) {
                  separator_ = text == "\\t" ? "\t" : text;
                  if (text.empty())
                    fail_usage(option("label-sep"), " takes the text between two labels, such as a comma");
                });
    options.needs({"label-sep"}, name());
    for (const std::string_view other : {"stratify", "bins"})
      options.exclusive({name(), other}, "each evens out the parts in its own way; make the stratum one more label");
    for (const std::string_view other : {"in-order", "hash", "time"})
      options.exclusive({name(), other}, "the second leaves no choice of rows by which to even out the labels");
  }

  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    if (!separator_.empty() && find_columns(table, columns_).size() > 1)
      fail_usage(option("label-sep"), " cuts one column of text, but ", option(name()), " names several");
    add_key_columns(table, columns_, false, keys);
  }

  Assigner assigner(Job& job, const Keys& keys, const SplitSpec& spec) const override {
    // Keys::find() would refuse lists.
    KeyFrame columns{keys.frame, find_columns(keys.names, columns_), keys.keep};
    for (std::uint32_t& column : columns.columns) column = keys.place_of({column});
    const auto splitter = std::make_shared<LabelSplitter>(LabelSplitter{
        job, spec, columns, spec.sizes.resolve(keys.frame.layout.rows()), RowLabels::read(job, columns, separator_)});
    check(job, splitter->labels, columns, splitter->sizes.size());

    Assigner assigner = assign_at_random(keys.frame.layout, spec.sizes);
    splitter->groups = groups_of(job, keys, spec);
    if (splitter->groups) assigner = assigner_of_groups(job, *splitter->groups, spec);
    assigner.assign = [splitter](std::uint64_t seed) { return splitter->assign(seed); };
    assigner.facts.update(LabelReport::facts_of_all(splitter->labels));
    return assigner;
  }

 private:
  void check(Job& job, const RowLabels& found, const KeyFrame& columns, std::size_t parts) const {
    const std::size_t labels = found.names.size();
    if (labels * parts > most_label_cells) {
      fail(count_of(labels, "label"), " in ", count_of(parts, "part"),
           " are too many to balance: their product may be at most ", with_commas(most_label_cells));
    }
    if (labels == 0) {
      job.observer().warn(cat("no row has a label, so ", option(name()), " does nothing"));
    } else if (!found.has_several_in_a_row && !separator_.empty()) {
      job.observer().warn(
          cat("no row has more than one label in ", quote(columns.field().name), "; check ", option("label-sep")));
    }
  }

  std::vector<std::string> columns_;
  std::string separator_;
};

}  // namespace

std::unique_ptr<SplitMethod> labels_method() { return std::make_unique<LabelsMethod>(); }

}  // namespace cleave::core
