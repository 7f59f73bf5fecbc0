// `--by`: a folder for each value.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "frame/value_json.h"
#include "frame/value_order.h"
#include "frame/value_text.h"
#include "frame/values.h"
#include "io/table/hive.h"
#include "split/keys/key_index.h"
#include "split/partition/partition.h"

namespace cleave::core {

Plan partition_by_value(Job& job, const Keys& keys, const PartitionSpec& spec) {
  const KeyIndex index = KeyIndex::build(job, keys.find(spec.columns));
  if (index.size() > most_parts) {
    fail(option("by"), " finds ", with_commas(index.size()), " values, which are more than the limit of ",
         with_commas(most_parts), " parts; see ", option("hash"), " and ", option("range"));
  }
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

}  // namespace cleave::core
