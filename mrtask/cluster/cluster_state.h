#pragma once

#include "mrtask/cluster/membership.h"
#include "mrtask/store/catalog.h"

namespace cleave::core {

/// What a coordinator leaves to its successor. It pins its frames, so their chunks stay until a later state is stored.
struct ClusterState {
  /// Throws, naming `file`, unless the text is a sound state. Its frames own no chunks.
  static ClusterState parse(std::string_view text, const std::string& file);
  std::string text() const;

  std::uint64_t cluster = 0;
  std::uint64_t epoch = 0;
  /// No job has had a larger number.
  JobId job_limit = 0;
  /// The coordinator comes first.
  std::vector<Member> members{};
  Catalog::Image catalog{};
  /// The nodes that were lost, but may come back.
  std::vector<Member> absent{};
};

/// Where a cluster's state outlives its coordinator. It needs no consensus: a successor first claims a later term and
/// then loads, and a coordinator first saves and then looks for a later claim. So whatever a coordinator has confirmed,
/// its successor has seen. The calls block and throw, and are made by one thread at a time.
class StateStore {
 public:
  virtual ~StateStore() = default;

  /// The newest state, if there is any.
  virtual std::optional<ClusterState> load() = 0;
  /// Returns a term that is later than all before.
  virtual Term claim(NodeId coordinator) = 0;
  /// Returns once the state would outlast a power cut. Throws if a later term has been claimed.
  virtual void save(const ClusterState& state) = 0;
  virtual void throw_if_replaced() = 0;
  /// As messages call it.
  virtual std::string name() const = 0;
};

}  // namespace cleave::core
