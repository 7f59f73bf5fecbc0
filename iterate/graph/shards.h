#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "iterate/graph/shard.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/user/user_code.h"

namespace cleave::core {

/// The workers of a job, as its tasks find them. Item i of each task is shard i.
struct Shards {
  /// The shard's place among this node's state.
  std::shared_ptr<std::optional<Shard>> slot(Work& work, std::size_t shard) const {
    return work.state<std::optional<Shard>>(first_state + shard);
  }
  Shard& at(Work& work, std::size_t shard) const { return slot(work, shard)->value(); }
  Shard& make(Work& work, std::size_t shard, std::size_t dense_ids) const {
    return slot(work, shard)
        ->emplace(make_code<ErasedProgram>(call, addresses.at(work.node())), homes.size(), text_ids, dense_ids,
                  work.budget());
  }
  /// The parcels that all shards have left in a set for one.
  std::vector<Need> parcels(SetId set, std::size_t shard) const {
    return Exchange{set, homes, Shard::sections}.needs(shard);
  }

  UserTaskCall call{};
  Addresses addresses{};
  std::vector<NodeId> homes{};
  SetId first_state = 0;
  bool text_ids = false;

  void serialize(auto& archive) { archive(call, addresses, homes, first_state, text_ids); }
};

}  // namespace cleave::core
