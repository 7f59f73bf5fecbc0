#pragma once

#include "iterate/frames.h"
#include "iterate/graph/shard.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/user/user_code.h"

namespace cleave::core {

/// The workers of a job, as its tasks find them. Item i of each task is shard i.
struct Shards : ItemStates<Shard> {
  Shard& make(Work& work, std::size_t shard, std::size_t dense_ids) const {
    return slot(work, shard)
        .emplace(make_code<ErasedProgram>(call, addresses.at(work.node())), homes.size(), text_ids, dense_ids,
                 work.budget());
  }
  /// The message batches that all shards have stored in `set` for this one.
  std::vector<Need> batches(SetId set, std::size_t shard) const {
    return Exchange{set, homes, Shard::sections}.needs(shard);
  }

  UserTaskCall call{};
  Addresses addresses{};
  std::vector<NodeId> homes{};
  bool text_ids = false;

  void serialize(auto& archive) { archive(call, addresses, homes, first_key, text_ids); }
};

}  // namespace cleave::core
