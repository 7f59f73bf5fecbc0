#include "ops/table/result_table.h"

#include "base/text.h"
#include "split/mover.h"

namespace cleave::core {

TableFileOutput::TableFileOutput(Job& job, NodeId reader, const OutputOptions& options, bool on_client,
                                 std::vector<std::string> inputs, bool is_tree)
    : path_(is_tree ? (std::filesystem::path(options.path) / "").native() : options.path),
      writer_(on_client || is_own_descriptor(path_) ? job.self() : reader),
      output_(is_tree ? Output::tree(job, writer_, path_, std::move(inputs), options.sync)
                      : Output::file(job, writer_, path_, options.force, std::move(inputs), options.sync)) {}

Json TableFileOutput::write(Job& job, const KeyedTable& table, const Plan& plan) {
  const RowsToWrite rows = RowsToWrite::of(table);
  const std::filesystem::path path = path_;
  const std::string name = path.has_filename() ? path.filename() : path.parent_path().filename() / "";
  std::vector<PartFile> files{{0, name, plan.parts.front().rows}};
  move_rows(job, rows.rows, plan, rows.plan, {}, {&writer_, 1}, output_, files);
  if (!table.rejected.empty()) output_.add(std::string(rejected_name), table.rejected);
  output_.publish();
  files.front().name = path_;
  return file_entry(files.front());
}

ResultTable::ResultTable(const Context& context, const OutputOptions& options, bool on_client)
    : options_(options), on_client_(on_client) {
  if (options.frame_name && !options.path.empty())
    fail_usage(option("output"), " and ", option("as"), " do not combine: the result is a file or a frame");
  if (options.frame_name) {
    check_frame_name(*options.frame_name);
  } else if (options.path.empty()) {
    fail_usage("say where to write, with ", option("output", "FILE"),
               context.has_frames ? ", or name a frame with " + option("as", "NAME") : "");
  } else {
    options.format_of_file()->check_can_write(false);
  }
}

void ResultTable::open(Job& job, std::vector<std::string> inputs) {
  if (options_.frame_name) return;
  file_.emplace(job, job.nodes().front(), options_, on_client_, std::move(inputs));
}

Json ResultTable::write(Job& job, const FrameInfo& frame) {
  OpenTable table{RowSource::of_frame(frame)};
  if (options_.frame_name) {
    NewFrame made{*options_.frame_name, load_copy(job, std::move(table), Keep::in_memory)};
    return frame_json(job.commit({std::move(made)}, options_.force).front().entry());
  }
  WriteTarget target = WriteTarget::choose(job, table, options_.format_of_file(), true);
  return file_->write(job, KeyedTable::scan(job, std::move(table), {}, std::move(target)));
}

Json frame_json(const FrameEntry& frame) {
  return {{"name", frame.name}, {"rows", frame.rows}, {"columns", frame.schema.size()}, {"chunks", frame.chunks}};
}

}  // namespace cleave::core
