#include "ops/verify/other_rows.h"

#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "ops/recorded/written_parts.h"
#include "split/extend/digests.h"

namespace cleave::core {
namespace {

/// The table's columns that the parts hold, or that they should.
std::vector<std::uint32_t> written_columns(const KeyedTable& table, const Plan& plan, const Schema& in_parts) {
  const RowSource& rows = table.rows;
  const std::vector<std::string>& names = table.keys.names;
  std::set<std::uint32_t> columns;
  for (const std::uint32_t column : rows.table ? rows.table->selected : rows.columns) {
    const Field field = rows.table ? field_of(*rows.table, {.column = column}) : rows.frame.schema[column];
    if (!is_row_number(field) && std::ranges::count(plan.named_columns, names[column]) == 0) columns.insert(column);
  }
  for (const Field& field : in_parts) {
    const auto found = std::ranges::find(names, field.name);
    if (found != names.end() && field.name != plan.tag) columns.insert(found - names.begin());
  }
  if (columns.empty()) columns.insert(0);
  return {columns.begin(), columns.end()};
}

struct PartDigests {
  std::map<std::string, Digest> found{};
  std::map<std::string, Digest> expected{};
};

PartDigests digest_parts(Job& job, const RecordedResult& result, const std::vector<const Json*>& files,
                         const std::vector<std::string>& part_of_file, const KeyedTable& table,
                         const InputOptions& input, Plan& plan) {
  WrittenParts parts = WrittenParts::open(job, result, files, table, input, plan.tag);
  if (parts.table.files.size() != files.size()) result.fail_damaged("its parts are not as it says");
  if (parts.tag) parts.columns.push_back(*parts.tag);
  const TypedRows found = TypedRows::of(job, parts.scan(job, {}), parts.columns);
  TypedRows expected = TypedRows::of(job, table.rows, written_columns(table, plan, found.schema));
  if (plan.tag) expected.schema.push_back({*plan.tag, {}});

  job.stage("comparing rows");
  PartDigests digests;
  std::vector<std::uint64_t> rows_of_file;
  for (const TableFile& file : parts.table.files) rows_of_file.push_back(file.rows);
  const RowStream by_file{found.source, Assignment::in_order(found.source.frame.layout, rows_of_file)};
  for (const auto& [file, digest] :
       digest_buckets(job, by_file, RowFingerprinter::against(found.schema, expected.schema)))
    digests.found[part_of_file[file]].add(digest);
  for (std::size_t number = 0; number < plan.passes.size(); ++number) {
    plan.passes[number].shuffle.reset();
    const RowStream stream = RowStream::open(job, expected.source, plan, number);
    for (const auto& [bucket, digest] :
         digest_buckets(job, stream, RowFingerprinter::against(expected.schema, found.schema))) {
      const std::uint32_t part = plan.passes[number].part_of_bucket[bucket];
      if (part != Pass::nowhere) digests.expected[plan.parts[part].name].add(digest);
    }
    stream.close(job);
  }
  return digests;
}

}  // namespace

Json find_other_rows(Job& job, const RecordedResult& result, const std::set<const Json*>& left_out,
                     const KeyedTable& table, const InputOptions& input, Plan plan) {
  std::vector<const Json*> files;
  std::vector<std::string> part_of_file;
  for (const Json& part : result.manifest["parts"]) {
    const std::vector<const Json*> own = RecordedResult::files_of(part);
    if (std::ranges::any_of(own, [&](const Json* file) { return left_out.contains(file); })) continue;
    std::ranges::copy(own, std::back_inserter(files));
    part_of_file.resize(files.size(), part["name"]);
  }
  // Files without rows may have no columns either, and then are no table.
  const bool has_rows = std::ranges::any_of(files, [](const Json* file) { return (*file)["rows"] != 0; });
  PartDigests digests = has_rows ? digest_parts(job, result, files, part_of_file, table, input, plan) : PartDigests{};

  std::map<std::string, std::uint64_t> planned;
  for (const Part& part : plan.parts) planned[part.name] = part.rows;
  const std::set<std::string> compared(part_of_file.begin(), part_of_file.end());
  Json examples = Json::array();
  const auto report = [&](const std::string& name, const Json& file, std::uint64_t rows, std::uint64_t expected) {
    const std::string problem =
        rows == expected ? cat(name, " has ", count_of(rows, "row"), " as it should, but not the same ones")
                         : cat(name, " has ", count_of(rows, "row"), ", and should have ", with_commas(expected));
    examples.push_back(
        {{"file", file}, {"part", name}, {"rows", rows}, {"expected_rows", expected}, {"problem", problem}});
  };
  for (const Json& part : result.manifest["parts"]) {
    const std::string name = part["name"];
    const auto entry = planned.extract(name);
    const std::uint64_t expected = entry ? entry.mapped() : 0;
    if (compared.contains(name) && digests.found[name] != digests.expected[name]) {
      report(name, part.value("file", Json()), digests.found[name].rows, expected);
    } else if (part["rows"] != expected) {
      report(name, part.value("file", Json()), part["rows"], expected);
    }
  }
  for (const auto& [name, rows] : planned) report(name, nullptr, 0, rows);
  return examples;
}

}  // namespace cleave::core
