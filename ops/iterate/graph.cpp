
#include "base/text.h"
#include "iterate/graph/algorithms.h"
#include "ops/iterate/iterate_options.h"
#include "ops/table/id_columns.h"
#include "ops/table/result_table.h"

namespace cleave::core {
namespace {

class GraphRequest final : public Request {
 public:
  void declare(OptionSet& options) override {
    options.operand("bfs|sssp|pagerank|components|labels", algorithm_);
    options.operands("EDGES...", edges_);
    options.section("Graph");
    options.list(Takes::paths, "vertices", vertices_, "FILE", "its first column lists vertices, with or without edges");
    options.text("source", spec_.source, "V", "where bfs and sssp start");
    options.number("damping", spec_.damping, "D", "of pagerank; 0.85 by default", 0, 1);
    options.count("iterations", iterations_, "N", "20 for pagerank and 10 for labels by default", 0, UINT32_MAX);
    declare_supersteps(options, spec_.options, undirected_);
    options.finally([this, &options] { settle_algorithm(options); });
    output_.declare(options);
    output_.declare_frame_name(options);
    input_.declare(options, true);
  }

  Json run(const Context& context) override {
    ResultTable out(context, output_, input_.reading.upload);
    std::vector<TableRef> tables{input_.table(context, edges_)};
    if (!vertices_.empty())
      tables.emplace_back(input_.side_table(context, vertices_)).reading.header = input_.reading.header;
    Json result;
    run_on_tables(context, "graph", tables, [&](Job& job) {
      const std::vector<OpenTable> open = open_tables(job, tables);
      out.open(job, paths_of(open));
      GraphFrames graph{
          .edges = load_first_columns(job, open.front(), spec_.algorithm == GraphAlgorithm::sssp ? 3 : 2, 2),
          .undirected = undirected_,
          .consume = true};
      if (open.size() > 1) graph.vertices = load_first_columns(job, open.back(), 1, 1);
      const std::uint64_t edges = graph.edges.layout.rows();
      const SuperstepsResult found = run_graph_algorithm(job, std::move(graph), spec_);
      result = out.write(job, found.vertices);
      result.update({{"vertices", found.vertices.layout.rows()}, {"edges", edges}, {"supersteps", found.supersteps}});
    });
    return result;
  }

 private:
  void settle_algorithm(const OptionSet& options) {
    const std::vector<std::string> names{"bfs", "sssp", "pagerank", "components", "labels"};
    const std::size_t number = std::ranges::find(names, algorithm_) - names.begin();
    if (number == names.size())
      fail_usage("graph takes ", join(names, ", "), " and then the edges, and not ", quote(algorithm_));
    using enum GraphAlgorithm;
    const auto algorithm = spec_.algorithm = static_cast<GraphAlgorithm>(number);
    const bool has_source = algorithm == bfs || algorithm == sssp;
    if (has_source && !options.is_given("source"))
      fail_usage("say where the paths start, with ", option("source", "V"));
    const std::string why = "is no option of " + algorithm_;
    if (!has_source) options.refuse({"source"}, why);
    if (algorithm != pagerank) options.refuse({"damping"}, why);
    if (algorithm != pagerank && algorithm != labels) options.refuse({"iterations"}, why);
    spec_.iterations = iterations_.value_or(algorithm == pagerank ? 20 : 10);
  }

  std::string algorithm_;
  std::vector<std::string> edges_;
  std::vector<std::string> vertices_;
  std::optional<std::uint64_t> iterations_;
  bool undirected_ = false;
  GraphSpec spec_;
  InputOptions input_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Request> graph_request() { return std::make_unique<GraphRequest>(); }

}  // namespace cleave::core
