#include "iterate/graph/shard.h"

#include <numeric>

#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/user/chunk_rows.h"
#include "mrtask/user/user_code.h"
#include "split/assignment.h"

namespace cleave::core {
namespace {

void check_size(std::size_t count, const char* what) {
  if (count >= UINT32_MAX)
    fail("one shard has more than ", with_commas(UINT32_MAX - 1), " ", what, "; raise ", option("shards"));
}

/// Returns the indices of the flags that are set, and clears them.
Array<std::uint32_t> take_flags(Vector<std::uint8_t>& flags) {
  constexpr std::size_t stride = 64;
  Array<std::uint32_t> places(flags.size() + 1);
  std::uint32_t* __restrict out = places.data();
  std::size_t count = 0;
  for (std::size_t first = 0; first < flags.size(); first += stride) {
    const auto some = std::span(flags).subspan(first, std::min(stride, flags.size() - first));
    if (std::memchr(some.data(), 1, some.size()) == nullptr) continue;
    for (std::size_t i = 0; i < some.size(); ++i) {
      out[count] = static_cast<std::uint32_t>(first + i);
      count += some[i];
    }
    std::ranges::fill(some, 0);
  }
  places.resize(count);
  return places;
}

}  // namespace

Shard::Shard(std::unique_ptr<ErasedProgram> program, std::size_t shards, bool text_ids, std::size_t dense_ids,
             const std::shared_ptr<Budget>& budget)
    : program_(std::move(program)),
      parts_(program_->parts()),
      vertices_(text_ids, dense_ids),
      targets_(text_ids, dense_ids),
      ids_sent_(shards),
      slot_vertices_(shards),
      held_(budget, 0) {}

void Shard::load_vertices(const Values& ids, const Rows& rows) {
  const Array<std::uint32_t> numbers = vertices_.intern(ids);
  fit_vertices(awake);
  for (std::size_t row = 0; row < numbers.size() && parts_.reads_vertices; ++row) {
    with_error_context([&] { return "vertex " + id_text(vertex_id(numbers[row])); },
                       [&] { program_->read_vertex(rows, row, numbers[row]); });
  }
}

void Shard::expect_edges(std::size_t count) {
  sources_.reserve(count);
  edge_targets.reserve(count);
}

void Shard::load_edges(const Values& sources, const Values& targets, const Rows& rows, Places row_of) {
  CLEAVE_ASSERT(sources.size() == targets.size() && sources.size() == row_of.size());
  const std::size_t first = sources_.size();
  check_size(first + sources.size(), "edges");
  sources_.append(vertices_.intern(sources));
  const Array<std::uint32_t> numbers = targets_.intern(targets);
  edge_targets.insert(edge_targets.end(), numbers.begin(), numbers.end());
  if (parts_.edges != nullptr) parts_.edges->resize(sources_.size());
  for (std::size_t i = 0; i < numbers.size() && parts_.reads_edges; ++i) {
    with_error_context(
        [&] {
          return cat("the edge from ", id_text(vertex_id(sources_[first + i])), " to ", id_text(target_id(numbers[i])));
        },
        [&] { program_->read_edge(rows, row_of[i], first + i); });
  }
  account();
}

void Shard::finish_loading() {
  fit_vertices(awake);
  Array<std::uint32_t> places = std::move(sources_);
  CLEAVE_ASSERT(places.size() == edge_targets.size());
  for (const std::uint32_t vertex : places) ++runs[vertex].count;
  for (std::size_t vertex = 1; vertex < runs.size(); ++vertex)
    runs[vertex].begin = runs[vertex - 1].begin + runs[vertex - 1].count;
  Array<std::uint32_t> next(runs.size());
  std::ranges::transform(runs, next.begin(), &EdgeRun::begin);
  for (std::uint32_t& place : places) place = next[place]++;
  Vector<std::uint32_t> sorted(places.size());
  for (std::size_t edge = 0; edge < places.size(); ++edge) sorted[places[edge]] = edge_targets[edge];
  edge_targets = std::move(sorted);
  if (parts_.edges != nullptr) parts_.edges->load(parts_.edges->save(first_numbers(places.size())), places);
  targets_.shrink();
  fit_targets();
}

void Shard::fit_vertices(State state) {
  CLEAVE_ASSERT(states.size() <= vertices_.size());
  states.resize(vertices_.size(), state);
  runs.resize(states.size());
  parts_.values.resize(states.size());
}

void Shard::fit_targets() {
  if (!parts_.combines) return;
  sent.resize(targets_.size());
  parts_.outbox.resize(targets_.size());
}

std::uint32_t Shard::target_of(const VertexId& id) {
  const std::uint32_t target = targets_.intern(id);
  fit_targets();
  return target;
}

void Shard::add_edge(std::uint32_t vertex, std::uint32_t target) {
  EdgeRun& run = runs[vertex];
  check_size(edge_targets.size() + run.count + 1, "edges");
  if (run.begin + run.count != edge_targets.size()) {
    Array<std::uint32_t> from(run.count);
    Array<std::uint32_t> to(run.count);
    std::iota(from.begin(), from.end(), std::exchange(run.begin, static_cast<std::uint32_t>(edge_targets.size())));
    std::iota(to.begin(), to.end(), run.begin);
    move_edges(from, to, edge_targets.size() + run.count);
  }
  ++run.count;
  edge_targets.push_back(target);
  if (parts_.edges != nullptr) parts_.edges->resize(edge_targets.size());
}

/// Moves edge from[i] to to[i], and resizes the arrays of edges to `size`.
void Shard::move_edges(Places from, Places to, std::size_t size) {
  Array<std::uint32_t> moved(from.size());
  std::ranges::transform(from, moved.begin(), [this](std::uint32_t edge) { return edge_targets[edge]; });
  edge_targets.resize(size);
  for (std::size_t i = 0; i < to.size(); ++i) edge_targets[to[i]] = moved[i];
  if (parts_.edges == nullptr) return;
  const std::string values = parts_.edges->save(from);
  parts_.edges->resize(size);
  parts_.edges->load(values, to);
}

void Shard::close_gaps() {
  Array<std::uint32_t> from;
  for (EdgeRun& run : runs) {
    const std::uint32_t begin = std::exchange(run.begin, static_cast<std::uint32_t>(from.size()));
    for (std::uint32_t edge = 0; edge < run.count; ++edge) from.push_back(begin + edge);
  }
  move_edges(from, first_numbers(from.size()), from.size());
}

void Shard::receive(const Block& batches, bool loading) {
  CLEAVE_ASSERT(recipients.empty() && additions.empty() && removals.empty());
  for (std::size_t sender = 0; sender < slot_vertices_.size(); ++sender) {
    if (const Buffer& ids = batches[sender * sections + new_ids]; !ids.empty())
      slot_vertices_[sender].append(vertices_.intern(decode(ids)));
  }
  fit_vertices(loading ? awake : absent);
  if (loading) vertices_.shrink();
  mutate(batches);
  take_messages(batches);
  account();
}

Array<std::uint32_t> Shard::vertices_at(const Block& batches, std::size_t sender, Section section) const {
  const auto slots = batches[sender * sections + section].as<std::uint32_t>();
  Array<std::uint32_t> found(slots.size());
  std::ranges::transform(slots, found.begin(),
                         [links = slot_vertices_[sender].data()](std::uint32_t slot) { return links[slot]; });
  return found;
}

void Shard::mutate(const Block& batches) {
  for (std::size_t sender = 0; sender < slot_vertices_.size(); ++sender) {
    for (const std::uint32_t vertex : vertices_at(batches, sender, removed_slots)) {
      states[vertex] = removed;
      runs[vertex] = {};
    }
  }
  for (std::size_t sender = 0; sender < slot_vertices_.size(); ++sender) {
    Array<std::uint32_t> places = vertices_at(batches, sender, added_slots);
    if (places.empty()) continue;
    // Adding a vertex that exists does nothing, so its value goes to a spare place past the end.
    for (std::uint32_t& vertex : places) {
      if (states[vertex] >= absent) {
        states[vertex] = awake;
      } else {
        vertex = states.size();
      }
    }
    parts_.values.resize(states.size() + 1);
    parts_.values.load(batches[sender * sections + added_values].view(), places);
    parts_.values.resize(states.size());
  }
}

void Shard::take_messages(const Block& batches) {
  const auto bytes_from = [&](std::size_t sender) { return batches[sender * sections + messages].view(); };
  const auto wake = [this](std::size_t vertex, bool has_messages) {
    states[vertex] = has_messages && states[vertex] != removed ? awake : states[vertex];
  };
  if (parts_.combines) {
    received.assign(states.size(), 0);
    parts_.inbox.resize(states.size());
    for (std::size_t sender = 0; sender < slot_vertices_.size(); ++sender)
      program_->combine(bytes_from(sender), vertices_at(batches, sender, message_slots), received.data());
    for (std::size_t vertex = 0; vertex < states.size(); ++vertex) wake(vertex, received[vertex] != 0);
    return;
  }
  std::vector<Array<std::uint32_t>> places;
  std::size_t count = 0;
  inbox_starts.assign(states.size() + 2, 0);
  for (std::size_t sender = 0; sender < slot_vertices_.size(); ++sender) {
    for (const std::uint32_t vertex : places.emplace_back(vertices_at(batches, sender, message_slots)))
      ++inbox_starts[vertex + 2];
    count += places.back().size();
    check_size(count, "messages");
  }
  for (std::size_t vertex = 0; vertex < states.size(); ++vertex) wake(vertex, inbox_starts[vertex + 2] > 0);
  std::partial_sum(inbox_starts.begin(), inbox_starts.end(), inbox_starts.begin());
  parts_.inbox.resize(count);
  for (std::size_t sender = 0; sender < slot_vertices_.size(); ++sender) {
    for (std::uint32_t& place : places[sender]) place = inbox_starts[place + 1]++;
    parts_.inbox.load(bytes_from(sender), places[sender]);
  }
}

void Shard::compute(Superstep& step) {
  CLEAVE_ASSERT(runs.size() == states.size() && (!parts_.combines || sent.size() == targets_.size()));
  with_error_context(
      [&] {
        return cat(computing ? cat("vertex ", id_text(vertex_id(*computing)), ", ") : "", "superstep ", step.number());
      },
      [&] { program_->compute(*this, step); });
  check_size(recipients.size(), "messages");
  account();
  if (edge_targets.size() > 2 * counts().edges + 1024) close_gaps();
}

void Shard::route_new_targets(Block* batches) {
  CLEAVE_ASSERT(routes_.size() <= targets_.size());
  Array<std::uint32_t> fresh(targets_.size() - routes_.size());
  std::iota(fresh.begin(), fresh.end(), routes_.size());
  const Values ids = targets_.values(fresh);
  const Array<std::uint32_t> owners = owners_of(ids, ids_sent_.size());
  Route* route = routes_.extend(owners.size());
  for (const std::uint32_t owner : owners) *route++ = {owner, ids_sent_[owner]++};
  if (batches == nullptr) return;
  const Grouping grouping(owners, ids_sent_.size());
  for (std::size_t i = 0; i < grouping.present.size(); ++i) {
    const Values own = ids.gather(grouping.rows[i]);
    (*batches)[grouping.present[i] * sections + new_ids] =
        own.storage == Storage::bytes ? encode_plainly(own.texts) : encode(own);
  }
}

/// Writes the targets' slots into `section` of their owners' batches, and their items into the section after it. With
/// `by_target`, `items` is indexed by target, and otherwise it runs parallel to `targets`.
void Shard::fill(Block& batches, Section section, Places targets, const Items* items, bool by_target) const {
  if (targets.empty()) return;
  std::vector<std::size_t> next(ids_sent_.size() + 1);
  // With one item for each target, no batch can have more than its slots.
  if (by_target) std::ranges::copy(ids_sent_, next.begin() + 1);
  for (const std::uint32_t target : by_target ? Places() : targets) ++next[routes_[target].shard + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  const std::vector<std::size_t> starts = next;
  Array<std::uint32_t> slots(starts.back());
  Array<std::uint32_t> places(starts.back());
  for (std::uint32_t i = 0; i < targets.size(); ++i) {
    const Route route = routes_[targets[i]];
    const std::size_t at = next[route.shard]++;
    slots[at] = route.slot;
    places[at] = by_target ? targets[i] : i;
  }
  for (std::size_t shard = 0; shard < ids_sent_.size(); ++shard) {
    const std::size_t count = next[shard] - starts[shard];
    CLEAVE_ASSERT(next[shard] <= starts[shard + 1]);
    if (count == 0) continue;
    batches[shard * sections + section] = Buffer::copy_of(Places(&slots[starts[shard]], count));
    if (items != nullptr)
      batches[shard * sections + section + 1] = Buffer::copy_of(items->save({&places[starts[shard]], count}));
  }
}

Block Shard::send() {
  Block batches(ids_sent_.size() * sections);
  route_new_targets(&batches);
  const Array<std::uint32_t> flagged = take_flags(sent);
  fill(batches, message_slots, parts_.combines ? Places(flagged) : recipients, &parts_.outbox, parts_.combines);
  fill(batches, removed_slots, removals, nullptr, false);
  fill(batches, added_slots, additions, &parts_.added, false);
  sent_count_ = flagged.size() + recipients.size() + removals.size() + additions.size();
  for (Vector<std::uint32_t>* list : {&recipients, &removals, &additions}) list->clear();
  parts_.added.resize(0);
  if (!parts_.combines) parts_.outbox.resize(0);
  return batches;
}

ShardCounts Shard::counts() const {
  ShardCounts all{.sent = sent_count_};
  for (std::size_t vertex = 0; vertex < states.size(); ++vertex) {
    all.vertices += states[vertex] < absent ? 1 : 0;
    all.awake += states[vertex] == awake ? 1 : 0;
    all.edges += runs[vertex].count;
  }
  return all;
}

Block Shard::result(const Schema& outputs) const {
  Array<std::uint32_t> present;
  ColumnBuilders builders(outputs);
  for (std::uint32_t vertex = 0; vertex < states.size(); ++vertex) {
    if (states[vertex] >= absent) continue;
    present.push_back(vertex);
    with_error_context([&] { return "vertex " + id_text(vertex_id(vertex)); },
                       [&] { program_->write(vertex, builders); });
  }
  Block columns = builders.finish(present.size());
  columns.insert(columns.begin(), encode(vertices_.values(present)));
  return columns;
}

void Shard::account() {
  const std::size_t words =
      edge_targets.size() + sources_.size() + recipients.size() + 3 * (states.size() + targets_.size());
  held_.grow_to(4 * words + vertices_.memory() + targets_.memory() + parts_.values.memory() + parts_.inbox.memory() +
                parts_.outbox.memory() + (parts_.edges != nullptr ? parts_.edges->memory() : 0));
}

}  // namespace cleave::core
