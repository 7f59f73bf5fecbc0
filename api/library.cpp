// The public C++ calls. Each hands its options to the code of the verb.

#include "api/access.h"
#include "api/connect.h"
#include "api/divide.h"
#include "api/load.h"
#include "api/split.h"
#include "api/verbs.h"
#include "base/text.h"
#include "cleave/cleave.h"

namespace cleave {
namespace {

using core::Access;

core::Arguments arguments_of(const std::vector<Option>& options, std::vector<std::string> operands,
                             const core::Verb& verb) {
  core::Arguments arguments{std::move(operands)};
  for (const auto& [name, value] : options) arguments.options[name].push_back(value);
  verb.check(arguments);
  return arguments;
}

core::Observer& nobody() {
  static core::Observer silent;
  return silent;
}

core::Context context_of(const std::shared_ptr<core::Node>& node) {
  return {[node] { return node; }, nobody()};
}

}  // namespace

std::uint64_t Frame::rows() const { return handle_->entry().rows; }

std::vector<Column> Frame::columns() const {
  std::vector<Column> columns;
  for (const core::Field& field : handle_->entry().schema) columns.push_back({field.name, field.type.kind});
  return columns;
}

const std::string& Frame::name() const { return handle_->entry().name; }

Cluster::Cluster(const std::vector<Option>& options)
    : node_(core::start_node(arguments_of(options, {}, {"a cluster", "", "", {"Running", "On a cluster"}, nullptr}),
                             nobody())) {}

Frame Cluster::frame(const std::string& name) const { return Access::frame(core::FrameHandle::open(node_, name)); }

Frame load(const Cluster& cluster, const std::vector<std::string>& paths, const std::vector<Option>& options) {
  const core::Arguments arguments =
      arguments_of(options, paths, {"load", "INPUT...", "", {"Reading", "upload"}, nullptr});
  return Access::frame(core::load_frame(context_of(Access::node(cluster)), "", paths, arguments));
}

std::vector<Frame> split(const Frame& frame, const std::vector<Option>& options) {
  const core::Arguments arguments = arguments_of(options, {frame.name()}, core::find_verb("split"));
  const core::Context context = context_of(Access::handle(frame).node());
  const auto subject = core::Subject::of(Access::handle(frame), arguments);
  std::vector<Frame> parts;
  for (core::FrameHandle& part :
       core::divide(context, subject, arguments, core::split_division(context, arguments)).frames) {
    parts.push_back(Access::frame(std::move(part)));
  }
  return parts;
}

void save(const Frame& frame, const std::string& path, const std::vector<Option>& options) {
  const core::Arguments arguments = arguments_of(options, {frame.name(), path}, core::find_verb("save"));
  core::write_file(context_of(Access::handle(frame).node()), core::Subject::of(Access::handle(frame), arguments), path,
                   arguments);
}

}  // namespace cleave
