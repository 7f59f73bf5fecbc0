#include "api/divide.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <utility>

#include "api/options.h"
#include "base/json.h"
#include "base/text.h"
#include "io/output/output.h"
#include "io/output/output_folder.h"
#include "split/frame_splitter.h"
#include "split/mover.h"
#include "split/split_spec.h"

namespace cleave::core {
namespace {

void check_only(const WriteOptions& write, const Division& division) {
  if (!write.only || division.names.empty() || std::ranges::count(division.names, *write.only) > 0) return;
  if (division.may_have_more_parts && write.only->ends_with(unused_name)) return;
  fail_usage("--only names no part: there is no ", quote(*write.only), "; did you mean ",
             quote(nearest(*write.only, division.names).value_or("")), "?");
}

/// Returns the parts that are to be made. The rows of the others go nowhere.
std::vector<std::uint32_t> choose_parts(Plan& plan, const WriteOptions& write) {
  std::vector<std::uint32_t> chosen;
  for (std::uint32_t part = 0; part < plan.parts.size(); ++part) {
    if (!write.only || plan.parts[part].name == *write.only) chosen.push_back(part);
  }
  if (!write.only) return chosen;
  if (chosen.empty()) fail("--only names no part: there is no ", quote(*write.only));
  for (Pass& pass : plan.passes)
    std::ranges::replace_if(pass.part_of_cell, [&](auto part) { return part != chosen[0]; }, Pass::nowhere);
  std::erase_if(plan.passes, [&](const Pass& pass) {
    return std::ranges::count(pass.part_of_cell, chosen[0]) == 0 && plan.parts[chosen[0]].rows > 0;
  });
  return chosen;
}

/// The options of some groups that were given.
Json given_options(const Arguments& arguments, std::initializer_list<std::string_view> groups) {
  Json given = Json::object();
  for (const OptionInfo& option : all_options()) {
    if (std::ranges::count(groups, option.group) == 0 || !arguments.has(option.name) || option.name == "seed") continue;
    std::string key(option.name);
    std::ranges::replace(key, '-', '_');
    const std::vector<std::string> values = arguments.all(option.name);
    if (option.takes == Takes::path) {
      given[key] = std::filesystem::path(values.front()).filename();
    } else {
      given[key] = option.takes == Takes::nothing ? Json(true) : option.repeats() ? Json(values) : Json(values.front());
    }
  }
  return given;
}

/// The options with which parts read back as they were meant, though a part's own rows might suggest otherwise.
Json read_parts_with(const Source& source, const Keys& keys, const std::vector<KeyColumn>& key_columns,
                     const Arguments& arguments, const Division& division) {
  const WritePlan& plan = source.write_plan();
  Json options{{"format", plan.format->name}};
  plan.format->add_reading_options(plan, options);
  if (plan.format->is_typed) return options;
  if (plan.copies_records && arguments.has("null")) options["null"] = arguments.all("null");
  if (plan.copies_records && arguments.has("date-format")) options["date_format"] = *arguments.text("date-format");
  if (plan.copies_records && arguments.has("decimal-comma")) options["decimal_comma"] = true;
  for (const std::string& type : arguments.all("type")) options["type"].push_back(type);
  for (const KeyColumn& column : key_columns) {
    const Field& field = keys.frame.schema[keys.place_of(column)];
    if (field.type.kind == Type::text) options["type"].push_back(field.name + "=text");
  }
  if (division.tag) options["type"].push_back(*division.tag + "=text");
  return options;
}

Divided to_frames(Job& job, const Subject& subject, const Arguments& arguments, const Division& division) {
  const WriteOptions write = write_options(arguments);
  const std::string& own_name = subject.frame->entry().name;
  const std::string stem = arguments.text("as").value_or(own_name);
  const auto frame_name = [&](const std::string& part) {
    const std::string name = stem.empty() ? "" : cat(stem, ".", part);
    if (!own_name.empty() && (name == own_name || part == own_name)) {
      fail_usage("a part cannot be named like its source, ", quote(own_name),
                 "; choose other --names, or another --as");
    }
    return name;
  };
  std::ranges::for_each(division.names, frame_name);

  Source source(job, subject);
  if (division.tag) source.refuse_column(*division.tag);
  Plan plan = division.plan(job, source.prepare(division.key_columns(source.names())));
  const std::vector<std::uint32_t> chosen = choose_parts(plan, write);
  Divided divided{make_manifest(division.request, {}, plan, {}, false), {}};
  for (Json& part : divided.manifest["parts"]) part.erase("file");
  for (const std::uint32_t part : chosen) divided.manifest["parts"][part]["frame"] = frame_name(plan.parts[part].name);
  if (write.dry_run) return divided;

  std::vector<FrameInfo> built = split_frame(job, source.rows(), plan);
  std::vector<NewFrame> frames;
  frames.reserve(chosen.size());
  for (const std::uint32_t part : chosen) frames.push_back({frame_name(plan.parts[part].name), std::move(built[part])});
  divided.frames = job.commit(std::move(frames), write.force);
  return divided;
}

Json to_files(Job& job, const Subject& subject, const Arguments& arguments, const WriteOptions& write,
              const Division& division, std::vector<std::string> inputs) {
  Source source(job, subject);
  const std::vector<KeyColumn> key_columns = division.key_columns(source.names());
  source.write_as(write.to, false, division.tag);
  FileLayout layout{source.extension(), write.rows_per_file};
  for (const ManifestInput& input : write.per_file ? source.inputs() : std::vector<ManifestInput>{})
    layout.inputs.push_back(input.file);
  std::ranges::move(source.paths(), std::back_inserter(inputs));

  // What is in the way is reported before the data is read.
  std::optional<Output> output;
  std::optional<Output> lone_manifest;
  if (write.output == "-" && !write.dry_run) {
    output.emplace(Output::file(job, job.self(), "-", false, {}));
    if (!write.manifest.empty())
      lone_manifest.emplace(Output::file(job, job.self(), write.manifest, write.force, inputs));
  } else if (!write.dry_run) {
    output.emplace(Output::folder(job, write.on_client() ? job.self() : source.readers().front(), write.output,
                                  write.manifest, write.force, inputs));
    std::vector<std::string> known;
    for (const std::string& part : write.only ? std::vector{*write.only} : division.names)
      known.push_back(layout.name_of({part}));
    if (!layout.has_shards()) output->check(known);
  }

  const Keys keys = source.prepare(key_columns, division.shuffles);
  Plan plan = division.plan(job, keys);
  if (!arguments.has("keep-key") && write.output != "-") source.leave_to_folders(plan.named_columns);
  std::vector<PartFile> files = layout.files_of(plan, choose_parts(plan, write));
  if (write.output == "-") files.front().name = "-";
  Json request = division.request;
  request["read_parts_with"] = read_parts_with(source, keys, key_columns, arguments, division);
  if (!output) return make_manifest(request, source.inputs(), plan, files, false);

  std::vector<std::string> names;
  for (const PartFile& file : files) names.push_back(file.name);
  if (layout.has_shards() || names.size() != division.names.size()) output->check(names);
  move_rows(job, source.rows(), plan, source.write_plan(), layout,
            write.on_client() ? std::vector{job.self()} : source.readers(), *output, files);
  Json manifest = make_manifest(request, source.inputs(), plan, files, true);
  if (!source.rejected().empty() && write.output != "-") {
    const std::string name(rejected_name);
    manifest["rejected"] = file_entry({.name = name, .written = output->add(name, source.rejected())});
    manifest["rejected"].erase("rows");
  }
  output->publish(json_text(manifest, true));
  if (lone_manifest) {
    lone_manifest->add(std::filesystem::path(write.manifest).filename(), {Buffer::copy_of(json_text(manifest, true))});
    lone_manifest->publish();
  }
  return manifest;
}

}  // namespace

Divided divide(const Context& context, Subject subject, const Arguments& arguments, const Division& division) {
  const WriteOptions write = write_options(arguments);
  const bool makes_frames = subject.frame && write.output.empty();
  if (write.output.empty() && !makes_frames && !write.dry_run) fail_usage("say where the parts go, with -o DIR");
  if (write.output == "-" && !write.only) fail_usage("-o - writes one part; say which with --only NAME");
  if (write.output == "-" && (write.per_file || write.rows_per_file > 0))
    fail_usage("-o - is one stream, and cannot take shards");
  if (arguments.has("as") && !makes_frames) fail_usage("--as names frames, but these parts are files; see --names");
  if (write.per_file && subject.frame)
    fail_usage("--per-file follows the input files, but this is a frame; see --rows-per-file");
  for (const std::string_view option : {"to", "manifest", "rows-per-file"}) {
    if (makes_frames && arguments.has(option))
      fail_usage("--", option, " is about files; add -o DIR to write the parts as files");
  }
  check_only(write, division);
  if (write.on_client()) subject.options.upload = true;

  std::vector<std::string> other_inputs;
  if (division.read_other_inputs) division.read_other_inputs(other_inputs);
  Divided divided;
  subject.run_job(context, division.verb, [&](Job& job) {
    divided = makes_frames ? to_frames(job, subject, arguments, division)
                           : Divided{to_files(job, subject, arguments, write, division, other_inputs), {}};
  });
  return divided;
}

Json request_of(const Arguments& arguments, std::uint64_t seed, const std::string& method) {
  Json request{
      {"seed", seed},
      {"method", method},
      {"options", given_options(arguments, {"Sizes", "Method", "Time", "With any method", "Partition", "Parts"})}};
  if (Json reading = given_options(arguments, {"Reading"}); !reading.empty()) request["reading"] = std::move(reading);
  return request;
}

std::vector<std::string> given_names(const Arguments& arguments, std::size_t count) {
  std::vector<std::string> names;
  const auto list = arguments.text("names");
  if (!list) return names;
  for (const std::string& name : split_at(*list, ',')) names.emplace_back(trim(name));
  check_names(names, count);
  return names;
}

}  // namespace cleave::core
