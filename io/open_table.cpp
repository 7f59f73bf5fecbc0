#include "io/open_table.h"

#include <filesystem>
#include <numeric>

#include "base/text.h"
#include "mrtask/task.h"

namespace cleave::core {
namespace {

struct ListInputs {
  static constexpr std::string_view name = "io.list";
  std::vector<std::string> arguments;
  std::string folder;

  NodeId client = 0;

  std::vector<Input> map(Work& work, std::size_t /*item*/, const Block& /*inputs*/) const try {
    return list_inputs(arguments, folder, work.node());
  } catch (const Error& error) {
    if (work.node() == client) throw;
    fail(error.what(), " (the nodes open paths themselves; for files that only this machine sees, use load --upload)");
  }
  void serialize(auto& archive) { archive(arguments, folder, client); }
};

struct ReadHeads {
  static constexpr std::string_view name = "io.read_heads";
  std::vector<Input> inputs;
  ReadOptions options;

  std::pair<Input, FileHead> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    Input input = prepare_input(work, inputs[item], options.encoding);
    FileHead head = read_head(InputBytes(work, input), format_of(input, options), options);
    return {std::move(input), std::move(head)};
  }
  static FileFormat format_of(const Input& input, const ReadOptions& given) {
    return given.format.value_or(FileFormat::of_path(input.name).value_or(FileFormat{}));
  }
  void serialize(auto& archive) { archive(inputs, options); }
};

void choose_columns(Table& table) {
  table.forced_types.resize(table.names().size());
  for (const auto& [column, type] : table.options.types) table.forced_types[find_column(table.names(), column)] = type;
  table.selected = find_columns(table.names(), table.options.columns);
  if (!table.selected.empty()) return;
  table.selected.resize(table.names().size());
  std::iota(table.selected.begin(), table.selected.end(), 0);
}

}  // namespace

Table open_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options) {
  job.stage("opening");
  const bool on_client = options.upload || std::ranges::any_of(arguments, is_own_descriptor);
  const NodeId reader = on_client ? job.self() : job.nodes().front();
  std::vector<Input> inputs = run_on(job, reader, ListInputs{arguments, std::filesystem::current_path(), job.self()});
  if (std::ranges::any_of(inputs, &Input::is_stream)) job.forbid_restart();
  if (inputs.size() > 1) fail("only one input can be read at a time");
  auto [input, head] = run_on(job, reader, ReadHeads{std::move(inputs), options});
  if (head.names.empty()) fail(printable(input.name), " is empty");
  for (const std::string& note : head.notes) job.observer().note(cat(printable(input.name), ": ", note));

  Table table{.format = ReadHeads::format_of(input, options), .options = options, .head = std::move(head)};
  table.head.names = unique_names(std::move(table.head.names));
  table.nodes = on_client || input.is_spooled ? std::vector{reader} : job.nodes();
  table.files.push_back(
      {std::move(input), table.head.dialect, table.head.data_begin, static_cast<std::uint32_t>(table.names().size())});
  choose_columns(table);
  return table;
}

void cut_into_pieces(Table& table, std::uint64_t usual_size) {
  const std::uint64_t size = table.options.chunk_size > 0 ? table.options.chunk_size : usual_size;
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
