#pragma once

// A vertex program is a default-constructible struct that CLEAVE_VERTEX_PROGRAM has named.
//
//   using Value = ...; using Message = ...;
//   void compute(Vertex<Program>&) const;                  for each vertex that is awake; workers run at the same time
//   void serialize(auto& archive);                         for its fields
//
// Optional:
//
//   static void combine(Message& into, const Message&);    spares memory and traffic
//   using Edge = ...; Edge read_edge(const Rows&, std::size_t row) const;
//   Value read_vertex(const Rows&, std::size_t row) const; for the rows of the frame of vertices
//   using Context = ...;                                   one for each worker
//   void before_step(Context&, Superstep&) const; void after_step(Context&, Superstep&) const;
//   void master(Master&);                                  after each superstep; all workers see what it changes
//   std::vector<Column> outputs() const; void write(const Value&, NewColumns&) const;
//   static constexpr int version; static constexpr bool repeatable;      as for a task
//
// The result is the same, bit for bit, on any threads and nodes. An exception ends the job, and reaches the caller
// once, as an Error with its message and its vertex.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cleave/vertex.h"

/// Use it once, at namespace scope, in the namespace of the struct.
#define CLEAVE_VERTEX_PROGRAM(Struct, name) \
  CLEAVE_CORE_NAME(Struct, ProgramOf, name) \
  static_assert(::cleave::core::Computes<Struct>, "a vertex program needs compute(cleave::Vertex<Program>&) const")

namespace cleave::core {

/// A vertex program with the typed data of one worker.
class ErasedProgram : public UserCode {
 public:
  struct Parts {
    Items& values;
    Items& added;
    /// Null where edges have no values.
    Items* edges;
    Items& inbox;
    Items& outbox;
    bool combines;
    bool reads_edges;
    bool reads_vertices;
  };

  virtual Parts parts() = 0;
  virtual std::string fields() const = 0;
  virtual void set_fields(std::string_view bytes) = 0;
  virtual std::string context() const = 0;
  virtual void set_context(std::string_view bytes) = 0;
  virtual void read_edge(const Rows& rows, std::size_t row, std::size_t place) = 0;
  virtual void read_vertex(const Rows& rows, std::size_t row, std::size_t place) = 0;
  virtual void combine(std::string_view messages, Places vertices, std::uint8_t* received) = 0;
  virtual void compute(ShardGraph& graph, Superstep& step) = 0;
  virtual void master(Master& master) = 0;
  virtual std::vector<Column> outputs() const = 0;
  virtual void write(std::uint32_t vertex, NewColumns& columns) const = 0;
};

template <class Program>
concept Computes = requires(const Program& program, Vertex<Program>& vertex) { program.compute(vertex); };

template <class Program>
class ProgramOf final : public ErasedProgram {
  using Data = ProgramData<Program>;
  static constexpr bool reads_edges = CLEAVE_CORE_HAS(Program, read_edge, std::declval<const Rows&>(), std::size_t{});
  static constexpr bool reads_vertices =
      CLEAVE_CORE_HAS(Program, read_vertex, std::declval<const Rows&>(), std::size_t{});

 public:
  explicit ProgramOf(std::string_view fields) : program_(from_bytes<Program>(fields)) {}

  Parts parts() override {
    return {data_.values, data_.added,   std::is_empty_v<typename Data::Edge> ? nullptr : &data_.edges,
            data_.inbox,  data_.outbox,  Data::combines,
            reads_edges,  reads_vertices};
  }
  std::string fields() const override { return to_bytes(program_); }
  void set_fields(std::string_view bytes) override { program_ = from_bytes<Program>(bytes); }
  std::string context() const override {
    return save_items<typename Data::Context>(1, [this](std::size_t) -> const auto& { return data_.context; });
  }
  void set_context(std::string_view bytes) override {
    load_items<typename Data::Context>(
        bytes, 1, [this](std::size_t, typename Data::Context&& context) { data_.context = std::move(context); });
  }

  void read_edge(const Rows& rows, std::size_t row, std::size_t place) override {
    if constexpr (reads_edges) data_.edges.all[place] = program_.read_edge(rows, row);
  }
  void read_vertex(const Rows& rows, std::size_t row, std::size_t place) override {
    if constexpr (reads_vertices) data_.values.all[place] = program_.read_vertex(rows, row);
  }

  void combine(std::string_view messages, Places vertices, std::uint8_t* received) override {
    if constexpr (Data::combines) {
      load_items<typename Data::Message>(messages, vertices.size(),
                                         [=, inbox = data_.inbox.all.data()](std::size_t i, const auto& message) {
                                           Data::merge(inbox[vertices[i]], received[vertices[i]], message);
                                         });
    }
  }

  void compute(ShardGraph& graph, Superstep& step) override {
    if constexpr (CLEAVE_CORE_HAS(Program, before_step, data_.context, step)) program_.before_step(data_.context, step);
    for (std::uint32_t number = 0; number < graph.states.size(); ++number) {
      if (graph.states[number] != ShardGraph::awake) continue;
      graph.computing = number;
      Vertex<Program> vertex(graph, data_, step, number);
      std::as_const(program_).compute(vertex);
    }
    graph.computing.reset();
    if constexpr (CLEAVE_CORE_HAS(Program, after_step, data_.context, step)) program_.after_step(data_.context, step);
  }

  void master(Master& master) override {
    if constexpr (CLEAVE_CORE_HAS(Program, master, master)) program_.master(master);
  }
  std::vector<Column> outputs() const override { return columns_for<typename Data::Value>(program_); }
  void write(std::uint32_t vertex, NewColumns& columns) const override {
    write_row(program_, data_.values.all[vertex], columns);
  }

 private:
  Program program_;
  Data data_;
};

}  // namespace cleave::core
