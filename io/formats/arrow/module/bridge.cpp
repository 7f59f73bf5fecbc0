#include "io/formats/arrow/module/bridge.h"

#include <arrow/buffer.h>
#include <arrow/type.h>
#include <parquet/exception.h>

#include <algorithm>

#include "base/text.h"
#include "frame/arrow/import.h"
#include "io/formats/arrow/module/parquet.h"

namespace cleave::core {
namespace {

class InputFile final : public arrow::io::RandomAccessFile {
 public:
  explicit InputFile(const InputBytes& bytes) : bytes_(bytes), size_(static_cast<std::int64_t>(bytes.size())) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Result<std::int64_t> Tell() const override { return offset_; }
  arrow::Status Seek(std::int64_t offset) override {
    offset_ = offset;
    return {};
  }

  using RandomAccessFile::ReadAt;
  arrow::Result<std::int64_t> Read(std::int64_t count, void* out) override {
    ARROW_ASSIGN_OR_RAISE(count, available(offset_, count));
    try {
      bytes_.read(offset_, {static_cast<char*>(out), static_cast<std::size_t>(count)});
    } catch (const Error& error) {
      return arrow::Status::IOError(error.what());
    }
    offset_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(count, available(offset_, count));
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(count, heap_pool()));
    ARROW_RETURN_NOT_OK(Read(count, buffer->mutable_data()));
    return buffer;
  }

 private:
  arrow::Result<std::int64_t> available(std::int64_t offset, std::int64_t count) const {
    if (offset < 0 || offset > size_ || count < 0) return arrow::Status::IOError("an offset lies outside the file");
    return std::min(count, size_ - offset);
  }

  const InputBytes& bytes_;
  std::int64_t size_;
  std::int64_t offset_ = 0;
};

bool has_dictionary(const ArrowType& type) {
  return type.shape.kind == ArrowShape::dictionary || std::ranges::any_of(type.children, has_dictionary);
}

/// Runs `body`, and words Arrow's failures as `problem` and the reason.
template <class Body>
auto guarded(const std::string& problem, Body body) {
  try {
    return body();
  } catch (const ArrowFailure& failure) {
    fail(problem, ": ", failure.what());
  } catch (const parquet::ParquetException& failure) {
    fail(problem, ": ", failure.what());
  }
}

bool is_parquet(const InputBytes& bytes) { return bytes.input().format->name == "parquet"; }

std::string unreadable(const InputBytes& bytes) {
  return cat(printable(bytes.input().name), " cannot be read as ", is_parquet(bytes) ? "Parquet" : "Arrow",
             ", and may be damaged or cut off");
}

class Module final : public ArrowModule {
 public:
  FileHead read_head(const InputBytes& bytes) const override {
    return guarded(unreadable(bytes),
                   [&] { return is_parquet(bytes) ? read_parquet_head(bytes) : read_ipc_head(bytes); });
  }

  void read(const InputBytes& bytes, const ReaderNotes& notes, std::size_t group, const std::vector<int>& fields,
            std::size_t rows, const Visit& visit) const override {
    guarded(unreadable(bytes), [&] {
      is_parquet(bytes) ? read_parquet(open_parquet(bytes), notes.int96 == ReaderNotes::Int96::microseconds, group,
                                       fields, rows, visit)
                        : read_ipc(bytes, group, fields, rows, visit);
    });
  }

  std::vector<LeafPages> leaf_pages(const InputBytes& bytes, std::size_t group) const override {
    return guarded(unreadable(bytes), [&] { return leaf_pages_in(bytes, group); });
  }

  Buffer without_rows(const InputBytes& bytes) const override {
    return guarded(unreadable(bytes), [&] { return file_without_rows(*open_parquet(bytes)->metadata()); });
  }

