#pragma once

#include "base/buffer.h"
#include "frame/values.h"
#include "io/formats/avro/schema.h"

namespace cleave::core::avro {

/// Writes the rows of decoded columns as records. Thread-safe.
class RecordEncoder {
 public:
  /// `schema` is what schema_text() made of the columns, and must outlive this.
  RecordEncoder(const AvroSchema& schema, const Schema& columns);
  ~RecordEncoder();

  /// Throws, naming the column, for a value that its Avro type cannot hold exactly.
  void append(std::span<const Values> columns, std::size_t row, Array<char>& out) const;

 private:
  class ValueEncoder;
  std::vector<ValueEncoder> columns_;
};

}  // namespace cleave::core::avro
