#pragma once

#include "base/buffer.h"
#include "base/message.h"
#include "frame/schema.h"
#include "io/format.h"
#include "io/output/output_file.h"
#include "io/table/table.h"

namespace cleave::core {

/// How rows become files.
struct WritePlan {
  FileFormat format{};
  /// Rows come as one column of records, to be copied. Otherwise they come as the columns of `schema`.
  bool copies_records = false;
  Schema schema{};
  Dialect dialect{};
  /// What stands on top of every file of a text format.
  std::string header{};
  /// What the source's format wants to find again.
  std::string format_notes{};
  /// False where records are copied from a file without a header.
  bool names_columns = true;
  /// The ascending columns of `schema` that come from TableFormat::read_stored(), before the chunks of the others.
  std::vector<std::uint32_t> stored_columns{};

  /// Writes typed values in the format's usual dialect.
  static WritePlan of_columns(const FileFormat& format, Schema schema, std::string format_notes);
  /// Copies records under the table's own head or, if `usual`, under a plain header.
  static WritePlan of_records(const Table& table, const FileFormat& format, bool usual,
                              const std::optional<std::string>& last_column);

  /// With more open files, each would get too few rows at a time to be written or compressed well.
  std::size_t most_files_at_once() const {
    return format->is_binary || format.compression != Compression::none ? 128 : 2048;
  }

  CLEAVE_SERIALIZABLE;
};

/// Whether a table's records can be copied to files of the format `to`, or without one to files like its own.
bool can_copy_records(const Table& table, const std::optional<FileFormat>& to, bool adds_column);
/// The extension of parts: that of `to`, or else the table's as its files spell it. A frame has no table.
std::string part_extension(const Table* table, const std::optional<FileFormat>& to);

/// Some rows of a chunk, in the order in which they are to be written.
using Selection = std::span<const std::uint32_t>;

/// Rows on their way to one file.
struct RowBatch {
  Block content{};
  /// Rows that are all null, and would read back as blank.
  std::uint64_t blank_rows = 0;
  /// The content is as the file will have it. Otherwise the sink gathers more rows first, to compress them together.
  bool is_encoded = false;
};

/// One file. Belongs to one thread at a time.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void append(const RowBatch& batch) = 0;
  virtual Written finish() = 0;
};

/// Writes one format. pack() encodes chunks in parallel, and each file's Sink then takes its batches in order.
class FormatWriter {
 public:
  virtual ~FormatWriter() = default;

  /// One batch for each selection. Thread-safe.
  virtual std::vector<RowBatch> pack(const Block& rows, std::span<const Selection> selections) const = 0;
  /// What the mover calls. A writer of trees, whose rows have no order, also puts each selection's files in place.
  virtual std::vector<RowBatch> pack_for(const Work& /*work*/, Block&& rows, std::span<const Selection> selections,
                                         std::span<const Destination* const> /*destinations*/) const {
    return pack(rows, selections);
  }
  virtual std::unique_ptr<Sink> open(const Destination& destination) const = 0;
  /// Once all files are finished: what would mislead a reader who takes them for the parts of one split, if anything.
  virtual std::string caveat() const { return {}; }
};

}  // namespace cleave::core
