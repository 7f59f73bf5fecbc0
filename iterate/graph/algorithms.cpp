#include "iterate/graph/algorithms.h"

#include <cmath>

#include "io/text/cell.h"
#include "mrtask/store/statistics.h"

namespace cleave::core {
namespace {

/// What BFS and SSSP share. A message is a distance from the source, and a vertex keeps the shortest that it gets.
template <class Distance>
struct Paths {
  using Value = std::optional<Distance>;
  using Message = Distance;
  static constexpr bool repeatable = true;
  static constexpr Aggregator<std::uint64_t> sources{"sources"};

  VertexId source;

  /// Returns whether the vertex's distance has fallen, so that its neighbours must be told.
  bool relax(auto& vertex) const {
    vertex.vote_to_halt();
    if (vertex.step().number() == 0) {
      if (vertex.id() != source) return false;
      vertex.step().aggregate(sources, 1);
      vertex.value() = 0;
      return true;
    }
    if (vertex.value() && *vertex.value() <= vertex.messages().front()) return false;
    vertex.value() = vertex.messages().front();
    return true;
  }
  static void combine(Distance& into, Distance other) { into = std::min(into, other); }
  void master(Master& master) const {
    if (master.number() == 0 && master.aggregated(sources) == 0)
      fail("the ", option("source"), " ", id_text(source), " is no vertex of the graph");
  }
};

struct Bfs : Paths<std::int64_t> {
  void compute(Vertex<Bfs>& vertex) const {
    if (relax(vertex)) vertex.send_along_all(*vertex.value() + 1);
  }
  void serialize(auto& archive) { archive(source); }
};
CLEAVE_VERTEX_PROGRAM(Bfs, "cleave.bfs");

struct Sssp : Paths<double> {
  using Edge = double;

  std::optional<std::string> weights;

  double read_edge(const Rows& rows, std::size_t row) const {
    const double weight = weights ? rows.floats(*weights)[row] : 1;
    if (weight < 0) fail("its weight is negative, and shortest paths need weights from 0 up");
    return std::isnan(weight) ? 1 : weight;
  }
  void compute(Vertex<Sssp>& vertex) const {
    if (!relax(vertex)) return;
    for (std::size_t edge = 0; edge < vertex.edges(); ++edge)
      vertex.send_along(edge, *vertex.value() + vertex.edge(edge));
  }
  void serialize(auto& archive) { archive(source, weights); }
};
CLEAVE_VERTEX_PROGRAM(Sssp, "cleave.sssp");

struct PageRank {
  using Value = double;
  using Message = double;
  static constexpr bool repeatable = true;
  static constexpr Aggregator<double> dangling{"dangling"};
  struct Context {
    double share_of_all = 0;
  };

  double damping = 0;
  std::uint64_t iterations = 0;

  void before_step(Context& context, Superstep& step) const {
    context.share_of_all = (step.number() == 0 ? 1 : 1 - damping + damping * step.aggregated(dangling)) /
                           static_cast<double>(step.vertices());
  }
  void compute(Vertex<PageRank>& vertex) const {
    const double received = vertex.messages().empty() ? 0 : damping * vertex.messages().front();
    const double rank = vertex.context().share_of_all + received;
    vertex.value() = rank;
    if (vertex.step().number() == iterations) return vertex.vote_to_halt();
    if (vertex.edges() == 0) return vertex.step().aggregate(dangling, rank);
    vertex.send_along_all(rank / static_cast<double>(vertex.edges()));
  }
  static void combine(double& into, double other) { into += other; }
  void serialize(auto& archive) { archive(damping, iterations); }
};
CLEAVE_VERTEX_PROGRAM(PageRank, "cleave.pagerank");

template <class Id>
struct Components {
  using Value = Id;
  using Message = Id;
  static constexpr bool repeatable = true;

  static void compute(Vertex<Components>& vertex) {
    vertex.vote_to_halt();
    const bool starts = vertex.step().number() == 0;
    if (!starts && vertex.value() <= vertex.messages().front()) return;
    vertex.value() = starts ? std::get<Id>(vertex.id()) : vertex.messages().front();
    vertex.send_along_all(vertex.value());
  }
  static void combine(Id& into, const Id& other) { into = std::min(into, other); }
};
CLEAVE_VERTEX_PROGRAM(Components<std::int64_t>, "cleave.components");
CLEAVE_VERTEX_PROGRAM(Components<std::string>, "cleave.components_of_texts");

template <class Id>
struct Labels {
  using Value = Id;
  using Message = Id;
  /// Room to sort in.
  using Context = std::vector<Id>;
  static constexpr bool repeatable = true;

  std::uint64_t iterations = 0;

  void compute(Vertex<Labels>& vertex) const {
    if (vertex.step().number() == 0) vertex.value() = std::get<Id>(vertex.id());
    Context& labels = vertex.context();
    labels.assign(vertex.messages().begin(), vertex.messages().end());
    std::ranges::sort(labels);
    for (std::size_t begin = 0, end = 0, most = 0; begin < labels.size(); begin = end) {
      while (end < labels.size() && labels[end] == labels[begin]) ++end;
      if (end - begin > most) vertex.value() = labels[begin];
      most = std::max(most, end - begin);
    }
    if (vertex.step().number() == iterations) return vertex.vote_to_halt();
    vertex.send_along_all(vertex.value());
  }
  void serialize(auto& archive) { archive(iterations); }
};
CLEAVE_VERTEX_PROGRAM(Labels<std::int64_t>, "cleave.labels");
CLEAVE_VERTEX_PROGRAM(Labels<std::string>, "cleave.labels_of_texts");

UserTaskCall program_for(const GraphSpec& spec, const GraphFrames& graph) {
  const bool texts = has_text_ids(graph);
  const Cell cell = Cell::of(spec.source, {});
  const VertexId source = !texts && cell.evidence.has(Evidence::integer) ? VertexId(cell.integer) : spec.source;
  const Schema& columns = graph.edges.schema;
  switch (spec.algorithm) {
    case GraphAlgorithm::bfs: return call_of(Bfs{{source}});
    case GraphAlgorithm::sssp:
      if (columns.size() > 2 && !columns[2].type.is_number()) {
        fail("the third column, ", quote(columns[2].name), ", is the weight, but is of type ",
             name_of(columns[2].type.kind), "; choose the columns with ", option("columns"));
      }
      return call_of(Sssp{{source}, columns.size() > 2 ? std::optional(columns[2].name) : std::nullopt});
    case GraphAlgorithm::pagerank: return call_of(PageRank{spec.damping, spec.iterations});
    case GraphAlgorithm::components:
      return texts ? call_of(Components<std::string>{}) : call_of(Components<std::int64_t>{});
    default:
      return texts ? call_of(Labels<std::string>{spec.iterations}) : call_of(Labels<std::int64_t>{spec.iterations});
  }
}

}  // namespace

SuperstepsResult run_graph_algorithm(Job& job, GraphFrames graph, GraphSpec spec) {
  // A column without any value has no type of its own.
  if (const Schema& columns = graph.edges.schema;
      columns.size() > 2 && !columns[2].type.is_number() && summarise(job, graph.edges)[2].values == 0)
    graph.edges.schema.resize(2);
  graph.undirected |= spec.algorithm == GraphAlgorithm::components || spec.algorithm == GraphAlgorithm::labels;
  if (spec.algorithm == GraphAlgorithm::pagerank || spec.algorithm == GraphAlgorithm::labels)
    spec.options.expected_supersteps = spec.iterations + 1;
  return run_supersteps(job, program_for(spec, graph), graph, spec.options);
}

}  // namespace cleave::core
