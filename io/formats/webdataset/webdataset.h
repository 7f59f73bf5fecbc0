#pragma once

// WebDataset: tar archives, called shards, with a row for each sample. A record is the bytes of a sample's members.

#include "io/formats/webdataset/samples.h"
#include "io/output/writer.h"

namespace cleave::core {

/// With what lies between it and the next sample. A chunk must hold it.
inline constexpr std::uint64_t largest_sample = std::uint64_t{1} << 30;

/// Walks all headers of a shard, and checks them. The head has the shard's columns, and groups of whole samples that
/// cover all of its bytes.
FileHead read_shard_head(const InputBytes& bytes, const ReadOptions& options);
/// Gives the table the columns of all shards.
void join_shard_heads(Table& table, const std::vector<FileHead>& heads);

ParsedPiece read_sample_columns(const Work& work, const Table& table, const Piece& piece,
                                std::span<const ColumnRead> reads);
Buffer read_sample_records(const Work& work, const Table& table, const Piece& piece);

/// Throws if rows of these columns cannot be samples.
void check_sample_columns(const Schema& schema);
std::unique_ptr<FormatWriter> make_shard_writer(const WritePlan& plan, std::size_t files);

}  // namespace cleave::core
