#include "io/table/open_table.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "io/formats/arrow/columnar.h"
#include "io/formats/jsonl/jsonl.h"
#include "io/table/join_files.h"
#include "io/table/scan.h"
#include "io/text/records.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct ListInputs {
  static constexpr std::string_view name = "io.list";

  std::vector<std::string> arguments;
  std::string folder;
  NodeId client = 0;

  Listing map(Work& work, std::size_t /*item*/, const Block& /*inputs*/) const try {
    return list_inputs(arguments, folder, work.node());
  } catch (const Error& error) {
    if (work.node() == client) throw;
    fail(error.what(), " (the nodes open paths themselves; for files that only this machine sees, use load ",
         flag("upload"), ")");
  }

  void serialize(auto& archive) { archive(arguments, folder, client); }
};

/// Unpacks inputs where they need it, and reads their heads. A zip gives one for each of its files.
struct ReadHeads {
  static constexpr std::string_view name = "io.read_heads";

  struct Opened {
    std::vector<Input> inputs;
    std::vector<FileHead> heads;
    void serialize(auto& archive) { archive(inputs, heads); }
  };

  std::vector<Input> inputs;
  ReadOptions options;
  /// The head of an earlier file, which most others repeat.
  std::optional<FileHead> first;

  Opened map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    Opened opened{prepare_input(work, inputs[item], options), {}};
    std::optional<FileHead> own_first;
    for (const Input& input : opened.inputs) {
      opened.heads.push_back(read_head(InputBytes(work, input), options, first ? first : own_first));
      if (opened.inputs.size() > 1 && !own_first && !opened.heads.back().names.empty()) own_first = opened.heads.back();
    }
    return opened;
  }

  static void reduce(Opened& left, Opened right) {
    std::ranges::move(right.inputs, std::back_inserter(left.inputs));
    std::ranges::move(right.heads, std::back_inserter(left.heads));
  }

  void serialize(auto& archive) { archive(inputs, options, first); }
};

struct FindJsonNames {
  static constexpr std::string_view name = "io.find_json_names";

  Table table;

  JsonNames map(Work& work, std::size_t piece, const Block& /*inputs*/) const {
    // A bad record is left to the scan, which reports the first.
    Records records = Records::read(work, table, table.pieces[piece], false);
    records.report.fault.reset();
    return find_jsonl_names(records, table.options);
  }

  static void reduce(JsonNames& left, const JsonNames& right) { left.add(right); }
  void serialize(auto& archive) { archive(table); }
};

/// Reads heads one by one until a delimited file shows its own, and then all others at once. Pipes wait their turn,
/// since one program may fill them one after another.
ReadHeads::Opened read_heads(Job& job, NodeId reader, std::span<const Input> inputs, const ReadOptions& options) {
  ReadHeads::Opened all;
  std::optional<FileHead> first;
  while (!inputs.empty()) {
    const auto named = options.format ? options.format : FileFormat::of_path(inputs.front().label);
    const std::size_t up_to_pipe = std::ranges::find_if(inputs, &Input::is_stream) - inputs.begin();
    const std::size_t count = first || (named && !named->is_delimited()) ? std::max<std::size_t>(up_to_pipe, 1) : 1;
    ReadHeads::Opened opened =
        run(job, ReadHeads{{inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(count)}, options, first},
            std::vector(count, reader));
    for (const FileHead& head : opened.heads) {
      if (!first && !head.names.empty()) first = head;
    }
    ReadHeads::reduce(all, std::move(opened));
    inputs = inputs.subspan(count);
  }
  return all;
}

bool is_on_client(const std::vector<std::string>& arguments, const ReadOptions& options) {
  return options.upload || std::ranges::any_of(arguments, is_own_descriptor);
}

void add_column(Table& table, const std::string& name, ColumnOrigin origin) {
  table.head.names.push_back(name);
  table.origins.push_back(origin);
}

void add_json_names(Table& table, const JsonNames& names) {
  std::unordered_map<std::string, std::size_t> known;
  for (const std::string& name : table.names()) known.emplace(name, known.size());
  for (const std::string& key : names.keys) {
    const auto [entry, added] = known.emplace(key, known.size());
    added ? add_column(table, key, ColumnOrigin::file)
          : static_cast<void>(table.origins[entry->second] = ColumnOrigin::file);
  }
  for (const std::string& path : names.paths) {
    if (known.emplace(path, known.size()).second) add_column(table, path, ColumnOrigin::path);
  }
}

