#include "ops/divide/divide.h"

#include "base/text.h"
#include "io/output/output_folder.h"
#include "io/table/open_table.h"
#include "ops/divide/recorded_options.h"
#include "split/frame_splitter.h"
#include "split/mover.h"
#include "split/split_spec.h"

namespace cleave::core {
namespace {

/// The options with which parts read back as they were meant, though a part's own rows might suggest otherwise.
Json read_parts_with(const KeyedTable& table, const WritePlan& plan, const std::vector<KeyColumn>& key_columns,
                     const InputOptions& input) {
  Json options{{"format", plan.format->name}};
  plan.format->add_reading_options(plan, options);
  if (plan.format->is_typed) return options;
  const Json given = json_of(input.given);
  for (const char* spelling : {"null", "date_format", "decimal_comma"}) {
    if (plan.copies_records && given.contains(spelling)) options[spelling] = given[spelling];
  }
  if (given.contains("type")) options["type"] = given["type"];
  for (const KeyColumn& column : key_columns) {
    const Field& field = table.key_fields[table.keys.place_of(column)];
    if (field.type.kind == Type::text) options["type"].push_back(field.name + "=text");
  }
  if (table.target.new_column) options["type"].push_back(*table.target.new_column + "=text");
  return options;
}

/// Of files, the manifest's `inputs` still count all rows.
void record_condition(Job& job, const TableRef& table, const KeyedTable& keyed, Plan& plan) {
  if (table.reading.where.empty()) return;
  std::uint64_t rows = table.frame ? job.frame().layout.rows() : 0;
  for (const ManifestInput& input : keyed.inputs()) rows += input.rows;
  plan.facts["where"] = {{"condition", table.reading.where}, {"rows_left_out", rows - plan.rows}};
}

/// The version of a table that changes is recorded as if the user had asked for it, so that verify reads the same.
void record_version(const KeyedTable& keyed, Json& request) {
  if (!keyed.rows.table) return;
  const Table& table = *keyed.rows.table;
  for (const FormatOption& own : table.format->own_options) {
    const std::string* version = own.pins_version ? table.options.format_option(own.name) : nullptr;
    if (version == nullptr) continue;
    const GivenOption pinned{own.name, Takes::text, {*version}};
    request["reading"].update(json_of({&pinned, 1}));
  }
}

}  // namespace

void DivideRequest::declare(OptionSet& options) {
  options.operands("INPUT...", operands_);
  declare_division(options, recorded_);
  output_.declare(options);
  options.count("rows-per-file", rows_per_file_, "N", "each part is a folder of files of N rows", 1);
  options.flag("per-file", per_file_, "each part is a folder with a file for each input file");
  options.text("only", only_, "NAME", "write just this part");
  options.text("manifest", manifest_path_, "PATH", "the manifest is here, and not in the folder", Takes::path);
  options.flag("dry-run", dry_run_, "show what would be written");
  report_.declare(options);
  options.exclusive({"rows-per-file", "per-file"}, "each says how a part is cut into files");
  options.exclusive({"per-file", "shuffle"}, "a shuffle mixes the rows of all files; see " + option("rows-per-file"));
  output_.declare_frame_name(options);
  input.declare(options, true);
}

Divided DivideRequest::divide(const Context& context, TableRef table) {
  const Outline known = outline();
  check_destination(context, table, known);
  if (is_own_descriptor(output_.path)) table.reading.upload = true;
  Divided divided;
  report_.around(context, known.command, {&table, 1}, [&](const Context& heard) {
    const std::vector<std::string> other_inputs = prepare(heard);
    run_on_tables(heard, known.command, {&table, 1}, [&](Job& job) {
      const bool makes_frames = table.frame && output_.path.empty();
      divided = makes_frames ? to_frames(job, table, known) : Divided{to_files(job, table, known, other_inputs)};
    });
    return report_.is_wanted() ? report_on(heard, table, divided) : Report{};
  });
  return divided;
}

void DivideRequest::check_destination(const Context& context, const TableRef& table, const Outline& known) const {
  const std::string& path = output_.path;
  const bool makes_frames = table.frame && path.empty();
  const bool has_shards = per_file_ || rows_per_file_ > 0;
  if (path.empty() && !makes_frames && !dry_run_) fail_usage("say where the parts go, with ", option("output", "DIR"));
  if (path == "-" && !only_)
    fail_usage(option("output", "-"), " writes one part; say which with ", option("only", "NAME"));
  if (path == "-" && has_shards) fail_usage(option("output", "-"), " is one stream, and cannot take shards");
  if (output_.frame_name && !makes_frames)
    fail_usage(option("as"), " names frames, but these parts are files; see ", option("names"));
  if (per_file_ && table.frame)
    fail_usage(flag("per-file"), " follows the input files, but this is a frame; see ", option("rows-per-file"));
  for (const auto& [is_given, name] : {std::pair(output_.to.has_value(), "to"),
                                       {!manifest_path_.empty(), "manifest"},
                                       {has_shards, "rows-per-file"}}) {
    if (makes_frames && is_given)
      fail_usage(option(name), " is about files; add ", option("output", "DIR"), " to write the parts as files");
  }
  const bool may_be_unused = only_ && known.may_leave_rows && only_->ends_with(unused_name);
  if (only_ && !known.names.empty() && std::ranges::count(known.names, *only_) == 0 && !may_be_unused)
    fail_usage(option("only"), " names no part: there is no ", quote(*only_), choices_for(*only_, known.names));
  // Folders of shards or of values are often named like a file, as Spark names them.
  if (FileFormat::of_path(path) && !has_shards && (only_ || !known.names.empty())) {
    context.observer.warn(
        cat(printable(path),
            " is named like a file, but is the folder of the parts; to get one part as a file, send it there with ",
            option("only", only_ ? printable(*only_) : known.names.front()), " ", option("output", "-")));
  }
}

/// Returns the parts that are to be made. The rows of the others go nowhere.
std::vector<std::uint32_t> DivideRequest::choose_parts(Plan& plan) const {
  std::vector<std::uint32_t> chosen;
  for (std::uint32_t part = 0; part < plan.parts.size(); ++part) {
    if (!only_ || plan.parts[part].name == *only_) chosen.push_back(part);
  }
  if (!only_) return chosen;
  if (chosen.empty()) fail(option("only"), " names no part: there is no ", quote(*only_));
  for (Pass& pass : plan.passes)
    std::ranges::replace_if(pass.part_of_bucket, [&](auto part) { return part != chosen[0]; }, Pass::nowhere);
  std::erase_if(plan.passes, [&](const Pass& pass) {
    return std::ranges::count(pass.part_of_bucket, chosen[0]) == 0 && plan.parts[chosen[0]].rows > 0;
  });
  return chosen;
}

Json DivideRequest::request_json(const Outline& known) const {
  Json request{{"seed", known.seed}, {"method", known.method}, {"options", json_of(recorded_)}};
  if (!input.given.empty()) request["reading"] = json_of(input.given);
  return request;
}

Divided DivideRequest::to_frames(Job& job, const TableRef& table, const Outline& known) const {
  const std::string stem = output_.frame_name.value_or(table.name());
  const auto frame_name = [&](const std::string& part) {
    const std::string name = stem.empty() ? "" : cat(stem, ".", part);
    if (!table.name().empty() && (name == table.name() || part == table.name())) {
      fail_usage("a part cannot be named like its source, ", quote(table.name()), "; choose other ", option("names"),
                 ", or another ", option("as"));
    }
    return name;
  };
  std::ranges::for_each(known.names, frame_name);

  OpenTable open = OpenTable::of(job, table);
  if (known.tag) refuse_taken_name(open, *known.tag);
  const std::vector<KeyColumn> columns = key_columns(open.names());
  const KeyedTable keyed = KeyedTable::scan(job, std::move(open), columns);
  Plan parts = plan(job, keyed);
  record_condition(job, table, keyed, parts);
  const std::vector<std::uint32_t> chosen = choose_parts(parts);
  Divided divided{make_manifest(request_json(known), {}, parts, {}, false)};
  for (Json& part : divided.manifest["parts"]) part.erase("file");
  for (const std::uint32_t part : chosen) divided.manifest["parts"][part]["frame"] = frame_name(parts.parts[part].name);
  if (dry_run_) return divided;

  std::vector<FrameInfo> built = split_frame(job, keyed.rows, parts);
  std::vector<NewFrame> frames;
  for (const std::uint32_t part : chosen)
    frames.push_back({frame_name(parts.parts[part].name), std::move(built[part])});
  divided.frames = job.commit(std::move(frames), output_.force);
  return divided;
}

Json DivideRequest::to_files(Job& job, const TableRef& table, const Outline& known,
                             std::vector<std::string> other_inputs) const {
  OpenTable open = OpenTable::of(job, table);
  if (known.reads_all_columns && open.rows.table) find_all_columns(job, *open.rows.table);
  const std::vector<KeyColumn> columns = key_columns(open.names());
  if (open.rows.table) open.rows.table->takes_checksums = true;
  // A stream can take no folder of files, and gets a list of them.
  const bool lists_files = !output_.to && output_.path == "-" && open.rows.table && open.rows.table->format->is_tree();
  WriteTarget target = WriteTarget::choose(job, open, lists_files ? FileFormat{} : output_.to, false, known.tag);
  const bool makes_trees = target.format->is_tree();
  if (makes_trees && (per_file_ || rows_per_file_ > 0))
    fail_usage("folders of files have no shards; add ", option("to", "FORMAT"), " to write lists of the files");
  if (makes_trees && known.shuffles)
    job.observer().warn(flag("shuffle") + " has no effect, since the files of a folder have no order");
  FileLayout layout{target.extension, rows_per_file_};
  if (per_file_) {
    for (const TableFile& file : open.rows.table->files) layout.inputs.push_back(file.input.label);
  }
  std::vector<std::string> inputs = std::move(other_inputs);
  std::ranges::move(open.paths(), std::back_inserter(inputs));

  // What is in the way is reported before the data is read.
  const bool is_stream = output_.path == "-";
  std::optional<Output> output;
  std::optional<Output> lone_manifest;
  if (is_stream && !dry_run_) {
    output.emplace(Output::file(job, job.self(), "-", false, {}));
    if (!manifest_path_.empty())
      lone_manifest.emplace(Output::file(job, job.self(), manifest_path_, output_.force, inputs, output_.sync));
  } else if (!dry_run_) {
    output.emplace(Output::folder(job, table.reading.upload ? job.self() : open.rows.readers(job).front(), output_.path,
                                  manifest_path_, output_.force, inputs, output_.sync));
    std::vector<std::string> names;
    for (const std::string& part : only_ ? std::vector{*only_} : known.names) names.push_back(layout.name_of({part}));
    if (!layout.has_shards()) output->check(names);
  }

  const KeyedTable keyed =
      KeyedTable::scan(job, std::move(open), columns, std::move(target), known.shuffles, known.streams_keys);
  Plan parts = plan(job, keyed);
  record_condition(job, table, keyed, parts);
  const RowsToWrite rows = RowsToWrite::of(keyed, is_stream ? std::vector<std::string>{} : parts.named_columns);
  std::vector<PartFile> files = layout.files_of(parts, choose_parts(parts));
  if (is_stream) files.front().name = "-";
  Json request = request_json(known);
  record_version(keyed, request);
  request["read_parts_with"] = read_parts_with(keyed, rows.plan, columns, input);
  if (!output) return make_manifest(request, keyed.inputs(), parts, files, false);

  std::vector<std::string> names;
  for (const PartFile& file : files) names.push_back(file.name);
  if (layout.has_shards() || names.size() != known.names.size()) output->check(names);
  const std::vector<NodeId> writers = table.reading.upload ? std::vector{job.self()} : rows.rows.readers(job);
  for (Pass& pass : parts.passes) {
    if (makes_trees) pass.shuffle.reset();
  }
  const std::string caveat = move_rows(job, rows.rows, parts, rows.plan, layout, writers, *output, files);
  if (!caveat.empty() && known.command == "split") job.observer().warn(caveat);
  Json manifest = make_manifest(request, keyed.inputs(), parts, files, true);
  if (!keyed.rejected.empty() && !is_stream) {
    const std::string name(rejected_name);
    manifest["rejected"] = file_entry({.name = name, .written = output->add(name, keyed.rejected)});
    manifest["rejected"].erase("rows");
  }
  output->publish(json_text(manifest, true));
  if (lone_manifest) {
    lone_manifest->add(std::filesystem::path(manifest_path_).filename(), {Buffer::copy_of(json_text(manifest, true))});
    lone_manifest->publish();
  }
  return manifest;
}

void warn_of_idle_seed(Observer& observer, const PartOptions& parts, const DivisionMethod& method) {
  if (parts.seed == 0 || parts.shuffle || method.uses_seed()) return;
  observer.warn(cat(option("seed"), " has no effect, since nothing is left to chance by ", option(method.name()),
                    " without ", flag("shuffle")));
}

}  // namespace cleave::core
