#include "api/load.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "api/catalog_verbs.h"
#include "api/result_table.h"
#include "api/source.h"
#include "base/text.h"
#include "io/output/output_folder.h"
#include "mrtask/store/catalog.h"
#include "mrtask/store/placement.h"
#include "split/mover.h"

namespace cleave::core {

FrameHandle load_frame(const Context& context, const std::string& name, std::vector<std::string> paths,
                       const Arguments& arguments) {
  const Subject subject{std::nullopt, std::move(paths), read_options(arguments)};
  if (!name.empty() && !arguments.has("force") &&
      std::ranges::count(list_frames(*context.node()), name, &FrameEntry::name) > 0) {
    fail_taken(name);
  }
  std::vector<FrameHandle> loaded;
  subject.run_job(context, "load", [&](Job& job) {
    Source source(job, subject);
    // What one process alone can read passes through it, on disk if need be, to all nodes.
    FrameInfo frame = source.load(source.readers() == job.nodes() ? Keep::in_memory : Keep::while_room);
    const bool in_place = source.readers() == job.nodes();
    loaded = job.commit({{name, in_place ? std::move(frame) : spread_evenly(job, frame)}}, arguments.has("force"));
  });
  return loaded.front();
}

Json write_file(const Context& context, Subject subject, const std::string& path, const Arguments& arguments) {
  WriteOptions write = write_options(arguments);
  write.output = path;
  settle_format(write);

  if (write.on_client()) subject.options.upload = true;
  const ReadOptions& read = subject.options;
  Json result;
  subject.run_job(context, "write", [&](Job& job) {
    Source source(job, subject);
    source.write_as(write.to, !read.types.empty() || !read.nulls.empty() || !read.date_format.empty());
    const NodeId writer = write.on_client() ? job.self() : source.readers().front();
    Output output = Output::file(job, writer, path, write.force, source.paths());
    const Plan plan = Plan::whole(source.prepare({}).frame.layout, "");
    std::vector<PartFile> files{{0, std::filesystem::path(path).filename(), plan.rows}};
    move_rows(job, source.rows(), plan, source.write_plan(), {}, {&writer, 1}, output, files);
    if (!source.rejected().empty()) output.add(std::string(rejected_name), source.rejected());
    output.publish();
    files.front().name = path;
    result = file_entry(files.front());
  });
  return result;
}

Json load_verb(const Context& context, const Arguments& arguments) {
  const auto& operands = arguments.operands;
  check_frame_name(operands[0]);
  return frame_json(load_frame(context, operands[0], {operands.begin() + 1, operands.end()}, arguments).entry());
}

Json save_verb(const Context& context, const Arguments& arguments) {
  const Subject subject = Subject::of(FrameHandle::open(context.node(), arguments.operands[0]), arguments);
  return write_file(context, subject, arguments.operands[1], arguments);
}

Json convert_verb(const Context& context, const Arguments& arguments) {
  const auto path = arguments.text("output");
  if (!path) fail_usage("say where to write, with -o FILE");
  return write_file(context, Subject::of(context, arguments, arguments.operands), *path, arguments);
}

}  // namespace cleave::core
