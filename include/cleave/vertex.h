#pragma once

// What a vertex program's compute() works with. docs/supersteps.md is the guide.

#include <array>
#include <cereal/types/variant.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "cleave/items.h"
#include "cleave/superstep.h"

namespace cleave {

/// A graph's ids are integers if all its id columns are, and texts otherwise.
using VertexId = std::variant<std::int64_t, std::string>;

namespace core {

/// One worker's share of a graph. Its own vertices are numbered, and so are the targets that it can reach.
class ShardGraph {
 public:
  enum State : std::uint8_t { awake, halted, absent, removed };
  struct EdgeRun {
    std::uint32_t begin = 0;
    std::uint32_t count = 0;
  };

  virtual VertexId vertex_id(std::uint32_t vertex) const = 0;
  virtual VertexId target_id(std::uint32_t target) const = 0;
  virtual std::uint32_t target_of(const VertexId& id) = 0;
  virtual void add_edge(std::uint32_t vertex, std::uint32_t target) = 0;

  Vector<State> states;
  Vector<EdgeRun> runs;
  Vector<std::uint32_t> edge_targets;
  /// With a combiner, each vertex and each target has a place for one message, and a flag.
  Vector<std::uint8_t> received;
  Vector<std::uint8_t> sent;
  /// Without one: where each vertex's messages start, and each new message's target.
  Vector<std::uint32_t> inbox_starts;
  Vector<std::uint32_t> recipients;
  /// The targets of add_vertex() and of remove_vertex().
  Vector<std::uint32_t> additions;
  Vector<std::uint32_t> removals;
  /// The current vertex, to be named in the message of an exception.
  std::optional<std::uint32_t> computing;

 protected:
  ~ShardGraph() = default;
};

template <class Program>
struct ProgramTypes {
  static auto edge() {
    if constexpr (requires { typename Program::Edge; }) {
      return typename Program::Edge{};
    } else {
      return Nothing{};
    }
  }
  static auto context() {
    if constexpr (requires { typename Program::Context; }) {
      return typename Program::Context{};
    } else {
      return Nothing{};
    }
  }
};

template <class Program>
struct ProgramData {
  using Value = typename Program::Value;
  using Message = typename Program::Message;
  using Edge = decltype(ProgramTypes<Program>::edge());
  using Context = decltype(ProgramTypes<Program>::context());
  static constexpr bool combines =
      CLEAVE_CORE_HAS(Program, combine, std::declval<Message&>(), std::declval<const Message&>());
  static_assert(!std::is_same_v<Message, bool>, "a message cannot be a bool; use a char");

  static void merge(Message& held, std::uint8_t& is_held, const Message& message) {
    if constexpr (std::is_floating_point_v<Message>) {
      // Whether a message is the first cannot be predicted, so this has no branch.
      std::array<Message, 2> choices{message, held};
      Program::combine(choices[1], message);
      held = choices[is_held];
    } else if (is_held != 0) {
      Program::combine(held, message);
    } else {
      held = message;
    }
    is_held = 1;
  }

  ItemsOf<Value> values;
  ItemsOf<Value> added;
  ItemsOf<Edge> edges;
  ItemsOf<Message> inbox;
  ItemsOf<Message> outbox;
  Context context{};
};

}  // namespace core

/// One vertex in one superstep. It and its references belong to that call of compute(). An edge is named by its
/// place, below edges(). An id of the wrong kind for the graph throws Error.
template <class Program>
class Vertex {
  using Data = core::ProgramData<Program>;

 public:
  using Value = typename Data::Value;
  using Message = typename Data::Message;
  using Edge = typename Data::Edge;

  Vertex(core::ShardGraph& graph, Data& data, Superstep& step, std::uint32_t number)
      : graph_(graph), data_(data), step_(step), number_(number) {}

  VertexId id() const { return graph_.vertex_id(number_); }
  Value& value() { return data_.values.all[number_]; }
  Superstep& step() { return step_; }
  /// Shared by the vertices of one worker.
  typename Data::Context& context() { return data_.context; }

  /// Those of the last superstep. With a combiner there is at most one.
  std::span<const Message> messages() const {
    if constexpr (Data::combines) return {data_.inbox.all.data() + number_, graph_.received[number_]};
    return {data_.inbox.all.data() + graph_.inbox_starts[number_],
            data_.inbox.all.data() + graph_.inbox_starts[number_ + 1]};
  }

  /// It is not computed again until a message wakes it.
  void vote_to_halt() { graph_.states[number_] = core::ShardGraph::halted; }

  std::size_t edges() const { return run().count; }
  VertexId target(std::size_t edge) const { return graph_.target_id(graph_.edge_targets[run().begin + edge]); }
  Edge& edge(std::size_t edge)
    requires(!std::is_empty_v<Edge>)
  {
    return data_.edges.all[run().begin + edge];
  }

  void send_along(std::size_t edge, const Message& message) {
    post({&graph_.edge_targets[run().begin + edge], 1}, message);
  }
  void send_along_all(const Message& message) {
    post({graph_.edge_targets.data() + run().begin, run().count}, message);
  }
  /// A message to an unknown id creates that vertex. A message to a vertex that was removed is dropped.
  void send(const VertexId& to, const Message& message) { post(std::array{graph_.target_of(to)}, message); }

  /// These two take effect at once. The last edge takes the place of one that is removed.
  void add_edge(const VertexId& to, Edge value = {}) {
    graph_.add_edge(number_, graph_.target_of(to));
    if constexpr (!std::is_empty_v<Edge>) edge(edges() - 1) = std::move(value);
  }
  void remove_edge(std::size_t place) {
    const std::size_t last = --run().count;
    graph_.edge_targets[run().begin + place] = graph_.edge_targets[run().begin + last];
    if constexpr (!std::is_empty_v<Edge>) std::swap(edge(place), edge(last));
  }

  /// These two take effect before the next superstep, removals first. Adding a vertex that exists does nothing.
  /// A vertex goes with its own edges; those that lead to it stay.
  void add_vertex(const VertexId& id, Value value = {}) {
    graph_.additions.push_back(graph_.target_of(id));
    data_.added.all.push_back(std::move(value));
  }
  void remove_vertex(const VertexId& id) { graph_.removals.push_back(graph_.target_of(id)); }

 private:
  core::ShardGraph::EdgeRun& run() const { return graph_.runs[number_]; }

  void post(core::Places targets, const Message message) {
    if constexpr (Data::combines) {
      Message* const outbox = data_.outbox.all.data();
      std::uint8_t* const sent = graph_.sent.data();
      for (const std::uint32_t target : targets) Data::merge(outbox[target], sent[target], message);
    } else {
      graph_.recipients.insert(graph_.recipients.end(), targets.begin(), targets.end());
      data_.outbox.all.insert(data_.outbox.all.end(), targets.size(), message);
    }
  }

  core::ShardGraph& graph_;
  Data& data_;
  Superstep& step_;
  std::uint32_t number_;
};

}  // namespace cleave
