#include "api/commands.h"

#include <array>

#include "base/text.h"
#include "mrtask/runtime/background.h"
#include "ops/divide/divide.h"

namespace cleave::core {

RequestMaker split_request, partition_request, sample_request, dedupe_request, audit_request, verify_request,
    describe_request, head_request, convert_request, graph_request, learn_request, lookalike_request, cluster_request,
    load_request, save_request, snapshot_request, restore_request, frames_request, layout_request, rebalance_request,
    rename_request, drop_request, jobs_request, cancel_request, nodes_request;

std::span<const Command> all_commands() {
  using enum Where;
  static constexpr auto commands = std::to_array<Command>({
      {"split", split_request, "Cut a table into parts of exact sizes"},
      {"partition", partition_request, "Cut a table by count, hash, value or range"},
      {"sample", sample_request, "Draw an exact count or share of the rows"},
      {"dedupe", dedupe_request, "Remove duplicates, or the rows that match another table"},
      {"audit", audit_request, "Check parts for leaks, whoever made them"},
      {"verify", verify_request, "Prove that parts are this input, split as their manifest says"},
      {"describe", describe_request, "Show each column's type and statistics"},
      {"head", head_request, "Show the first rows"},
      {"convert", convert_request, "Write a table as one file of another format"},
      {"graph", graph_request, "Compute a value for each vertex of a graph"},
      {"learn", learn_request, "Learn a model, or predict with one: learn predict MODEL INPUT"},
      {"lookalike", lookalike_request, "Score people by their likeness to known audiences"},
      {"cluster", cluster_request, "Show or end the cluster that --cluster names"},
      {"load", load_request, "Read files into a frame", shell},
      {"save", save_request, "Write a frame as one file", shell},
      {"snapshot", snapshot_request, "Write frames to a folder, as they are held", shell},
      {"restore", restore_request, "Bring the frames of a snapshot back", shell},
      {"frames", frames_request, "List the frames", shell},
      {"layout", layout_request, "Show a frame's chunks, encodings and nodes", shell},
      {"rebalance", rebalance_request, "Spread frames evenly over the nodes", shell},
      {"rename", rename_request, "Give a frame another name", shell},
      {"drop", drop_request, "Free frames", shell},
      {"jobs", jobs_request, "List the running jobs", shell},
      {"cancel", cancel_request, "Cancel a job", shell},
      {"nodes", nodes_request, "List the nodes", shell},
  });
  return commands;
}

const Command& find_command(std::string_view name) {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  const auto meant = nearest(name, names);
  fail_usage("there is no command ", quote(name), meant ? cat("; did you mean ", *meant, "?") : ".", " Try help");
}

void CommonOptions::declare(OptionSet& options) {
  if (options.find("chunk-size") == nullptr) declare_chunk_size(options, chunk_size);
  options.section(common_section);
  options.flag("json", json, "print the result as JSON");
  options.flag("quiet", quiet, "print no summary, notes or progress").letter = 'q';
  options.flag("verbose", verbose, "log each stage").letter = 'v';
}

CommonOptions fill(std::string_view owner, const std::function<void(OptionSet&)>& declare,
                   std::span<const Option> options, const std::vector<std::string>* operands) {
  OptionSet declared(owner);
  CommonOptions common;
  declare(declared);
  common.declare(declared);
  if (operands != nullptr) declared.fill_operands(*operands);
  declared.fill(options);
  return common;
}

void fill(std::string_view command, Request& request, std::span<const Option> options,
          const std::vector<std::string>* operands) {
  fill(command, std::bind_front(&Request::declare, &request), options, operands);
}

Json run_command(const Context& context, std::string_view name, const std::vector<std::string>& operands,
                 std::span<const Option> options) {
  const DriverScope scope(context.observer);
  const std::unique_ptr<Request> request = find_command(name).make();
  fill(name, *request, options, &operands);
  return request->run(context);
}

std::unique_ptr<TableRequest> divide_request(std::string_view name, std::span<const Option> options) {
  std::unique_ptr<Request> request = find_command(name).make();
  if (dynamic_cast<TableRequest*>(request.get()) == nullptr) fail_usage(name, " does not divide a table");
  fill(name, *request, options);
  return std::unique_ptr<TableRequest>(static_cast<TableRequest*>(request.release()));
}

}  // namespace cleave::core
