#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/message.h"
#include "base/serialize.h"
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

  /// Writes typed values in the format's usual dialect.
  static WritePlan of_columns(const FileFormat& format, Schema schema, std::string format_notes);
  /// Copies records under the table's own head or, if `usual`, under a plain header.
  static WritePlan of_records(const Table& table, const FileFormat& format, bool usual,
                              const std::optional<std::string>& last_column);
  /// Whether a table's records are in the usual dialect of `format` already.
  static bool is_usual(const Table& table, const FileFormat& format);

  /// Past this, each file would get too little at a time to be written or compressed well.
  std::size_t most_files_at_once() const {
    return format.is_columnar() || format.compression != Compression::none ? 128 : 2048;
  }

  CLEAVE_SERIALIZABLE;
};

/// Some rows of a chunk, in the order in which they are to be written.
using Selection = std::span<const std::uint32_t>;

/// Rows on their way to one file.
struct Parcel {
  Block content{};
  /// Rows that are all null, and would read back as blank.
  std::uint64_t blank_rows = 0;
  /// It was large enough to be compressed alone. The sink gathers the others first.
  bool is_encoded = false;
};

/// One file. Belongs to one thread at a time.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void append(const Parcel& parcel) = 0;
  virtual Written finish() = 0;
};

/// A format's writing, in two halves: what can be done for all chunks at once, and what must be done in order.
class FormatWriter {
 public:
  /// `files` is how many are written at once.
  static std::unique_ptr<FormatWriter> make(const WritePlan& plan, std::size_t files);
  virtual ~FormatWriter() = default;

  /// One parcel for each selection. Thread-safe.
  virtual std::vector<Parcel> pack(const Block& rows, std::span<const Selection> selections) const = 0;
  virtual std::unique_ptr<Sink> open(const Destination& destination) const = 0;
};

}  // namespace cleave::core
