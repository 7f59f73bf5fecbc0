// The public C++ calls for snapshots.

#include <nlohmann/json.hpp>

#include "api/access.h"
#include "api/commands.h"
#include "api/spelled_errors.h"
#include "base/text.h"
#include "cleave/cleave.h"
#include "ops/frames/snapshot.h"

namespace cleave {

void snapshot(const std::map<std::string, Frame>& frames, const std::string& folder,
              const std::vector<Option>& options) {
  core::with_spelled_errors([&] {
    if (frames.empty()) core::fail_usage("snapshot takes at least one frame");
    const std::vector operands{folder};
    core::SnapshotRequest request;
    core::fill("snapshot", request, options, &operands);
    std::map<std::string, core::FrameHandle> handles;
    for (const auto& [name, frame] : frames) handles.emplace(name, core::Access::handle(frame));
    core::Observer nobody;
    request.write({[&] { return handles.begin()->second.node(); }, nobody}, handles);
  });
}

std::map<std::string, Frame> restore(const Cluster& cluster, const std::string& folder,
                                     const std::vector<Option>& options) {
  return core::with_spelled_errors([&] {
    const std::vector operands{folder};
    core::RestoreRequest request;
    core::fill("restore", request, options, &operands);
    core::Observer nobody;
    std::map<std::string, Frame> frames;
    for (const core::FrameHandle& handle : request.restore({[&] { return core::Access::node(cluster); }, nobody}))
      frames.emplace(handle.entry().name, core::Access::frame(handle));
    return frames;
  });
}

}  // namespace cleave
