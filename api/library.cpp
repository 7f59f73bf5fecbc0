// The public C++ calls. Each hands its options to the code of the verb.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "api/access.h"
#include "api/arrow_stream.h"
#include "api/audit.h"
#include "api/connect.h"
#include "api/load.h"
#include "api/partition.h"
#include "api/source.h"
#include "api/tables.h"
#include "api/verbs.h"
#include "base/text.h"
#include "cleave/cleave.h"
#include "split/partition/partition.h"

namespace cleave {

namespace {

using core::Access;

core::Observer& nobody() {
  static core::Observer silent;
  return silent;
}

core::Context context_of(const std::shared_ptr<core::Node>& node) {
  return {[node] { return node; }, nobody()};
}

std::vector<Frame> parts_of(const std::string& verb, const Frame& frame, const std::vector<Option>& options) {
  core::Divided divided =
      core::divide_frame(context_of(Access::handle(frame).node()), verb, Access::handle(frame), options);
  std::vector<Frame> parts;
  for (const core::Json& part : divided.manifest["parts"]) {
    if (part.contains("frame") && parts.size() < divided.frames.size())
      parts.push_back(Access::frame(divided.frames[parts.size()], part["name"]));
  }
  return parts;
}

}  // namespace

std::uint64_t Frame::rows() const { return handle_->entry().rows; }

std::vector<Column> Frame::columns() const {
  std::vector<Column> columns;
  for (const core::Field& field : handle_->entry().schema)
    columns.push_back({field.name, field.type.kind, field.type.kind == Type::timestamp ? field.type.scale : 6});
  return columns;
}

const std::string& Frame::name() const { return handle_->entry().name; }

Cluster::Cluster(const std::vector<Option>& options) : node_(core::start_node(options, nobody())) {}

Frame Cluster::frame(const std::string& name) const { return Access::frame(core::FrameHandle::open(node_, name)); }

Frame load(const Cluster& cluster, const std::vector<std::string>& paths, const std::vector<Option>& options) {
  const core::Arguments arguments =
      core::Verb{"load", "INPUT...", "", {"Reading", "upload"}, nullptr}.arguments(options, paths);
  return Access::frame(core::load_frame(context_of(Access::node(cluster)), "", paths, arguments));
}

std::vector<Frame> split(const Frame& frame, const std::vector<Option>& options) {
  return parts_of("split", frame, options);
}

std::vector<Frame> partition(const Frame& frame, const std::vector<Option>& options) {
  return parts_of("partition", frame, options);
}

Audit audit(const std::vector<Frame>& parts, const std::vector<Option>& options) {
  if (parts.size() < 2) core::fail_usage("audit compares parts: give it two or more");
  std::vector<core::FrameHandle> frames;
  for (const Frame& part : parts) frames.push_back(Access::handle(part));
  const core::Json report =
      core::audit(context_of(frames.front().node()), core::find_verb("audit").arguments(options, {""}), frames);
  return {report["findings"].size(), core::json_text(report)};
}

KeyRanges key_ranges(const Frame& frame, const std::string& column, std::uint64_t count,
                     const std::vector<Option>& options) {
  core::Arguments arguments = core::Verb{"key_ranges", "", "", {"weight", "max-width"}, nullptr}.arguments(options);
  arguments.options["range"] = {column};
  arguments.options["parts"] = {std::to_string(count)};
  const core::PartitionSpec spec = core::partition_spec(arguments);
  const core::FrameHandle& handle = Access::handle(frame);
  KeyRanges ranges;
  core::run_job(handle.node(), nobody(), "key ranges", {&handle, 1}, [&](core::Job& job) {
    core::partition_by_range(job, core::Keys::of_frame(job.frame()), spec, &ranges);
  });
  return ranges;
}

void save(const Frame& frame, const std::string& path, const std::vector<Option>& options) {
  const core::Arguments arguments = core::find_verb("save").arguments(options, {frame.name(), path});
  core::write_file(context_of(Access::handle(frame).node()), core::Subject::of(Access::handle(frame), arguments), path,
                   arguments);
}

Frame from_arrow(const Cluster& cluster, ArrowArrayStream* stream) {
  return Access::frame(core::frame_of_stream(context_of(Access::node(cluster)), stream));
}

void to_arrow(const Frame& frame, ArrowArrayStream* stream) { core::export_stream(Access::handle(frame), *stream); }

}  // namespace cleave
