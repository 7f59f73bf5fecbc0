#include "ops/frames/load.h"

#include "base/text.h"
#include "mrtask/store/catalog.h"
#include "mrtask/store/placement.h"
#include "ops/table/result_table.h"

namespace cleave::core {
namespace {

Json write_as_one_file(const Context& context, TableRef table, const OutputOptions& output) {
  output.format_of_file();  // A wrong name is reported before anything is read.
  ReadOptions& reading = table.reading;
  if (is_own_descriptor(output.path)) reading.upload = true;
  const bool retypes = !reading.types.empty() || !reading.nulls.empty() || !reading.date_format.empty();
  Json result;
  run_on_tables(context, "write", {&table, 1}, [&](Job& job) {
    OpenTable open = OpenTable::of(job, table);
    const FileFormat format = output.format_of_file(open.rows.table ? &*open.rows.table : nullptr);
    WriteTarget target = WriteTarget::choose(job, open, format, retypes);
    TableFileOutput file(job, open.rows.readers(job).front(), output, reading.upload, open.paths());
    result = file.write(job, KeyedTable::scan(job, std::move(open), {}, std::move(target)));
  });
  return result;
}

class ConvertRequest final : public Request {
 public:
  void declare(OptionSet& options) override {
    options.operands("INPUT...", operands_);
    output_.declare(options);
    input_.declare(options, true);
  }

  Json run(const Context& context) override {
    if (output_.path.empty()) fail_usage("say where to write, with ", option("output", "FILE"));
    return write_as_one_file(context, input_.table(context, operands_), output_);
  }

 private:
  std::vector<std::string> operands_;
  InputOptions input_;
  OutputOptions output_;
};

}  // namespace

void LoadRequest::declare(OptionSet& options) {
  options.operand("NAME", name_);
  options.operands("INPUT...", paths_);
  output_.declare_force(options);
  input_.declare(options);
}

Json LoadRequest::run(const Context& context) {
  check_frame_name(name_);
  return frame_json(load(context).entry());
}

FrameHandle LoadRequest::load(const Context& context) const {
  if (!name_.empty() && !output_.force &&
      std::ranges::count(list_frames(*context.node()), name_, &FrameEntry::name) > 0)
    fail_taken(name_);
  const TableRef table{std::nullopt, paths_, input_.reading};
  std::vector<FrameHandle> loaded;
  run_on_tables(context, "load", {&table, 1}, [&](Job& job) {
    Table files = *OpenTable::of(job, table).rows.table;
    // What one process alone can read passes through it, on disk if need be, to all nodes.
    FrameInfo frame = load_files(job, files, files.nodes == job.nodes() ? Keep::in_memory : Keep::while_room);
    if (files.nodes != job.nodes()) frame = spread_evenly(job, frame);
    loaded = job.commit({{name_, std::move(frame)}}, output_.force);
  });
  return loaded.front();
}

void SaveRequest::declare(OptionSet& options) {
  options.operand("FRAME", name_);
  options.operand("FILE", output_.path);
  output_.declare_format(options);
  output_.declare_force(options);
  output_.declare_sync(options);
  input_.declare_for_saving(options);
}

Json SaveRequest::run(const Context& context) { return save(context, FrameHandle::open(context.node(), name_)); }

Json SaveRequest::save(const Context& context, const FrameHandle& frame) const {
  return write_as_one_file(context, input_.table(frame), output_);
}

std::unique_ptr<Request> load_request() { return std::make_unique<LoadRequest>(); }
std::unique_ptr<Request> save_request() { return std::make_unique<SaveRequest>(); }
std::unique_ptr<Request> convert_request() { return std::make_unique<ConvertRequest>(); }

}  // namespace cleave::core
