#include "api/graph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "api/inputs.h"
#include "api/options.h"
#include "api/result_table.h"
#include "iterate/graph/algorithms.h"

namespace cleave::core {

namespace {

GraphSpec graph_spec(const Arguments& arguments) {
  const std::vector<std::string> names{"bfs", "sssp", "pagerank", "components", "labels"};
  const std::string& name = arguments.operands.front();
  const std::size_t number = std::ranges::find(names, name) - names.begin();
  if (number == names.size())
    fail_usage("graph takes ", join(names, ", "), " and then the edges, and not ", quote(name));
  using enum GraphAlgorithm;
  const auto algorithm = static_cast<GraphAlgorithm>(number);
  const bool has_source = algorithm == bfs || algorithm == sssp;
  if (has_source && !arguments.has("source")) fail_usage("say where the paths start, with --source V");
  for (const auto& [option, fits] : {std::pair("source", has_source),
                                     {"damping", algorithm == pagerank},
                                     {"iterations", algorithm == pagerank || algorithm == labels}}) {
    if (!fits && arguments.has(option)) fail_usage("--", option, " is no option of ", name);
  }
  return {algorithm, arguments.text("source").value_or(""), arguments.number("damping", 0, 1).value_or(0.85),
          arguments.count("iterations", 0, UINT32_MAX).value_or(algorithm == pagerank ? 20 : 10),
          superstep_options(arguments)};
}

}  // namespace

SuperstepOptions superstep_options(const Arguments& arguments) {
  arguments.depends("checkpoint-every", "checkpoint");
  if (arguments.text("checkpoint") == "") fail_usage("--checkpoint takes a folder");
  return {arguments.count("shards", 1, most_shards).value_or(0), arguments.text("checkpoint").value_or(""),
          arguments.count("checkpoint-every", 1).value_or(10)};
}

Json graph_verb(const Context& context, const Arguments& arguments) {
  const GraphSpec spec = graph_spec(arguments);
  ResultTable out(context, arguments);
  Inputs inputs(context, arguments);
  inputs.add({arguments.operands.begin() + 1, arguments.operands.end()});
  if (arguments.has("vertices"))
    inputs.subject(inputs.add(arguments.all("vertices"), false)).options.header = read_options(arguments).header;
  Json result;
  inputs.run_job("graph", [&](Job& job) {
    std::vector<Source> sources = inputs.open_all(job);
    out.open(job, inputs.paths());
    GraphFrames graph{.edges = sources.front().load_first(spec.algorithm == GraphAlgorithm::sssp ? 3 : 2, 2),
                      .undirected = arguments.has("undirected"),
                      .consume = true};
    if (sources.size() > 1) graph.vertices = sources.back().load_first(1, 1);
    const std::uint64_t edges = graph.edges.layout.rows();
    const SuperstepsResult found = run_graph_algorithm(job, std::move(graph), spec);
    result = out.write(job, found.vertices);
    result.update({{"vertices", found.vertices.layout.rows()}, {"edges", edges}, {"supersteps", found.supersteps}});
  });
  return result;
}

}  // namespace cleave::core
