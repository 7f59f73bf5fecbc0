#pragma once

#include "io/output/output.h"
#include "ops/table/keyed_table.h"
#include "ops/table/output_options.h"

namespace cleave::core {

/// One table on its way to one file.
class TableFileOutput {
 public:
  /// Throws if the file is in the way, so make it before the work. `reader` writes it, unless the client must.
  TableFileOutput(Job& job, NodeId reader, const OutputOptions& options, bool on_client,
                  std::vector<std::string> inputs, bool is_tree = false);

  /// Writes the plan's only part, or else all rows. Gives the file's entry, as a manifest would have it.
  Json write(Job& job, const KeyedTable& table, const Plan& plan);
  Json write(Job& job, const KeyedTable& table) { return write(job, table, Plan::whole(table.keys.frame.layout, "")); }

 private:
  std::string path_;
  NodeId writer_;
  Output output_;
};

/// Where a command leaves the table that it computes: in a file, or as a frame.
class ResultTable {
 public:
  /// Throws usage errors. The options must outlive it.
  ResultTable(const Context& context, const OutputOptions& options, bool on_client);

  /// Throws if the file is in the way, so call it before the work.
  void open(Job& job, std::vector<std::string> inputs);
  /// Gives the `file` or the `name`, and the `rows`.
  Json write(Job& job, const FrameInfo& table);

 private:
  const OutputOptions& options_;
  bool on_client_;
  std::optional<TableFileOutput> file_;
};

Json frame_json(const FrameEntry& frame);

}  // namespace cleave::core
