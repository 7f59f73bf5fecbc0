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

Array<std::uint32_t> group_of_each_row(Job& job, const RowClasses& groups) {
  const KeyFrame numbers{groups.numbers(job), {0}};
  Array<std::uint32_t> all = fetch_numbers(job, numbers);
  job.release(numbers.frame.set);
  return all;
}

/// Sends each row's part to the node that has the row.
FrameInfo store_parts(Job& job, const KeyFrame& columns, std::span<const std::uint32_t> part_of_row,
                      std::size_t parts) {
  const Layout& layout = columns.frame.layout;
  Block chunks(layout.chunks());
  job.in_slices(chunks.size(), 1, [&](Range slice) {
    const std::size_t chunk = slice.begin;
    chunks[chunk] = encode_ids(part_of_row.subspan(layout.starts[chunk], layout.rows_in(chunk)), parts - 1);
  });
  const auto pick = [](ChunkInput& chunk, const Block& all) { return Block{all[chunk.number]}; };
  const KeyFrame homes{columns.frame, {}, columns.keep};
  return map_chunks<"split.store_parts">(pick, std::move(chunks)).store(job, {homes}, {{"", {Type::integer}}}).frame;
}

struct LabelSplitter {
  Job& job;
  const SplitSpec& spec;
  KeyFrame columns;
  std::vector<std::uint64_t> sizes;
  /// The items of its table are the groups, if there are any.
  RowLabels labels;
  std::optional<RowClasses> groups{};
  bool has_warned = false;

  BucketAssignment assign(std::uint64_t seed) {
    job.stage("balancing labels");
    auto [part_of, counts] = balance_labels(labels.table, sizes, seed, [this] { job.throw_if_stopped(); });
    if (groups) {
      fill_empty_parts({groups->sizes, sizes, spec.allow_empty}, first_numbers(groups->size()), part_of);
      counts = labels.table.count_in_parts(part_of, sizes.size());
    }
    BucketAssignment buckets =
        groups ? buckets_of_groups(job, *groups, part_of, sizes.size())
               : BucketAssignment{Assignment::stored(store_parts(job, columns, part_of, sizes.size()), sizes)};
    LabelReport report(labels, counts, buckets.assignment.sizes);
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
    LabelTable& table = splitter->labels.table;
    check(job, table, columns, splitter->sizes.size());

    Assigner assigner = assign_at_random(keys.frame.layout, spec.sizes);
    splitter->groups = groups_of(job, keys, spec);
    if (const std::optional<RowClasses>& groups = splitter->groups) {
      assigner = assigner_of_groups(job, *groups, spec);
      table = table.grouped(group_of_each_row(job, *groups), groups->size());
    }
    assigner.assign = [splitter](std::uint64_t seed) { return splitter->assign(seed); };
    assigner.facts.update(LabelReport::facts_of_all(splitter->labels));
    return assigner;
  }

 private:
  void check(Job& job, const LabelTable& table, const KeyFrame& columns, std::size_t parts) const {
    const std::size_t labels = table.totals.size();
    if (labels * parts > most_label_cells) {
      fail(count_of(labels, "label"), " in ", count_of(parts, "part"),
           " are too many to balance: their product may be at most ", with_commas(most_label_cells));
    }
    const bool has_several = std::ranges::adjacent_find(table.starts, [](std::uint32_t begin, std::uint32_t end) {
                               return end - begin > 1;
                             }) != table.starts.end();
    if (labels == 0) {
      job.observer().warn(cat("no row has a label, so ", option(name()), " does nothing"));
    } else if (!has_several && !separator_.empty()) {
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
