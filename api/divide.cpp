#include "api/divide.h"

#include <algorithm>

#include "api/options.h"
#include "base/text.h"
#include "io/output_folder.h"
#include "split/frame_splitter.h"
#include "split/mover.h"

namespace cleave::core {
namespace {

void check_only(const WriteOptions& write, const std::vector<std::string>& names) {
  if (write.only && !names.empty() && std::ranges::count(names, *write.only) == 0) {
    fail_usage("--only names no part: there is no ", quote(*write.only), "; did you mean ",
               quote(nearest(*write.only, names).value_or("")), "?");
  }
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
  return chosen;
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
  Plan plan = division.plan(job, source.prepare(division.key_columns(source.names())));
  const std::vector<std::uint32_t> chosen = choose_parts(plan, write);
  Divided divided{make_manifest(division.request, {}, plan, {}), {}};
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

Json to_files(Job& job, const Subject& subject, const WriteOptions& write, const Division& division) {
  Source source(job, subject);
  const std::vector<KeyColumn> key_columns = division.key_columns(source.names());
  source.write_as(write.to);
  const auto file_name = [&](const std::string& part) { return cat(part, ".", source.extension()); };
  const std::vector<NodeId> writers = write.on_client() ? std::vector{job.self()} : source.readers();

  // What is in the way is reported before the data is read.
  std::optional<Output> output;
  std::optional<Output> lone_manifest;
  if (write.output == "-" && !write.dry_run) {
    output.emplace(Output::file(job, job.self(), "-", false, {}));
    if (!write.manifest.empty())
      lone_manifest.emplace(Output::file(job, job.self(), write.manifest, write.force, source.paths()));
  } else if (!write.dry_run) {
    output.emplace(Output::folder(job, writers.front(), write.output, write.manifest, write.force, source.paths()));
    std::vector<std::string> known;
    for (const std::string& part : write.only ? std::vector{*write.only} : division.names)
      known.push_back(file_name(part));
    output->check(known);
  }

  Plan plan = division.plan(job, source.prepare(key_columns, division.shuffles));
  std::vector<PartFile> files;
  for (const std::uint32_t part : choose_parts(plan, write)) {
    files.push_back({part, write.output == "-" ? "-" : file_name(plan.parts[part].name), plan.parts[part].rows});
  }
  if (!output) {
    Json manifest = make_manifest(division.request, source.inputs(), plan, {});
    for (const PartFile& file : files) manifest["parts"][file.part]["file"] = file.name;
    return manifest;
  }
  move_rows(job, source.rows(), plan, source.write_plan(), writers, *output, files);
  Json manifest = make_manifest(division.request, source.inputs(), plan, files);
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
  if (arguments.has("as") && !makes_frames) fail_usage("--as names frames, but these parts are files; see --names");
  for (const std::string_view option : {"to", "manifest"}) {
    if (makes_frames && arguments.has(option))
      fail_usage("--", option, " is about files; add -o DIR to write the parts as files");
  }
  check_only(write, division.names);
  if (write.on_client()) subject.options.upload = true;

  Divided divided;
  subject.run_job(context, division.verb, [&](Job& job) {
    divided = makes_frames ? to_frames(job, subject, arguments, division)
                           : Divided{to_files(job, subject, write, division), {}};
  });
  return divided;
}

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

}  // namespace cleave::core
