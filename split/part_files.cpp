#include "split/part_files.h"

#include "base/text.h"
#include "io/format.h"
#include "io/input/input.h"
#include "split/part_options.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

/// The inputs' own names, if they keep the shards apart and in order.
std::vector<std::string> stems_for(const std::vector<std::string>& inputs, const std::string& extension) {
  std::vector<std::string> stems;
  std::set<std::string> seen;
  for (const std::string& input : inputs) {
    const std::string own = extension_of(input);
    stems.push_back(input.substr(0, input.size() - (own.empty() ? 0 : own.size() + 1)));
    const std::string name = cat(stems.back(), ".", extension);
    const bool ascends = stems.size() == 1 || cat(stems[stems.size() - 2], ".", extension) < name;
    if (!ascends || input == "-" || !is_data_file(name) || !is_utf8(name) || !seen.insert(lower(name)).second)
      return numbered_names("part", inputs.size());
  }
  return stems;
}

}  // namespace

std::string FileLayout::name_of(const Part& part) const {
  if (extension.empty()) return part.name + "/";
  return cat(part.name, part.is_folder ? "/part-0." : ".", extension);
}

std::vector<PartFile> FileLayout::files_of(const Plan& plan, std::span<const std::uint32_t> parts) const {
  const auto count_for = [&](const Part& part) -> std::uint64_t {
    return rows_per_file > 0 ? (std::max<std::uint64_t>(part.rows, 1) - 1) / rows_per_file + 1
                             : std::max<std::size_t>(inputs.size(), 1);
  };
  std::uint64_t count = 0;
  for (const std::uint32_t part : parts) count += count_for(plan.parts[part]);
  if (count > most_parts) fail(with_commas(count), " files are more than the limit of ", with_commas(most_parts));

  const std::vector<std::string> stems = stems_for(inputs, extension);
  std::vector<PartFile> files;
  for (const std::uint32_t number : parts) {
    const Part& part = plan.parts[number];
    if (!has_shards()) files.push_back({number, name_of(part), part.rows});
    for (std::uint64_t shard = 0; has_shards() && shard < count_for(part); ++shard) {
      const std::string stem = inputs.empty() ? numbered_name("part", shard, count_for(part)) : stems[shard];
      files.push_back({number,
                       cat(part.name, "/", stem, ".", extension),
                       std::min(rows_per_file, part.rows - shard * rows_per_file),
                       {},
                       true});
    }
  }
  return files;
}

}  // namespace cleave::core
