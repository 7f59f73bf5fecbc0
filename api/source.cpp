#include "api/source.h"

#include <algorithm>
#include <filesystem>

#include "api/options.h"
#include "base/text.h"
#include "io/open_table.h"
#include "split/frame_splitter.h"

namespace cleave::core {
namespace {

/// Records pass through the cache once in each pass, so small pieces are fastest.
constexpr std::uint64_t record_chunk_size = std::uint64_t{1} << 20;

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
  const std::string description = cat(verb, " ", frame ? frame->entry().name : paths.front());
  core::run_job(context.node(), context.observer, description,
                frame ? std::span(&*frame, 1) : std::span<const FrameHandle>(), body);
}

Source::Source(Job& job, const Subject& subject) : job_(job), subject_(subject) {
  if (!subject.frame) {
    rows_.table = open_table(job, subject.paths, subject.options);
    names_ = rows_.table->names();
    return;
  }
  rows_ = RowSource::of_frame(job.frame());
  names_ = names_of(job.frame().schema);
  if (!subject.options.columns.empty()) rows_.columns = find_columns(names_, subject.options.columns);
}

std::vector<std::string> Source::paths() const {
  std::vector<std::string> found;
  if (!rows_.table) return found;
  for (const TableFile& file : rows_.table->files)
    found.push_back(file.input.path == "-" ? "/dev/stdin" : file.input.path);
  return found;
}

void Source::write_as(const std::optional<FileFormat>& to, bool retype) {
  const Table* table = rows_.table ? &*rows_.table : nullptr;
  write_plan_.format = to.value_or(table != nullptr ? table->format : FileFormat{});
  extension_ = to || table == nullptr ? "" : extension_of(table->files.front().input.label);
  if (extension_.empty()) extension_ = write_plan_.format.name();
  writes_columns_ = table == nullptr || retype || (to && !WritePlan::is_usual(*table, *to));
  if (writes_columns_) return;
  write_plan_ = WritePlan::of_records(*table, write_plan_.format, to.has_value());
  rows_.style.plain_line_ends = to.has_value();
}

std::vector<NodeId> Source::readers() const { return rows_.table ? rows_.table->nodes : job_.nodes(); }

Keys Source::prepare(const std::vector<KeyColumn>& columns, bool for_shuffle) {
  if (!rows_.table) {
    if (writes_columns_)
      write_plan_ = WritePlan::of_columns(write_plan_.format, KeyFrame{rows_.frame, rows_.columns}.schema());
    return Keys::of_frame(rows_.frame);
  }
  Table& table = *rows_.table;
  cut_into_pieces(table, for_shuffle ? shuffle_chunk_size(table) : record_chunk_size);
  // Typed output needs the type of every column before its first row is written.
  std::vector<ColumnRead> reads = writes_columns_ ? selected_reads(table, false) : std::vector<ColumnRead>{};
  const std::size_t written = reads.size();
  for (const KeyColumn& key : columns) reads.push_back({.column = key.column, .as_spelled = key.as_spelled});
  Scanned scanned = scan_table(job_, table, std::move(reads), Keep::while_few);

  scanned.reads.resize(written);
  for (ColumnRead& read : scanned.reads) read.kept = true;
  if (writes_columns_) write_plan_ = WritePlan::of_columns(write_plan_.format, schema_of(table, scanned.reads));
  rows_.reads = std::move(scanned.reads);
  rows_.frame = scanned.frame;
  rejected_ = std::move(scanned.rejected);
  return {names_, std::move(scanned.frame), columns, Keep::while_few};
}

std::vector<ManifestInput> Source::inputs() const {
  if (!rows_.table) return {};
  std::vector<ManifestInput> files;
  for (const TableFile& file : rows_.table->files) files.push_back({file.input.label, file.rows});
  return files;
}

FrameInfo Source::load(Keep keep) {
  if (!rows_.table) {
    if (subject_.options.columns.empty()) return rows_.frame;
    return split_frame(job_, rows_, Plan::whole(rows_.frame.layout, "")).front();
  }
  cut_into_pieces(*rows_.table, frame_chunk_size);
  return scan_table(job_, *rows_.table, selected_reads(*rows_.table, true), keep).frame;
}

}  // namespace cleave::core
