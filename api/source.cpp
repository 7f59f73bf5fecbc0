#include "api/source.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <utility>

#include "api/options.h"
#include "base/text.h"
#include "frame/arrow/arrow_type.h"
#include "io/table/open_table.h"
#include "split/frame_splitter.h"

namespace cleave::core {
namespace {

/// A shuffle keeps a fragment for each chunk and bucket, so chunks grow with the input.
std::uint64_t shuffle_chunk_size(const Table& table) {
  return std::clamp(bytes_of(table) / 1024, frame_chunk_size, 16 * frame_chunk_size);
}

bool could_be_files(const std::string& operand) {
  std::error_code ignored;
  return operand.find_first_of("/*?[") != std::string::npos || FileFormat::of_path(operand) ||
         std::filesystem::exists(operand, ignored);
}

}  // namespace

Subject Subject::of(const Context& context, const Arguments& arguments, std::vector<std::string> operands) {
  if (context.has_frames && operands.size() == 1) {
    const auto frames = list_frames(*context.node());
    if (std::ranges::count(frames, operands[0], &FrameEntry::name) > 0 || !could_be_files(operands[0])) {
      return of(FrameHandle::open(context.node(), operands[0]), arguments);
    }
  }
  return {std::nullopt, std::move(operands), read_options(arguments)};
}

Subject Subject::of(FrameHandle frame, const Arguments& arguments) {
  for (const OptionInfo& option : all_options()) {
    if (option.group == "Reading" && option.name != "columns" && arguments.has(option.name)) {
      fail_usage("--", option.name, " says how to read files, but ", quote(frame.entry().name),
                 " is a frame; give it to load");
    }
  }
  return {std::move(frame), {}, read_options(arguments)};
}

void Subject::run_job(const Context& context, std::string_view verb, const std::function<void(Job&)>& body) const {
  const std::string description = cat(verb, " ", name());
  core::run_job(context.node(), context.observer, description,
                frame ? std::span(&*frame, 1) : std::span<const FrameHandle>(), body);
}

Source::Source(Job& job, const Subject& subject, std::size_t frame) : job_(job), subject_(subject) {
  if (!subject.frame) {
    rows_.table = open_table(job, subject.paths, subject.options);
    names_ = rows_.table->names();
    return;
  }
  rows_ = RowSource::of_frame(job.frame(frame));
  names_ = names_of(rows_.frame.schema);
  if (!subject.options.columns.empty()) rows_.columns = find_columns(names_, subject.options.columns);
}

std::vector<std::string> Source::paths() const {
  std::vector<std::string> found;
  if (!rows_.table) return found;
  for (const TableFile& file : rows_.table->files)
    found.push_back(file.input.path == "-" ? "/dev/stdin" : file.input.path);
  return found;
}

void Source::write_as(const std::optional<FileFormat>& to, bool retype, const std::optional<std::string>& new_column) {
  Table* table = rows_.table ? &*rows_.table : nullptr;
  const FileFormat format = write_plan_.format = to.value_or(table != nullptr ? table->format : FileFormat{});
  extension_ = part_extension(table, to);
  new_column_ = new_column;
  writes_columns_ = table == nullptr || retype || !can_copy_records(*table, to);
  format->check_can_write(!writes_columns_ && !new_column && subject_.options.columns.empty());
  if (table != nullptr && (writes_columns_ || new_column)) {
    find_all_columns(job_, *table);
    names_ = table->names();
  }
  if (format->is_typed)
    add_index_columns(table ? table->head.schema : rows_.frame.schema, table ? table->selected : rows_.columns);
  if (new_column) refuse_column(*new_column);
  if (writes_columns_) return;
  write_plan_ = WritePlan::of_records(*table, format, to.has_value(), new_column);
  rows_.plain_line_ends = to.has_value();
}

void Source::refuse_column(const std::string& name) const {
  for (const std::uint32_t column : rows_.table ? rows_.table->selected : rows_.columns) {
    if (names_[column] == name) fail("there is already a column ", quote(name), "; give --tag another name");
  }
}

void Source::plan_columns(Schema schema) {
  if (new_column_) schema.push_back({*new_column_, {}});
  write_plan_ = WritePlan::of_columns(write_plan_.format, std::move(schema), rows_.frame.format_notes);
}

void Source::leave_to_folders(const std::vector<std::string>& columns) {
  const auto is_named = [&](std::uint32_t column) { return std::ranges::count(columns, names_[column]) > 0; };
  if (!write_plan_.format->is_typed ||
      std::ranges::all_of(rows_.table ? rows_.table->selected : rows_.columns, is_named))
    return;
  std::erase_if(rows_.columns, is_named);
  std::erase_if(rows_.reads, [&](const ColumnRead& read) { return is_named(read.column); });
  std::erase_if(write_plan_.schema, [&](const Field& field) { return std::ranges::count(columns, field.name) > 0; });
}

std::vector<NodeId> Source::readers() const { return rows_.table ? rows_.table->nodes : job_.nodes(); }

Keys Source::prepare(const std::vector<KeyColumn>& columns, bool for_shuffle) {
  if (!rows_.table) {
    if (writes_columns_) plan_columns(KeyFrame{rows_.frame, rows_.columns}.schema());
    return Keys::of_frame(rows_.frame);
  }
  Table& table = *rows_.table;
  cut_into_pieces(job_, table, for_shuffle ? shuffle_chunk_size(table) : write_plan_.format->piece_size);
  // Typed output needs the type of every column before its first row is written.
  std::vector<ColumnRead> reads = writes_columns_ ? selected_reads(table, false) : std::vector<ColumnRead>{};
  const std::size_t written = reads.size();
  for (const KeyColumn& key : columns) reads.push_back({.column = key.column, .as_spelled = key.as_spelled});
  Scanned scanned = scan_table(job_, table, std::move(reads), Keep::while_few);

  scanned.reads.resize(written);
  for (ColumnRead& read : scanned.reads) read.kept = true;
  rows_.reads = std::move(scanned.reads);
  rows_.frame = scanned.frame;
  if (writes_columns_) plan_columns(schema_of(table, rows_.reads));
  rejected_ = std::move(scanned.rejected);
  return {names_, std::move(scanned.frame), columns, Keep::while_few};
}

std::vector<ManifestInput> Source::inputs() const {
  if (!rows_.table) return {};
  std::vector<ManifestInput> files;
  for (const TableFile& file : rows_.table->files) files.push_back({file.input.label, file.rows});
  return files;
}

FrameInfo Source::load(Keep keep, bool shown) {
  if (!rows_.table) {
    if (subject_.options.columns.empty()) return rows_.frame;
    return split_frame(job_, rows_, Plan::whole(rows_.frame.layout, "")).front();
  }
  find_all_columns(job_, *rows_.table);
  cut_into_pieces(job_, *rows_.table, frame_chunk_size);
  return scan_table(job_, *rows_.table, selected_reads(*rows_.table, true, shown), keep).frame;
}

FrameInfo Source::load_with_ids(std::span<const std::uint32_t> given) {
  // They may be the table's own selection, which loading replaces.
  const std::vector<std::uint32_t> ids(given.begin(), given.end());
  FrameInfo frame = load(Keep::while_room);
  if (!rows_.table) return frame;
  Table& table = *rows_.table;
  bool again = false;
  for (std::size_t i = 0; i < frame.schema.size(); ++i) {
    const std::uint32_t column = table.selected[i];
    const Type type = frame.schema[i].type.kind;
    if (std::ranges::count(ids, column) == 0 || type == Type::integer || type == Type::text || table.is_typed(column) ||
        table.forced_types[column])
      continue;
    table.forced_types[column] = Type::text;
    again = true;
  }
  if (!again) return frame;
  job_.release(frame.set);
  return scan_table(job_, table, selected_reads(table, true), Keep::while_room).frame;
}

FrameInfo Source::load_first(std::size_t count, std::size_t ids) {
  std::vector<std::uint32_t>& columns = rows_.table ? rows_.table->selected : rows_.columns;
  columns.resize(std::min(columns.size(), count));
  if (!rows_.table) return split_frame(job_, rows_, Plan::whole(rows_.frame.layout, "")).front();
  Table& table = *rows_.table;
  if (!table.head.header.empty() && !table.head.header_is_certain) {
    job_.observer().note(
        cat(subject_.name(), ": took ", quote(join(names_, ",")), " for a header (--no-header says otherwise)"));
  }
  table.options.columns = {names_[columns.front()]};  // So that no others are looked for.
  return load_with_ids(std::span(columns).first(std::min(columns.size(), ids)));
}

void Source::read_as_text(const std::string& name) {
  if (rows_.table) rows_.table->options.types.emplace_back(name, Type::text);
  if (rows_.table) rows_.table->options.is_lenient = true;
  if (const auto column = match_column(names_, name); column && rows_.table)
    rows_.table->forced_types[*column] = Type::text;
}

void Source::take_as_list_of(std::span<const std::string> names) {
  if (names_.size() != 1 || match_column(names, names_.front())) return;
  names_.front() = names.front();
  if (!rows_.table) {
    rows_.frame.schema.front().name = names.front();
    return;
  }
  if (!take_as_list(*rows_.table, names.front())) names_ = rows_.table->names();
}

bool Source::is_libsvm() const { return rows_.table ? rows_.table->format->is_sparse : is_sparse(rows_.frame); }

}  // namespace cleave::core
