#include "io/table/open_table.h"

#include <filesystem>

#include "base/text.h"
#include "io/input/read_hints.h"
#include "io/table/early_scan.h"
#include "io/table/member_columns.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct ListInputs {
  static constexpr std::string_view name = "io.list";

  std::vector<std::string> arguments;
  std::string folder;
  ReadOptions options;
  NodeId client = 0;

  Listing map(Work& work, std::size_t /*item*/, const Block& /*inputs*/) const try {
    return list_inputs(work, arguments, folder, options);
  } catch (const Error& error) {
    const auto is_local = [](const std::string& argument) { return file_system_of(argument).is_local(); };
    if (work.node() == client || std::ranges::none_of(arguments, is_local)) throw;
    fail(error.what(), " (the nodes open paths themselves; for files that only this machine sees, use load ",
         flag("upload"), ")");
  }
};

/// Unpacks inputs where they need it, and reads their heads. A zip gives one for each of its files.
struct ReadHeads {
  static constexpr std::string_view name = "io.read_heads";

  std::vector<Input> inputs;
  ReadOptions options;
  /// The head of an earlier file, which most others repeat.
  std::optional<FileHead> first;
  bool is_alone = false;

  OpenedFiles map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    expect_heads(work, inputs, item);
    // Among several files, no thread is idle.
    EarlyScan early(work, options);
    const auto scan_early = [&](const Input& so_far) { return is_alone && early.step(so_far); };
    OpenedFiles opened{prepare_input(work, inputs[item], options, scan_early), {}};
    std::optional<FileHead> own_first;
    for (const Input& input : opened.inputs) {
      if (input.format->is_binary && options.skip_first.value_or(0) + options.skip_last.value_or(0) > 0) {
        fail_usage(option("skip-first"), " and ", option("skip-last"), " are for text files, but ",
                   printable(input.name), " is ", input.format->name);
      }
      const std::optional<FileHead>& earlier = first ? first : own_first;
      const FileFormat reader = input.origin.value_or(input.format);
      opened.heads.push_back(input.size() == 0
                                 ? FileHead{}
                                 : reader->read_head(InputBytes(work, input), options, earlier ? &*earlier : nullptr));
      if (opened.inputs.size() > 1 && !own_first && !opened.heads.back().names.empty()) own_first = opened.heads.back();
    }
    if (opened.inputs.size() == 1) opened.early_pieces = std::move(early).pieces_for(opened.inputs[0], opened.heads[0]);
    return opened;
  }

  static void reduce(OpenedFiles& left, OpenedFiles right) {
    if (left.inputs.empty()) left.early_pieces = std::move(right.early_pieces);
    std::ranges::move(right.inputs, std::back_inserter(left.inputs));
    std::ranges::move(right.heads, std::back_inserter(left.heads));
  }
};

bool is_on_client(const std::vector<std::string>& arguments, const ReadOptions& options) {
  return options.upload || std::ranges::any_of(arguments, is_own_descriptor);
}

void choose_columns(Table& table) {
  CLEAVE_ASSERT(table.origins.size() == table.names().size());
  table.forced_types.resize(table.names().size());
  for (const auto& [column, type] : table.options.types) {
    if (!table.options.is_lenient || match_column(table.names(), column))
      table.forced_types[find_column(table.names(), column)] = type;
  }
  table.selected = find_columns(table.names(), table.options.columns);
  for (std::uint32_t column = 0; column < table.names().size() && table.options.columns.empty(); ++column) {
    if (table.origins[column] != ColumnOrigin::path && table.origins[column] != ColumnOrigin::costly)
      table.selected.push_back(column);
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
  if (!std::exchange(table.has_all_names, true)) table.format->find_more_columns(job, table);
}

Listing list_files(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options) {
  job.stage("opening");
  std::ranges::for_each(arguments, file_system_of);
  const NodeId reader = is_on_client(arguments, options) ? job.self() : job.nodes().front();
  Listing listing = run_on(job, reader, ListInputs{arguments, std::filesystem::current_path(), options, job.self()});
  for (const std::string& name : listing.left_out)
    job.observer().note(cat("left out ", printable(name), ", which is no data"));
  if (!listing.warning.empty()) job.observer().warn(listing.warning);
  return listing;
}

}  // namespace