  void read_excerpt(const InputBytes& bytes, const Buffer& file, const ReaderNotes& notes,
                    const std::vector<int>& fields, const Visit& visit) const override {
    guarded(unreadable(bytes), [&] {
      read_parquet(open_parquet(file), notes.int96 == ReaderNotes::Int96::microseconds, 0, fields, INT32_MAX, visit);
    });
  }

  std::pair<std::vector<Leaf>, std::vector<std::uint64_t>> leaves_of(const Buffer& file) const override {
    return guarded("cannot write this table as Parquet", [&] {
      ParquetFile opened = open_parquet(file);
      const auto metadata = opened->metadata();
      const FileHead head = head_of_schema(*schema_of_parquet(std::move(opened), false), {}, [](auto&&...) {});
      return std::pair(leaves_in(*metadata->schema()), forms_in(*metadata->schema(), head.schema));
    });
  }

  bool inflate(const std::string& codec, std::string_view bytes, std::span<char> into) const override {
    return guarded("cannot read this Parquet file", [&] { return inflate_page(codec, bytes, into); });
  }

  Buffer parquet_file(const ArrowType& type, const ColumnarNotes& notes, ArrowArray* batch) const override {
    return guarded("cannot write this table as Parquet", [&] { return write_parquet(type, notes, batch); });
  }

  void compress(const std::string& codec, std::string_view bytes, Array<char>& out) const override {
    guarded("cannot write this table as Parquet", [&] { compress_page(codec, bytes, out); });
  }

  std::unique_ptr<IpcWriter> open_ipc(const ArrowType& type, OutputFile& file) const override {
    return guarded("cannot write this table as Arrow", [&] { return write_ipc(type, file); });
  }
};

}  // namespace

void check(const arrow::Status& status) {
  if (!status.ok()) throw ArrowFailure(status.message().substr(0, status.message().find('\n')));
}

std::shared_ptr<arrow::io::RandomAccessFile> as_arrow_file(const InputBytes& bytes) {
  return std::make_shared<InputFile>(bytes);
}

ArrowType type_of_schema(const arrow::Schema& schema) {
  Released<ArrowSchema> exported;
  check(arrow::ExportSchema(schema, &exported));
  return ArrowType::of(exported);
}

std::shared_ptr<arrow::Schema> schema_of_type(const ArrowType& type) {
  Released<ArrowSchema> exported;
  type.export_to(exported);
  return checked(arrow::ImportSchema(&exported));
}

bool hand_on(const arrow::RecordBatch& batch, std::size_t rows, const ArrowModule::Visit& visit) {
  const ArrowType type = type_of_schema(*batch.schema());
  for (std::int64_t first = 0; first == 0 || first < batch.num_rows(); first += static_cast<std::int64_t>(rows)) {
    Released<ArrowArray> exported;
    check(arrow::ExportRecordBatch(*batch.Slice(first, static_cast<std::int64_t>(rows)), &exported));
    if (!visit(type, exported)) return false;
  }
  return true;
}

FileHead head_of_schema(const arrow::Schema& schema, ColumnarNotes notes, const FirstBatch& first_batch) {
  ArrowType type = type_of_schema(schema);
  std::vector<int> fields;
  for (int field = 0; field < schema.num_fields(); ++field) {
    if (has_dictionary(type.children[field])) fields.push_back(field);
  }
  if (!fields.empty()) {
    first_batch(fields, [&](const ArrowType& /*read*/, const ArrowArray& batch) {
      for (std::size_t i = 0; i < fields.size(); ++i) keep_categories(type.children[fields[i]], *batch.children[i]);
      return false;
    });
  }
  notes.metadata = type.metadata;
  FileHead head{.names = schema.field_names(), .header_is_certain = true, .format_notes = notes.packed()};
  for (const ArrowType& child : type.children) head.schema.push_back(child.field());
  return head;
}

extern "C" const void* cleave_module() {
  static const Module module;
  return static_cast<const ArrowModule*>(&module);
}

}  // namespace cleave::core
