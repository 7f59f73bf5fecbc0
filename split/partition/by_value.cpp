// A folder for each value.

#include "base/text.h"
#include "frame/value_json.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "io/table/hive.h"
#include "split/audit/audit.h"
#include "split/keys/classes.h"
#include "split/partition/partition.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

KeyIndex index_values(Job& job, const KeyFrame& columns) {
  std::optional<KeyIndex> index = KeyIndex::build_if_few(job, columns);
  const std::size_t count = index ? index->size() : SpreadClasses::of(job, columns).size();
  if (count > most_parts) {
    fail(option("by"), " finds ", with_commas(count), " values, which are more than the limit of ",
         with_commas(most_parts), " parts; see ", option("hash"), " and ", option("range"));
  }
  return index ? std::move(*index) : KeyIndex::build(job, columns);
}

Plan partition_by_value(Job& job, const KeyFrame& columns) {
  const KeyIndex index = index_values(job, columns);
  const Array<std::uint32_t> order = index.sorted();
  Array<std::uint32_t> part_of(order.size());
  std::vector<std::uint64_t> sizes;
  for (const std::uint32_t key : order) {
    part_of[key] = static_cast<std::uint32_t>(sizes.size());
    sizes.push_back(index.sizes[key]);
  }

  std::vector<std::string> names(order.size());
  std::vector<Json> values(order.size(), Json::object());
  std::vector<std::string> named_columns;
  for (std::size_t column = 0; column < index.schema.size(); ++column) {
    const Field& field = index.schema[column];
    const Values own = index.values(column).gather(order);
    std::vector<std::optional<std::string>> texts(order.size());
    for (std::size_t part = 0; part < order.size(); ++part) {
      if (!is_missing(own, part)) texts[part] = text_of(field.type, own, part);
      values[part][field.name] = value_json(field.type, own, part);
    }
    if (std::ranges::count(texts, std::optional<std::string>("")) > 0) {
      job.observer().warn(cat("column ", quote(field.name),
                              " has an empty text, and some readers of this layout refuse its folder ",
                              quote(field.name + "="), "; give those rows a value or a null"));
    }
    const FolderNames folders = folder_names(field.name, texts);
    for (std::size_t part = 0; part < order.size(); ++part)
      names[part] += cat(column > 0 ? "/" : "", folders.names[part]);
    if (!folders.cut) named_columns.push_back(field.name);
  }

  Plan plan =
      Plan::one_pass(Assignment::stored(index.run_ids, std::move(sizes), index.renumbering(job, part_of)), names);
  for (std::size_t part = 0; part < order.size(); ++part) {
    plan.parts[part].is_folder = true;
    plan.parts[part].facts["key"] = std::move(values[part]);
  }
  plan.named_columns = std::move(named_columns);
  return plan;
}

class ValuePartition final : public PartitionMethod {
 public:
  std::string_view name() const override { return "by"; }
  void declare(OptionSet& options, PartitionSpec& /*spec*/) override {
    options.columns(name(), columns_, "a folder COL=value for each value");
    options.flag("keep-key", keeps_key_, "typed files keep those columns, as text files always do");
    options.exclusive({name(), "parts"}, "each settles the number of parts");
    options.needs({"keep-key"}, name());
  }
  void add_keys(std::span<const std::string> table, std::vector<KeyColumn>& keys) const override {
    add_key_columns(table, columns_, false, keys);
  }
  Plan plan(Job& job, const Keys& keys, const PartitionSpec& /*spec*/) const override {
    Plan made = partition_by_value(job, keys.find(columns_));
    if (keeps_key_) made.named_columns.clear();
    return made;
  }
  void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const override {
    checks.add_group(in_parts(name(), columns_));
  }

 private:
  std::vector<std::string> columns_;
  bool keeps_key_ = false;
};

}  // namespace

std::shared_ptr<PartitionMethod> value_partition() { return std::make_shared<ValuePartition>(); }

}  // namespace cleave::core
