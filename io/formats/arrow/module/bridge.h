#pragma once

// What the readers and writers of the Arrow module share.

#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/result.h>

#include <stdexcept>

#include "io/formats/arrow/arrow_module.h"

namespace cleave::core {

/// Arrow's own failure. The module's entry points add which file it concerns.
struct ArrowFailure : std::runtime_error {
  using runtime_error::runtime_error;
};

void check(const arrow::Status& status);

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Gives Arrow cleave's own heap, so that each reuses the memory that the other frees.
arrow::MemoryPool* heap_pool();

/// The bytes must outlive it.
std::shared_ptr<arrow::io::RandomAccessFile> as_arrow_file(const InputBytes& bytes);

ArrowType type_of_schema(const arrow::Schema& schema);
std::shared_ptr<arrow::Schema> schema_of_type(const ArrowType& type);

/// Hands a batch on in slices of at most `rows` rows. Returns false once `visit` does.
bool hand_on(const arrow::RecordBatch& batch, std::size_t rows, const ArrowModule::Visit& visit);

/// A head with the schema's names and fields. `first_batch` is asked for the fields that hold dictionaries.
using FirstBatch = std::function<void(const std::vector<int>& fields, const ArrowModule::Visit& visit)>;
FileHead head_of_schema(const arrow::Schema& schema, ColumnarNotes notes, const FirstBatch& first_batch);

FileHead read_ipc_head(const InputBytes& bytes);
void read_ipc(const InputBytes& bytes, std::size_t group, const std::vector<int>& fields, std::size_t rows,
              const ArrowModule::Visit& visit);
std::unique_ptr<IpcWriter> write_ipc(const ArrowType& type, OutputFile& file);

}  // namespace cleave::core
