#pragma once

#include "io/table/read_options.h"
#include "io/table/table.h"
#include "mrtask/runtime/job.h"

namespace cleave::core {

/// The files that the arguments name, as the node that will read them sees them.
std::vector<Input> list_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options);

/// Finds the files, reads their heads and matches their columns. The rows are not read yet.
Table open_table(Job& job, const std::vector<std::string>& arguments, const ReadOptions& options);

/// The steps of open_table() after the listing, for TableFormat::open_listed(). A zip gives an input for each file.
struct OpenedFiles {
  std::vector<Input> inputs;
  std::vector<FileHead> heads;
  /// Of the first input.
  std::vector<EarlyPiece> early_pieces{};
};
OpenedFiles read_heads(Job& job, std::span<const Input> inputs, const ReadOptions& options);
/// Reads the heads and joins them. It leaves the choice of columns to open_table().
Table open_files(Job& job, std::span<const Input> inputs, const ReadOptions& options);

/// One table of several files, whose columns are matched by name. Throws, naming the file, where they do not fit.
Table join_files(std::vector<Input> inputs, std::vector<FileHead>& heads, const ReadOptions& options,
                 Observer& observer);
/// Throws, naming the file, if a file lacks any of these columns.
void require_columns(const Table& table, std::span<const std::uint32_t> columns);

/// Where any record may bring a new column, this reads them all, and adds the columns that the heads did not show.
void find_all_columns(Job& job, Table& table);

/// Cuts the files into pieces of `--chunk-size`, or else of `usual_size` bytes.
inline void cut_into_pieces(Job& job, Table& table, std::uint64_t usual_size) {
  table.format->cut_into_pieces(job, table, usual_size);
}

/// Takes a table of one column for a plain list: the column gets this name, and what seemed a header is a row.
/// Returns false, and changes nothing, if the records name their columns themselves.
bool take_as_list(Table& table, const std::string& name);

/// The format notes of a frame that came through the Arrow C interface with this metadata.
std::string notes_of_arrow_metadata(std::map<std::string, std::string> metadata);
/// The format notes of a Parquet or Arrow file, with its codecs but without the metadata that describes its columns.
std::string without_arrow_metadata(const std::string& notes);
/// Whether a frame was read from a sparse format, and still has that format's columns.
bool is_sparse(const FrameInfo& frame);

std::uint64_t bytes_of(const Table& table);

}  // namespace cleave::core