void choose_columns(Table& table) {
  table.forced_types.resize(table.names().size());
  for (const auto& [column, type] : table.options.types) {
    if (!table.options.is_lenient || match_column(table.names(), column))
      table.forced_types[find_column(table.names(), column)] = type;
  }
  table.selected = find_columns(table.names(), table.options.columns);
  for (std::uint32_t column = 0; column < table.names().size() && table.options.columns.empty(); ++column) {
    if (table.origins[column] != ColumnOrigin::path) table.selected.push_back(column);
  }
  require_columns(table, table.selected);
}

bool has_named_columns(const Table& table) {
  const auto is_known = [&](const std::string& name) { return match_column(table.names(), name).has_value(); };
  return std::ranges::all_of(table.options.named_columns, [&](const std::string& argument) {
    return is_known(argument) || std::ranges::all_of(split_at(argument, ','), is_known);
  });
}

void learn_all_names(Job& job, Table& table) {
  if (table.format.format != Format::jsonl || std::exchange(table.has_all_names, true)) return;
  job.stage("finding keys");
  FindJsonNames task{table};
  cut_into_pieces(job, task.table, frame_chunk_size / 4);
  const std::vector<NodeId> placement = spread(task.table.pieces.size(), table.nodes);
  add_json_names(table, run(job, std::move(task), placement));
}

}  // namespace

std::vector<Input> list_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options) {
  job.stage("opening");
  const NodeId reader = is_on_client(arguments, options) ? job.self() : job.nodes().front();
  Listing listing = run_on(job, reader, ListInputs{arguments, std::filesystem::current_path(), job.self()});
  for (const std::string& name : listing.left_out)
    job.observer().note(cat("left out ", printable(name), ", which is no data"));
  return std::move(listing.inputs);
}

Table open_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options) {
  const std::vector<Input> listed = list_table(job, arguments, options);
  const NodeId reader = listed.front().node;
  if (std::ranges::any_of(listed, &Input::is_stream)) job.forbid_restart();
  auto [inputs, heads] = read_heads(job, reader, listed, options);
  const bool local = is_on_client(arguments, options) || std::ranges::any_of(inputs, &Input::is_spooled);

  Table table = join_files(std::move(inputs), heads, options, job.observer());
  table.nodes = local ? std::vector{reader} : job.nodes();
  if (table.format.is_columnar()) unify_types(table, heads);
  if (table.format.format == Format::jsonl) {
    JsonNames names;
    for (const FileHead& head : heads) names.add({head.names, head.paths});
    add_json_names(table, names);
  }
  std::set<std::string> known(table.names().begin(), table.names().end());
  for (const TableFile& file : table.files) {
    for (const FolderValue& value : file.folder_values) {
      if (known.insert(value.column).second && !match_column(table.names(), value.column))
        add_column(table, value.column, ColumnOrigin::folder);
    }
  }
  if (!has_named_columns(table)) learn_all_names(job, table);
  choose_columns(table);
  return table;
}

void find_all_columns(Job& job, Table& table) {
  if (!table.options.columns.empty()) return;
  learn_all_names(job, table);
  choose_columns(table);
}

void cut_into_pieces(Job& job, Table& table, std::uint64_t usual_size) {
  if (table.format.is_columnar()) return cut_columnar(job, table);
  // A piece reads on to the end of its last record, so long records call for long pieces.
  const std::uint64_t size = table.options.chunk_size > 0 ? table.options.chunk_size
                                                          : std::clamp(16 * table.head.record_size, usual_size,
                                                                       std::max(usual_size, frame_chunk_size));
  for (std::uint32_t index = 0; index < table.files.size(); ++index) {
    const TableFile& file = table.files[index];
    for (std::uint64_t begin = file.data_begin; begin < file.input.size(); begin += size) {
      table.pieces.push_back({index, begin, std::min(begin + size, file.input.size()), begin == file.data_begin});
    }
  }
}

std::uint64_t bytes_of(const Table& table) {
  std::uint64_t bytes = 0;
  for (const TableFile& file : table.files) bytes += file.input.size();
  return bytes;
}

}  // namespace cleave::core
