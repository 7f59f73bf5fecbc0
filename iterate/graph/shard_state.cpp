// A shard's part of a checkpoint. A change here needs a new checkpoint_version, and a way to read the old one.

#include "frame/chunk.h"
#include "iterate/frames.h"
#include "iterate/graph/shard.h"

namespace cleave::core {
namespace {

template <class Range>
void save_array(Writer& out, const Range& values) {
  out(static_cast<std::uint64_t>(values.size()));
  if (!values.empty()) out.write(values.data(), values.size() * sizeof(*values.data()));
}

template <class Range>
void load_array(Reader& in, Range& values) {
  std::uint64_t count = 0;
  in(count);
  Reader::require(count <= in.bytes_left());
  values.resize(count);
  in.read(values.data(), count * sizeof(*values.data()));
}

void save_ids(Writer& out, const IdTable& table) { save_array(out, encode(table.values(first_numbers(table.size())))); }

void load_ids(Reader& in, IdTable& table) {
  Array<char> bytes;
  load_array(in, bytes);
  table.intern(decode(Buffer(std::move(bytes))));
  table.shrink();
}

void load_items(Reader& in, Items& items, std::size_t count) {
  std::string bytes;
  in(bytes);
  items.resize(count);
  items.load(bytes, first_numbers(count));
}

}  // namespace

void Shard::save(Writer& out) const {
  CLEAVE_ASSERT(routes_.size() == targets_.size() && recipients.empty());
  save_ids(out, vertices_);
  save_ids(out, targets_);
  save_array(out, states);
  save_array(out, runs);
  save_array(out, edge_targets);
  for (const Array<std::uint32_t>& slots : slot_vertices_) save_array(out, slots);
  out(program_->context(), parts_.values.save(first_numbers(states.size())));
  if (parts_.edges != nullptr) out(parts_.edges->save(first_numbers(edge_targets.size())));
}

void Shard::restore(Reader& in) {
  CLEAVE_ASSERT(vertices_.size() == 0 && targets_.size() == 0);
  load_ids(in, vertices_);
  load_ids(in, targets_);
  load_array(in, states);
  load_array(in, runs);
  load_array(in, edge_targets);
  for (Array<std::uint32_t>& slots : slot_vertices_) load_array(in, slots);
  std::string context;
  in(context);
  program_->set_context(context);
  load_items(in, parts_.values, states.size());
  if (parts_.edges != nullptr) load_items(in, *parts_.edges, edge_targets.size());
  route_new_targets(nullptr);
  fit_targets();
  account();
}

}  // namespace cleave::core
