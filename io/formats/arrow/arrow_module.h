#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "frame/arrow/arrow_type.h"
#include "frame/arrow/c_data.h"
#include "io/input/input.h"
#include "io/output/output_file.h"
#include "io/table/table.h"

namespace cleave::core {

/// What a Parquet or Arrow file has besides its columns, and what is written from it keeps.
struct ColumnarNotes {
  static ColumnarNotes of(const std::string& packed);
  std::string packed() const;

  struct Leaf {
    std::string codec;
    bool has_dictionary = true;
    void serialize(auto& archive) { archive(codec, has_dictionary); }
  };

  /// How to write a column of this path, which may be new.
  Leaf leaf(const std::string& path) const;

  /// The schema's, in the encoding of the C interface.
  std::string metadata{};
  /// Parquet's columns by their dotted paths.
  std::map<std::string, Leaf> leaves{};
  /// For the columns that are new.
  std::string codec{};
  bool stores_arrow_schema = true;

  void serialize(auto& archive) { archive(metadata, leaves, codec, stores_arrow_schema); }
};

/// Writes an Arrow file, batch by batch.
class IpcWriter {
 public:
  virtual ~IpcWriter() = default;
  virtual void write(ArrowArray& batch) = 0;
  virtual void close() = 0;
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
  virtual void read(const InputBytes& bytes, const TableFile& file, std::size_t group, const std::vector<int>& fields,
                    std::size_t rows, const Visit& visit) const = 0;

  /// A whole Parquet file: with the batch as its one row group, or else with none but with all metadata.
  virtual Buffer parquet_file(const ArrowType& type, const ColumnarNotes& notes, ArrowArray* batch) const = 0;
  /// Replaces `out` by a page's bytes in one of Parquet's codecs.
  virtual void compress(const std::string& codec, std::string_view bytes, Array<char>& out) const = 0;
  virtual std::unique_ptr<IpcWriter> open_ipc(const ArrowType& type, OutputFile& file) const = 0;

 protected:
  ~ArrowModule() = default;
};

}  // namespace cleave::core
