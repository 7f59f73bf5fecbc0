#include "api/result_table.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "api/catalog_verbs.h"
#include "base/text.h"
#include "split/frame_splitter.h"
#include "split/manifest.h"
#include "split/mover.h"

namespace cleave::core {

void settle_format(WriteOptions& options) {
  const std::string& path = options.output;
  if (!options.to) options.to = path == "-" || path.starts_with("/dev/") ? FileFormat{} : FileFormat::of_path(path);
  if (!options.to)
    fail_usage("the name ", quote(path), " does not tell a format; end it in .csv or the like, or add --to");
  check_writable(*options.to);
}

ResultTable::ResultTable(const Context& context, const Arguments& arguments)
    : options_(write_options(arguments)), frame_name_(arguments.text("as").value_or("")) {
  arguments.exclusive({"output", "as"}, "the result is a file or a frame");
  if (arguments.has("as")) {
    check_frame_name(frame_name_);
    return;
  }
  if (options_.output.empty())
    fail_usage("say where to write, with -o FILE", context.has_frames ? ", or name a frame with --as NAME" : "");
  settle_format(options_);
  options_.to->format->check_can_write(false);
}

void ResultTable::open(Job& job, std::vector<std::string> inputs) {
  if (!frame_name_.empty()) return;
  writer_ = options_.on_client() ? job.self() : job.nodes().front();
  output_.emplace(Output::file(job, writer_, options_.output, options_.force, std::move(inputs)));
}

Json ResultTable::write(Job& job, const FrameInfo& table) {
  const RowSource rows = RowSource::of_frame(table);
  const Plan plan = Plan::whole(table.layout, "");
  if (!frame_name_.empty())
    return frame_json(
        job.commit({{frame_name_, split_frame(job, rows, plan).front()}}, options_.force).front().entry());
  std::vector<PartFile> files{{0, std::filesystem::path(options_.output).filename(), plan.rows}};
  move_rows(job, rows, plan, WritePlan::of_columns(*options_.to, table.schema, {}), {}, {&writer_, 1}, *output_, files);
  output_->publish();
  files.front().name = options_.output;
  return file_entry(files.front());
}

}  // namespace cleave::core
