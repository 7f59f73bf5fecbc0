#include "api/verbs.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "api/audit.h"
#include "api/catalog_verbs.h"
#include "api/graph.h"
#include "api/inspect.h"
#include "api/learn.h"
#include "api/load.h"
#include "api/partition.h"
#include "api/split.h"
#include "base/text.h"

namespace cleave::core {

std::span<const Verb> all_verbs() {
  using enum Where;
  static const std::vector<Verb> verbs{
      {"split",
       "INPUT...",
       "Cut a table into parts of exact sizes",
       {"Sizes", "Method", "Time", "With any method", "Parts", "Writing", "Frames", "Reading", "upload", "download"},
       split_verb},
      {"partition",
       "INPUT...",
       "Cut a table by count, hash, value or range",
       {"hash", "Partition", "Parts", "Writing", "Frames", "Reading", "upload", "download"},
       partition_verb},
      {"audit", "DIR|PART...", "Check parts for leaks, whoever made them", {"Checks", "Reading", "upload"}, audit_verb},
      {"describe", "INPUT...", "Show each column's type and statistics", {"Reading", "upload"}, describe_verb},
      {"head", "INPUT...", "Show the first rows", {"Rows", "Reading", "upload"}, head_verb},
      {"convert",
       "INPUT...",
       "Write a table as one file of another format",
       {"output", "to", "force", "Reading", "upload", "download"},
       convert_verb},
      {"graph",
       "bfs|sssp|pagerank|components|labels EDGES...",
       "Compute a value for each vertex of a graph",
       {"Graph", "Checkpoints", "Sharding", "output", "to", "force", "Frames", "Reading", "upload", "download"},
       graph_verb},
      {"learn",
       "linear|factors|predict INPUT...",
       "Learn a model, or predict with one: learn predict MODEL INPUT",
       {"Model", "Training", "Sharding", "output", "to", "force", "Frames", "Reading", "upload", "download"},
       learn_verb},
      {"lookalike",
       "PEOPLE...",
       "Score people by their likeness to known audiences",
       {"Audiences", "Training", "Sharding", "output", "to", "force", "Frames", "Reading", "upload", "download"},
       lookalike_verb},
      {"cluster", "status|stop", "Show or end the cluster that --cluster names", {}, cluster_verb},
      {"load", "NAME INPUT...", "Read files into a frame", {"force", "Reading", "upload"}, load_verb, shell},
      {"save", "FRAME FILE", "Write a frame as one file", {"to", "force", "columns", "download"}, save_verb, shell},
      {"frames", "", "List the frames", {}, frames_verb, shell},
      {"layout", "FRAME", "Show a frame's chunks, encodings and nodes", {}, layout_verb, shell},
      {"rebalance", "[FRAME...]", "Spread frames evenly over the nodes", {}, rebalance_verb, shell},
      {"rename", "FRAME NAME", "Give a frame another name", {}, rename_verb, shell},
      {"drop", "FRAME...", "Free frames", {}, drop_verb, shell},
      {"jobs", "", "List the running jobs", {}, jobs_verb, shell},
      {"cancel", "JOB", "Cancel a job", {}, cancel_verb, shell},
      {"nodes", "", "List the nodes", {}, nodes_verb, shell},
  };
  return verbs;
}

const Verb& find_verb(std::string_view name) {
  std::vector<std::string> names;
  for (const Verb& verb : all_verbs()) {
    if (verb.name == name) return verb;
    names.emplace_back(verb.name);
  }
  fail_usage("there is no command ", quote(name), "; did you mean ", nearest(name, names).value_or(""), "? Try help");
}

bool Verb::takes(const OptionInfo& option) const {
  return option.group == "Every command" ||
         std::ranges::count(options, option.group) + std::ranges::count(options, option.name) > 0;
}

void Verb::check(const Arguments& arguments) const {
  std::vector<std::string> known;
  for (const OptionInfo& option : all_options()) {
    if (!takes(option)) continue;
    known.emplace_back(option.name);
    const auto values = arguments.all(option.name);
    if (option.takes == Takes::nothing && !std::ranges::all_of(values, &std::string::empty))
      fail_usage("--", option.name, " takes no value");
  }
  for (const auto& [option, values] : arguments.options) {
    if (std::ranges::count(known, option) > 0) continue;
    fail_usage(name, " has no option --", printable(option), "; did you mean --", nearest(option, known).value_or(""),
               "?");
  }
  const auto words = operands.empty() ? 0 : std::ranges::count(operands, ' ') + 1;
  const auto given = std::ssize(arguments.operands);
  if (given < words - std::ranges::count(operands, '[') ||
      (given > words && operands.find("...") == std::string_view::npos)) {
    fail_usage(name, " takes ", operands.empty() ? "no operands" : operands, ", but was given ",
               count_of(given, "operand"));
  }
}

Arguments Verb::arguments(const std::vector<Option>& given, std::vector<std::string> words) const {
  Arguments all{std::move(words)};
  for (const auto& [option, value] : given) all.options[option].push_back(value);
  check(all);
  return all;
}

}  // namespace cleave::core
