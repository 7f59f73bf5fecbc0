#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "mrtask/catalog.h"
#include "net/messenger.h"

namespace cleave::core {

/// The part of the first node that owns the members, the catalog and the list of jobs. Thread-safe; no call blocks.
class Coordinator {
 public:
  Coordinator(Messenger& messenger, Member self);

  void serve(NodeId caller, Method method, const Message& request, const Reply& reply);

 private:
  struct RunningJob {
    NodeId driver = 0;
    JobStatus status;
    std::vector<Catalog::Pin> pins;
  };

  Message answer(NodeId caller, Method method, const Message& request);
  JobStart begin_job(NodeId driver, const JobRequest& request);
  void commit(NodeId driver, Commit commit, const Reply& reply);
  void list_nodes(const Reply& reply);
  Catalog::Pin pin(FrameInfo info);

  Messenger& messenger_;
  /// Recursive, since a call to this node is answered on the spot.
  std::recursive_mutex mutex_;
  std::vector<Member> members_;
  Catalog catalog_;
  std::map<JobId, RunningJob> jobs_;
  JobId last_job_ = 0;
};

}  // namespace cleave::core
