// Parts that any tool may have made. Each is read by itself, so each has types of its own.

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "frame/value_order.h"
#include "frame/widen.h"
#include "io/table/open_table.h"
#include "ops/audit/audit.h"
#include "ops/table/open_table.h"
#include "split/keys/ordinals.h"
#include "split/part_options.h"

namespace cleave::core {
namespace {

/// Whether some integer of a column is too large to be compared as a float.
bool exceeds_floats(Job& job, const FrameInfo& frame, std::uint32_t column) {
  const Tally values = Tally::of_rows(job, {frame, {column}});
  const DataType& type = frame.schema[column].type;
  constexpr std::int64_t largest = std::int64_t{1} << 53;
  return values.size() > 0 && (values.ordinals.back() > ordinal_of(type, largest) ||
                               (!type.is_unsigned && values.ordinals[0] < ordinal_of(type, -largest)));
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

class PartLoader {
 public:
  PartLoader(Job& job, std::vector<TableRef> tables) : job_(job), tables_(std::move(tables)) {
    for (const TableRef& table : tables_) {
      order_.push_back(names_.size());
      names_.push_back(table.name().empty() ? numbered_name("part", names_.size(), tables_.size()) : table.name());
    }
  }

  /// Puts train before valid before test, if every name says which it is.
  void sort_by_stage() {
    const auto stage = [this](std::size_t part) { return stage_of(names_[part]); };
    if (std::ranges::all_of(order_, [&](std::size_t part) { return stage(part).has_value(); }))
      std::ranges::stable_sort(order_, {}, stage);
  }

  Parts load() {
    std::vector<PartRows> rows = load_each();
    // If no file can be read, nothing can be checked, and the options are more likely at fault than the files.
    if (rows.empty()) fail(first_problem_);
    const std::set<std::string> clashes = clashing_columns(job_, rows);
    if (!clashes.empty() && job_.may_restart()) {
      for (std::size_t i = 0; i < order_.size(); ++i) {
        TableRef& table = tables_[order_[i]];
        for (const std::string& column : clashes) table.reading.types.emplace_back(column, Type::text);
        table.reading.is_lenient = true;
        if (!table.frame) job_.release(rows[i].frame.set);
      }
      rows = load_each();
    }
    std::vector<std::string> names;
    for (const std::size_t part : order_) names.push_back(names_[part]);
    return Parts::of_rows(job_, rows, std::move(names));
  }

  /// An example for each file that could not be read.
  Json damaged = Json::array();

 private:
  /// A part of which no file can be read leaves the order.
  std::vector<PartRows> load_each() {
    std::vector<PartRows> rows;
    for (const std::size_t part : std::exchange(order_, {})) {
      const std::optional<FrameInfo> frame = load_whole_files(part);
      if (!frame) continue;
      rows.push_back({*frame, std::vector(frame->homes.size(), static_cast<std::uint32_t>(rows.size()))});
      order_.push_back(part);
    }
    return rows;
  }

  std::optional<FrameInfo> load_whole_files(std::size_t part) {
    try {
      return load_table(job_, OpenTable::of(job_, tables_, part), Keep::while_few, false);
    } catch (const Error& error) {
      if (error.failure() != Failure::failed || tables_[part].frame || !drop_damaged_files(tables_[part])) throw;
    }
    return tables_[part].paths.empty() ? std::nullopt : load_whole_files(part);
  }

  /// Returns whether there were any. A pipe cannot be read again to find out.
  bool drop_damaged_files(TableRef& table) {
    const std::vector<Input> files = list_table(job_, table.paths, table.reading);
    if (std::ranges::any_of(files, &Input::is_stream)) return false;
    std::vector<std::string> whole;
    for (const Input& file : files) {
      const auto problem = damage_of(job_, file.name, table.reading);
      if (problem && damaged.empty()) first_problem_ = *problem;
      problem ? damaged.push_back({{"file", file.name}, {"problem", spelled(*problem)}}) : whole.push_back(file.name);
    }
    table.paths = std::move(whole);
    return table.paths.size() < files.size();
  }

  Job& job_;
  std::vector<TableRef> tables_;
  std::vector<std::string> names_;
  /// The places among the tables of the parts that are compared.
  std::vector<std::size_t> order_;
  std::string first_problem_;
};

}  // namespace

AuditReport audit_loose_parts(Job& job, std::vector<TableRef> parts, const AuditSpec& checks) {
  PartLoader loader(job, std::move(parts));
  // That check goes by the order of the parts, and a shell lists test.csv before train.csv.
  if (!checks.per.empty()) loader.sort_by_stage();
  const Parts loaded = loader.load();
  AuditReport report;
  report.add_file_finding("damaged_files", std::move(loader.damaged));
  report.splits.push_back(audit_parts(job, loaded, checks));
  return report;
}

}  // namespace cleave::core