std::vector<Input> list_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options) {
  Listing listing = list_files(job, arguments, options);
  if (!listing.opener || listing.opener->format->is_tree()) return std::move(listing.inputs);
  // The files of such a table mean nothing on their own.
  return {{.path = absolute_path(arguments.front()), .name = arguments.front(), .label = "."}};
}

/// Reads heads one by one while later files may need the first one's header, and then all others at once. Pipes are
/// read in turn, since one program may fill them one after another.
OpenedFiles read_heads(Job& job, std::span<const Input> inputs, const ReadOptions& options) {
  OpenedFiles all;
  std::optional<FileHead> first;
  const bool is_alone = inputs.size() == 1;
  while (!inputs.empty()) {
    const auto named = options.format ? options.format : FileFormat::of_path(inputs.front().label);
    const std::size_t up_to_pipe = std::ranges::find_if(inputs, &Input::is_stream) - inputs.begin();
    const std::size_t count =
        first || (named && !named->format->has_text_cells) ? std::max<std::size_t>(up_to_pipe, 1) : 1;
    OpenedFiles opened = run(
        job, ReadHeads{{inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(count)}, options, first, is_alone},
        std::vector(count, inputs.front().node));
    for (const FileHead& head : opened.heads) {
      if (!first && !head.names.empty()) first = head;
    }
    ReadHeads::reduce(all, std::move(opened));
    inputs = inputs.subspan(count);
  }
  return all;
}

Table open_files(Job& job, std::span<const Input> listed, const ReadOptions& options) {
  auto [inputs, heads, early_pieces] = read_heads(job, listed, options);
  Table table = join_files(std::move(inputs), heads, options, job.observer());
  table.early_pieces = std::move(early_pieces);
  table.format->join_heads(table, heads);
  if (const auto& origin = table.files.front().input.origin) origin->format->join_heads(table, heads);
  std::set<std::string> known(table.names().begin(), table.names().end());
  for (const TableFile& file : table.files) {
    for (const FolderValue& value : file.folder_values) {
      if (known.insert(value.column).second && !match_column(table.names(), value.column))
        table.add_column(value.column, ColumnOrigin::folder);
    }
  }
  return table;
}

Table open_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options) {
  const Listing listing = list_files(job, arguments, options);
  CLEAVE_ASSERT(!listing.inputs.empty());
  if (std::ranges::any_of(listing.inputs, &Input::is_stream)) job.forbid_restart();
  Table table = listing.opener ? listing.opener->format->open_listed(job, listing, options)
                               : open_files(job, listing.inputs, options);
  const bool is_local = is_on_client(arguments, options) ||
                        std::ranges::any_of(table.files, [](const TableFile& file) { return file.input.is_spooled; });
  table.nodes = is_local ? std::vector{listing.inputs.front().node} : job.nodes();
  // A format whose records name their columns may find dotted paths itself.
  if (!table.format->is_typed && !has_named_columns(table)) learn_all_names(job, table);
  add_member_columns(job, table);
  if (!has_named_columns(table)) learn_all_names(job, table);
  choose_columns(table);
  return table;
}

void find_all_columns(Job& job, Table& table) {
  if (!table.options.columns.empty() || table.has_all_names) return;
  learn_all_names(job, table);
  choose_columns(table);
}

bool take_as_list(Table& table, const std::string& name) {
  CLEAVE_ASSERT(table.names().size() == 1 && table.pieces.empty());
  if (table.format->has_keyed_records) return false;
  table.head.names = {name};
  if (!table.head.schema.empty()) table.head.schema.front().name = name;
  for (const auto& [column, type] : table.options.types) {
    if (match_column(table.names(), column)) table.forced_types.front() = type;
  }
  const auto label_of = [](const TableFile& file) { return file.input.label; };
  std::ranges::find(table.files, table.leading_label, label_of)->data_begin = table.head.header_begin;
  return true;
}

bool is_sparse(const FrameInfo& frame) {
  const TableFormat* format = format_of_notes(frame.format_notes);
  return format != nullptr && format->is_sparse &&
         names_of(frame.schema) == std::vector<std::string>{"label", "features"};
}

std::uint64_t bytes_of(const Table& table) {
  std::uint64_t bytes = 0;
  for (const TableFile& file : table.files) bytes += file.input.size();
  return bytes;
}

}  // namespace cleave::core
