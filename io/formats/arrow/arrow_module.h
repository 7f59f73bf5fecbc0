#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "frame/arrow/arrow_type.h"
#include "io/formats/arrow/pages/leaf.h"
#include "io/output/output_file.h"
#include "io/table/table.h"

namespace cleave::core {

/// What a table has besides its columns, and hands on to the files that are written from it.
struct ColumnarNotes {
  static ColumnarNotes of(const std::string& packed);
  std::string packed() const;

  struct Leaf {
    std::string codec;
    bool has_dictionary = true;
    /// Parquet's ConvertedType, if it says what Arrow's type cannot, such as INTERVAL. Otherwise 0.
    int annotation = 0;
  };

  /// How to write a column of this path, which may be new.
  Leaf leaf(const std::string& path) const;

  Metadata metadata{};
  /// Parquet's columns by their dotted paths.
  std::map<std::string, Leaf> leaves{};
  /// For the columns that are new.
  std::string codec{};
  bool stores_arrow_schema = true;
  /// Nanoseconds came as INT96, and are written so: Spark refuses them in 64 bits.
  bool has_int96 = false;
};

/// How to read one file of a table.
struct ReaderNotes {
  static ReaderNotes of(const std::string& packed);
  std::string packed() const;

  /// The unit in which 64 bits hold all its INT96 times. With `either`, they are read as nanoseconds.
  enum class Int96 : std::uint8_t { none, either, nanoseconds, microseconds };
  Int96 int96 = Int96::none;
  /// The start and the step of a last field that is not stored, but counts the rows.
  std::optional<std::pair<std::int64_t, std::int64_t>> range{};
  /// For each field of a Parquet file; see TableFormat::stored_forms().
  std::vector<std::uint64_t> forms{};
};

/// Writes an Arrow file, batch by batch.
class IpcWriter {
 public:
  virtual ~IpcWriter() = default;
  virtual void write(ArrowArray& batch) = 0;
  /// Writes each dictionary once, from a batch without rows that has the entries of all earlier batches.
  virtual void close(ArrowArray& last) = 0;
};

/// Parquet and Arrow IPC, by Apache Arrow. Only the C interface crosses to it. Thread-safe. Failures name the input.
class ArrowModule {
 public:
  /// Throws, saying how to get it, if the build has none.
  static const ArrowModule& get();

  virtual FileHead read_head(const InputBytes& bytes) const = 0;

  /// Gives some fields of a row group, in batches of at most `rows` rows, until `visit` returns false. The fields are
  /// ascending, and so are the children of the type and the batch.
  using Visit = std::function<bool(const ArrowType& type, const ArrowArray& batch)>;
  virtual void read(const InputBytes& bytes, const ReaderNotes& notes, std::size_t group,
                    const std::vector<int>& fields, std::size_t rows, const Visit& visit) const = 0;

  /// All leaves of a Parquet file's row group.
  virtual std::vector<LeafPages> leaf_pages(const InputBytes& bytes, std::size_t group) const = 0;
  /// A file with the schema and metadata of this one, and no row groups.
  virtual Buffer without_rows(const InputBytes& bytes) const = 0;
  /// Like read(), for the one row group of a `file` that was made from some rows of `bytes`.
  virtual void read_excerpt(const InputBytes& bytes, const Buffer& file, const ReaderNotes& notes,
                            const std::vector<int>& fields, const Visit& visit) const = 0;
  /// The leaves of a Parquet file, and the form of each field.
  virtual std::pair<std::vector<Leaf>, std::vector<std::uint64_t>> leaves_of(const Buffer& file) const = 0;
  /// False unless the bytes are a page of exactly that size.
  virtual bool inflate(const std::string& codec, std::string_view bytes, std::span<char> into) const = 0;

  /// A whole Parquet file with the batch as its one row group. Without a batch it has only the schema and metadata.
  virtual Buffer parquet_file(const ArrowType& type, const ColumnarNotes& notes, ArrowArray* batch) const = 0;
  /// Replaces `out` by a page's bytes in one of Parquet's codecs.
  virtual void compress(const std::string& codec, std::string_view bytes, Array<char>& out) const = 0;
  virtual std::unique_ptr<IpcWriter> open_ipc(const ArrowType& type, OutputFile& file) const = 0;

 protected:
  ~ArrowModule() = default;
};

}  // namespace cleave::core
