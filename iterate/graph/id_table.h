#pragma once

#include "base/integer_table.h"
#include "base/key_table.h"
#include "cleave/vertex.h"
#include "frame/values.h"

namespace cleave::core {

/// Numbers vertex ids, which are all integers or all texts, in the order in which they first come.
class IdTable {
 public:
  /// Integers from 0 to below `dense` are found faster, until shrink().
  explicit IdTable(bool of_texts, std::size_t dense = 0) : of_texts_(of_texts), integers_(dense) {}

  Array<std::uint32_t> intern(const Values& ids);
  /// Throws if the id is of the other kind.
  std::uint32_t intern(const VertexId& id);

  std::size_t size() const { return of_texts_ ? texts_.size() : integers_.size(); }
  VertexId at(std::uint32_t number) const;
  /// Texts point into the table, until it grows.
  Values values(std::span<const std::uint32_t> numbers) const;

  void shrink() { integers_.shrink(); }
  std::uint64_t memory() const { return integers_.memory() + texts_.memory(); }

 private:
  bool of_texts_;
  IntegerTable integers_;
  KeyTable texts_;
};

/// The shard that owns each id. Checkpoints rely on it.
Array<std::uint32_t> owners_of(const Values& ids, std::size_t shards);

/// For messages.
std::string id_text(const VertexId& id);

}  // namespace cleave::core
