#pragma once

#include "base/budget.h"
#include "base/buffer.h"
#include "cleave/vertex_program.h"
#include "iterate/graph/id_table.h"

namespace cleave::core {

struct ShardCounts {
  std::uint64_t vertices = 0;
  std::uint64_t edges = 0;
  std::uint64_t awake = 0;
  /// Messages, and requests to add or remove vertices.
  std::uint64_t sent = 0;
};

/// One worker of a vertex program: the vertices that hash to it, and their edges. Belongs to one thread at a time.
///
/// Messages address a vertex by a 32-bit slot, not by its id. A shard sends each target id to the owning shard once,
/// and the slot is that id's index in the list sent.
class Shard final : public ShardGraph {
 public:
  /// The sections of a message batch from one shard to another.
  enum Section : std::uint8_t { new_ids, message_slots, messages, removed_slots, added_slots, added_values, sections };

  Shard(std::unique_ptr<ErasedProgram> program, std::size_t shards, bool text_ids, std::size_t dense_ids,
        const std::shared_ptr<Budget>& budget);

  ErasedProgram& program() { return *program_; }

  /// Loading, in this order. Where the program reads them, id i comes from row `row_of[i]` of `rows`.
  void load_vertices(const Values& ids, const Rows& rows);
  void expect_edges(std::size_t count);
  void load_edges(const Values& sources, const Values& targets, const Rows& rows, Places row_of);
  void finish_loading();

  /// Takes a message batch from each shard. When `loading`, the new ids in them become vertices.
  void receive(const Block& batches, bool loading);
  void compute(Superstep& step);
  /// A message batch for each shard.
  Block send();

  ShardCounts counts() const;
  /// The ids and the outputs of the vertices that exist.
  Block result(const Schema& outputs) const;

  /// For checkpoints, between send() and receive(). `restore` needs a new shard.
  void save(Writer& out) const;
  void restore(Reader& in);

  VertexId vertex_id(std::uint32_t vertex) const override { return vertices_.at(vertex); }
  VertexId target_id(std::uint32_t target) const override { return targets_.at(target); }
  std::uint32_t target_of(const VertexId& id) override;
  void add_edge(std::uint32_t vertex, std::uint32_t target) override;

 private:
  struct Route {
    std::uint32_t shard;
    std::uint32_t slot;
  };

  void fit_vertices(State state);
  void fit_targets();
  void move_edges(Places from, Places to, std::size_t size);
  void close_gaps();
  void mutate(const Block& batches);
  void take_messages(const Block& batches);
  Array<std::uint32_t> vertices_at(const Block& batches, std::size_t sender, Section section) const;
  void route_new_targets(Block* batches);
  void fill(Block& batches, Section section, Places targets, const Items* items, bool by_target) const;
  void account();

  std::unique_ptr<ErasedProgram> program_;
  ErasedProgram::Parts parts_;
  IdTable vertices_;
  IdTable targets_;
  /// For each target whose id has been sent: its owner and its slot there.
  Array<Route> routes_;
  /// For each shard, how many ids this one has sent it.
  std::vector<std::uint32_t> ids_sent_;
  /// For each sending shard, the local vertex of each of its slots.
  std::vector<Array<std::uint32_t>> slot_vertices_;
  /// While loading: each edge's source vertex.
  Array<std::uint32_t> sources_;
  std::uint64_t sent_count_ = 0;
  Reservation held_;
};

}  // namespace cleave::core
