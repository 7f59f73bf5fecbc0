// The public C++ calls. Each fills the request of a command, and runs it on its frames.

#include "api/access.h"
#include "api/commands.h"
#include "api/connect.h"
#include "api/spelled_errors.h"
#include "cleave/cleave.h"
#include "ops/audit/audit.h"
#include "ops/divide/divide.h"
#include "ops/frames/arrow_stream.h"
#include "ops/frames/held_tables.h"
#include "ops/frames/load.h"
#include "split/partition/partition.h"

namespace cleave {
namespace {

using core::Access;
using core::with_spelled_errors;

core::Observer& nobody() {
  static core::Observer silent;
  return silent;
}

core::Context context_of(const std::shared_ptr<core::Node>& node) {
  return {[node] { return node; }, nobody()};
}

core::Context context_of(const Frame& frame) { return context_of(Access::handle(frame).node()); }

std::vector<Frame> parts_of(std::string_view command, const Frame& frame, const std::vector<Option>& options) {
  core::Divided divided = with_spelled_errors([&] {
    const auto request = core::divide_request(command, options);
    return request->divide(context_of(frame), request->input.table(Access::handle(frame)));
  });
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

Cluster::Cluster(const std::vector<Option>& options)
    : node_(with_spelled_errors([&] { return core::start_node(options, nobody()); })) {}

Frame Cluster::frame(const std::string& name) const {
  return with_spelled_errors([&] { return Access::frame(core::FrameHandle::open(node_, name)); });
}

Frame load(const Cluster& cluster, const std::vector<std::string>& paths, const std::vector<Option>& options) {
  return with_spelled_errors([&] {
    if (paths.empty()) core::fail_usage("load takes at least one path");
    std::vector<std::string> operands{""};
    operands.insert(operands.end(), paths.begin(), paths.end());
    core::LoadRequest request;
    core::fill("load", request, options, &operands);
    return Access::frame(request.load(context_of(Access::node(cluster))));
  });
}

std::vector<Frame> split(const Frame& frame, const std::vector<Option>& options) {
  return parts_of("split", frame, options);
}

std::vector<Frame> partition(const Frame& frame, const std::vector<Option>& options) {
  return parts_of("partition", frame, options);
}

Frame sample(const Frame& frame, const std::string& size, const std::vector<Option>& options) {
  return with_spelled_errors([&] {
    std::vector<Option> all{{"size", size}};
    all.insert(all.end(), options.begin(), options.end());
    if (std::ranges::count(all, "output", &Option::name) > 0)
      core::fail_usage("sample returns a frame; save writes it");
    const auto request = core::divide_request("sample", all);
    return Access::frame(
        request->divide(context_of(frame), request->input.table(Access::handle(frame))).frames.front());
  });
}

std::vector<Frame> dedupe(const Frame& frame, const std::vector<Option>& options) {
  return parts_of("dedupe", frame, options);
}

Audit audit(const std::vector<Frame>& parts, const std::vector<Option>& options) {
  if (parts.size() < 2) core::fail_usage("audit compares parts: give it two or more");
  const core::Json report = with_spelled_errors([&] {
    core::AuditRequest request;
    core::fill("audit", request, options);
    std::vector<core::TableRef> tables;
    for (const Frame& part : parts) tables.push_back(request.input.table(Access::handle(part)));
    return request.audit(context_of(parts.front()), tables);
  });
  return {report["findings"].size(), core::json_text(report)};
}

Audit verify(const Cluster& cluster, const std::string& folder, const std::vector<std::string>& inputs,
             const std::vector<Option>& options) {
  std::vector operands{folder};
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  const core::Json report = with_spelled_errors(
      [&] { return core::run_command(context_of(Access::node(cluster)), "verify", operands, options); });
  return {report["findings"].size(), core::json_text(report)};
}

KeyRanges key_ranges(const Frame& frame, const std::string& column, std::uint64_t count,
                     const std::vector<Option>& options) {
  std::vector<Option> all{{"range", column}, {"parts", std::to_string(count)}};
  all.insert(all.end(), options.begin(), options.end());
  KeyRanges ranges;
  core::PartitionSpec spec;
  spec.ranges = &ranges;
  std::vector<core::GivenOption> unrecorded;
  const auto declare = [&](core::OptionSet& declared) {
    spec.declare(declared, unrecorded);
    declared.drop_section("Parts");
  };
  with_spelled_errors([&] {
    core::fill("key_ranges", declare, all);
    const core::FrameHandle& handle = Access::handle(frame);
    core::run_job(handle.node(), nobody(), "key ranges", {&handle, 1},
                  [&](core::Job& job) { spec.plan(job, core::Keys::of_frame(job.frame())); });
  });
  return ranges;
}

void save(const Frame& frame, const std::string& path, const std::vector<Option>& options) {
  with_spelled_errors([&] {
    const std::vector operands{frame.name(), path};
    core::SaveRequest request;
    core::fill("save", request, options, &operands);
    request.save(context_of(frame), Access::handle(frame));
  });
}

Frame from_arrow(const Cluster& cluster, ArrowArrayStream* stream) {
  return with_spelled_errors(
      [&] { return Access::frame(core::frame_of_stream(context_of(Access::node(cluster)), stream)); });
}

void to_arrow(const Frame& frame, ArrowArrayStream* stream) {
  with_spelled_errors([&] { core::export_stream(Access::handle(frame), *stream); });
}

}  // namespace cleave
