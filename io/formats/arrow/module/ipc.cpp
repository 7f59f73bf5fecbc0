#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>

#include "base/text.h"
#include "io/formats/arrow/module/bridge.h"

namespace cleave::core {
namespace {

/// A stream has no index of its batches, so it counts as one group.
bool is_stream(const InputBytes& bytes) {
  Array<char> start;
  bytes.append(0, 6, start);
  return view_of(start) != "ARROW1";
}

arrow::ipc::IpcReadOptions reading_fields(const std::vector<int>& fields) {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.memory_pool = heap_pool();
  options.included_fields = fields;
  return options;
}

class FileStream final : public arrow::io::OutputStream {
 public:
  explicit FileStream(OutputFile& file) : file_(file) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> Tell() const override { return offset_; }

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    try {
      file_.write({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    } catch (const Error& error) {
      return arrow::Status::IOError(error.what());
    }
    offset_ += size;
    return {};
  }

 private:
  OutputFile& file_;
  std::int64_t offset_ = 0;
};

/// Arrow's own file writer sends a growing dictionary as deltas, which Polars cannot read. Readers find dictionaries
/// through the footer, so each can be written once, after the batches.
class IpcFileWriter final : public IpcWriter {
 public:
  IpcFileWriter(const ArrowType& type, OutputFile& file)
      : schema_(schema_of_type(type)), ids_(*schema_), stream_(file) {
    options_.use_threads = false;
    options_.memory_pool = heap_pool();
    writer_ = checked(arrow::ipc::internal::MakePayloadFileWriter(&stream_, schema_, options_));
    report(writer_->Start());
    arrow::ipc::IpcPayload payload;
    put(arrow::ipc::GetSchemaPayload(*schema_, options_, ids_, &payload), payload);
  }

  void write(ArrowArray& batch) override {
    arrow::ipc::IpcPayload payload;
    put(arrow::ipc::GetRecordBatchPayload(*checked(arrow::ImportRecordBatch(&batch, schema_)), options_, &payload),
        payload);
  }

  void close(ArrowArray& last) override {
    const auto batch = checked(arrow::ImportRecordBatch(&last, schema_));
    for (const auto& [id, entries] : checked(arrow::ipc::CollectDictionaries(*batch, ids_))) {
      arrow::ipc::IpcPayload payload;
      put(arrow::ipc::GetDictionaryPayload(id, entries, options_, &payload), payload);
    }
    report(writer_->Close());
  }

 private:
  void put(const arrow::Status& made, const arrow::ipc::IpcPayload& payload) {
    report(made.ok() ? writer_->WritePayload(payload) : made);
  }

  static void report(const arrow::Status& status) {
    if (!status.ok()) fail(status.IsIOError() ? "" : "cannot write this table as Arrow: ", status.message());
  }

  std::shared_ptr<arrow::Schema> schema_;
  arrow::ipc::DictionaryFieldMapper ids_;
  arrow::ipc::IpcWriteOptions options_;
  FileStream stream_;
  std::unique_ptr<arrow::ipc::internal::IpcPayloadWriter> writer_;
};

}  // namespace

FileHead read_ipc_head(const InputBytes& bytes) {
  std::shared_ptr<arrow::Schema> schema;
  std::vector<RowGroup> groups;
  if (is_stream(bytes)) {
    schema = checked(arrow::ipc::RecordBatchStreamReader::Open(as_arrow_file(bytes), reading_fields({})))->schema();
    groups.push_back({.bytes = UINT64_MAX});
  } else {
    const auto reader = checked(arrow::ipc::RecordBatchFileReader::Open(as_arrow_file(bytes), reading_fields({})));
    schema = reader->schema();
    const auto count = static_cast<std::uint32_t>(reader->num_record_batches());
    for (std::uint32_t number = 0; number < count; ++number)
      groups.push_back({.number = number, .bytes = bytes.size() / count});
  }
  FileHead head = head_of_schema(*schema, {}, [&](const std::vector<int>& fields, const ArrowModule::Visit& visit) {
    if (!groups.empty()) read_ipc(bytes, 0, fields, 1, visit);
  });
  head.groups = std::move(groups);
  return head;
}

void read_ipc(const InputBytes& bytes, std::size_t group, const std::vector<int>& fields, std::size_t rows,
              const ArrowModule::Visit& visit) {
  const auto pass = [&](const arrow::RecordBatch& batch) {
    check(batch.ValidateFull());
    return hand_on(batch, rows, visit);
  };
  if (!is_stream(bytes)) {
    const auto reader = checked(arrow::ipc::RecordBatchFileReader::Open(as_arrow_file(bytes), reading_fields(fields)));
    pass(*checked(reader->ReadRecordBatch(static_cast<int>(group))));
    return;
  }
  const auto reader = checked(arrow::ipc::RecordBatchStreamReader::Open(as_arrow_file(bytes), reading_fields(fields)));
  while (const auto batch = checked(reader->Next())) {
    if (!pass(*batch)) return;
  }
}

std::unique_ptr<IpcWriter> write_ipc(const ArrowType& type, OutputFile& file) {
  return std::make_unique<IpcFileWriter>(type, file);
}

}  // namespace cleave::core
