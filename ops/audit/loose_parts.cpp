// Parts that any tool may have made. Each is read by itself, so each has types of its own.

#include "base/text.h"
#include "frame/value_order.h"
#include "frame/widen.h"
#include "io/table/open_table.h"
#include "ops/audit/audit.h"
#include "ops/table/id_columns.h"
#include "split/image/image_hashes.h"
#include "split/keys/tally.h"
#include "split/part_options.h"

namespace cleave::core {
namespace {

/// Whether some integer of a column is too large to be compared as a float.
bool exceeds_floats(Job& job, const FrameInfo& frame, std::uint32_t column) {
  const Tally values = Tally::of_rows(job, {frame, {column}});
  const DataType& type = frame.schema[column].type;
  constexpr std::int64_t largest = std::int64_t{1} << 53;
  return values.size() > 0 && (values.ordinal(values.size() - 1) > ordinal_of(type, largest) ||
                               (!type.is_unsigned && values.ordinal(0) < ordinal_of(type, -largest)));
}

/// The columns whose types differ so between parts that equal cells may have become different values.
std::set<std::string> clashing_columns(Job& job, const std::vector<PartRows>& parts) {
  std::map<std::string, std::vector<DataType>> types;
  for (const PartRows& part : parts) {
    for (const Field& field : part.frame.layout.rows() > 0 ? part.frame.schema : Schema{})
      types[lower(trim(field.name))].push_back(field.type);
  }
  std::set<std::string> clashes;
  for (const PartRows& part : parts) {
    for (std::uint32_t column = 0; column < part.frame.schema.size() && part.frame.layout.rows() > 0; ++column) {
      const Field& own = part.frame.schema[column];
      const std::vector<DataType>& all = types.at(lower(trim(own.name)));
      const bool widens = own.type.kind == Type::integer && std::ranges::any_of(all, [&](const DataType& other) {
                            return other.kind == Type::floating || (own.type.is_unsigned && !other.is_unsigned);
                          });
      if (std::ranges::any_of(all, [&](const DataType& other) { return !common_type(own.type, other); }) ||
          (widens && exceeds_floats(job, part.frame, column)))
        clashes.insert(own.name);
    }
  }
  return clashes;
}

/// Loads the parts. `order` has their places among the job's tables. Their files are added to `paths`.
std::vector<PartRows> load_each(Job& job, std::span<const TableRef> tables, std::span<const std::size_t> order,
                                std::vector<std::string>& paths) {
  std::vector<PartRows> rows;
  for (const std::size_t part : order) {
    OpenTable table = OpenTable::of(job, tables, part);
    std::ranges::move(table.paths(), std::back_inserter(paths));
    const ReadOptions& reading = tables[part].reading;
    if (reading.columns.empty()) table = with_paths_selected(job, std::move(table), reading.named_columns);
    FrameInfo frame = load_table(job, std::move(table), Keep::while_few, false);
    if (tables[part].frame) frame = with_hashed_images(job, frame, reading.image_columns);
    rows.push_back({frame, std::vector(frame.homes.size(), static_cast<std::uint32_t>(rows.size()))});
  }
  return rows;
}

std::vector<PartRows> load_comparably(Job& job, std::vector<TableRef> tables, std::span<const std::size_t> order,
                                      std::vector<std::string>& paths) {
  std::vector<PartRows> rows = load_each(job, tables, order, paths);
  const std::set<std::string> clashes = clashing_columns(job, rows);
  if (clashes.empty() || !job.may_restart()) return rows;
  for (std::size_t i = 0; i < order.size(); ++i) {
    TableRef& table = tables[order[i]];
    for (const std::string& column : clashes) table.reading.types.emplace_back(column, Type::text);
    table.reading.is_lenient = true;
    if (!table.frame) job.release(rows[i].frame.set);
  }
  return load_each(job, tables, order, paths);
}

/// The table's files but for the damaged ones.
std::vector<std::string> whole_files(Job& job, const TableRef& table, const DamagedFiles& damaged) {
  std::vector<std::string> paths;
  for (const Input& file : list_table(job, table.paths, table.reading)) {
    if (!damaged.problems.contains(file.name)) paths.push_back(is_web_address(file.path) ? file.path : file.name);
  }
  return paths;
}

}  // namespace

AuditReport audit_loose_parts(Job& job, std::vector<TableRef> parts, const AuditSpec& checks, DamagedFiles& damaged) {
  std::vector<std::string> all_names;
  std::vector<std::size_t> order;
  damaged.suspects = {std::nullopt, {}, parts.front().reading};
  for (TableRef& part : parts) {
    for (const SimilarColumn& each : checks.text.similar) part.reading.image_columns.push_back(each.column);
    all_names.push_back(part.name().empty() ? numbered_name("part", all_names.size(), parts.size())
                                            : without_secrets(part.name()));
    if (!part.frame && !damaged.problems.empty()) part.paths = whole_files(job, part, damaged);
    if (part.frame || !part.paths.empty()) order.push_back(all_names.size() - 1);
    std::ranges::copy(part.paths, std::back_inserter(damaged.suspects->paths));
  }
  // If no file can be read, nothing can be checked, and the options are more likely at fault than the files.
  if (order.empty()) fail(damaged.problems.begin()->second);
  // The check of each key goes by the order of the parts, and a shell lists test.csv before train.csv.
  const auto stage = [&](std::size_t part) { return stage_of(all_names[part]); };
  if (!checks.per.empty() && std::ranges::all_of(order, [&](std::size_t part) { return stage(part).has_value(); }))
    std::ranges::stable_sort(order, {}, stage);
  AuditReport report;
  const std::vector<PartRows> rows = load_comparably(job, std::move(parts), order, report.inputs);
  damaged.suspects.reset();

  Json examples = Json::array();
  for (const auto& [file, problem] : damaged.problems)
    examples.push_back({{"file", file}, {"problem", spelled(problem)}});
  report.add_file_finding("damaged_files", std::move(examples));
  std::vector<std::string> names;
  for (const std::size_t part : order) names.push_back(all_names[part]);
  report.splits.push_back(audit_parts(job, Parts::of_rows(job, rows, std::move(names)), checks, report.matches));
  return report;
}

}  // namespace cleave::core
