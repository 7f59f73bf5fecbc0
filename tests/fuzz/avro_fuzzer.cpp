// Avro's header, schema and records against the sanitizers. Records that decode must come back the same once written.

#include <numeric>

#include "cleave/error.h"
#include "frame/chunk.h"
#include "io/formats/avro/arrow_types.h"
#include "io/formats/avro/container.h"
#include "io/formats/avro/record_encoder.h"
#include "io/formats/avro/record_reader.h"
#include "io/formats/avro/schema_text.h"
#include "io/formats/avro/skip.h"

namespace {

using namespace cleave::core;
using namespace cleave::core::avro;

/// The fuzzer would take long to find valid JSON, so an input may also choose one of these by its first byte.
const std::string schemas[] = {
    R"({"type":"record","name":"R","fields":[{"name":"a","type":["null","long"]},{"name":"b","type":"string"},
        {"name":"c","type":["int","null"]},{"name":"d","type":"boolean"},{"name":"e","type":"float"}]})",
    R"({"type":"record","name":"n.R","fields":[{"name":"a","type":{"type":"enum","name":"E","symbols":["x","y"]}},
        {"name":"b","type":{"type":"map","values":["E","null","bytes",{"type":"array","items":"double"}]}}]})",
    R"({"type":"record","name":"R","fields":[{"name":"a","type":["null","R",{"type":"map","values":"R"}]},
        {"name":"b","type":{"type":"array","items":{"type":"long","logicalType":"timestamp-micros"}}}]})",
    R"([{"type":"bytes","logicalType":"decimal","precision":9},{"type":"string","logicalType":"uuid"},
        {"type":"fixed","name":"D","size":12,"logicalType":"duration"},{"type":"int","logicalType":"time-millis"},
        {"type":"fixed","name":"F","size":3,"logicalType":"decimal","precision":5,"scale":2}])"};

Block decode_all(const AvroSchema& schema, const Schema& columns, std::string_view records, std::uint64_t rows) {
  std::vector<std::uint32_t> all(columns.size());
  std::iota(all.begin(), all.end(), 0);
  RecordReader reader(schema, all, rows, records.size());
  reader.read(records, rows);
  Block chunks;
  for (const std::uint32_t column : all) chunks.push_back(reader.chunk_of(column, columns[column]));
  return chunks;
}

Array<char> encode_all(const AvroSchema& schema, const Schema& columns, const Block& chunks, std::uint64_t rows) {
  std::vector<Values> values;
  for (const Buffer& chunk : chunks) values.push_back(decode(chunk));
  const RecordEncoder encoder(schema, columns);
  Array<char> records(0);
  for (std::size_t row = 0; row < rows; ++row) encoder.append(values, row, records);
  return records;
}

Schema columns_of(const AvroSchema& schema) {
  Schema columns;
  for (const AvroField& field : schema.columns()) columns.push_back(column_type_of(field).field());
  return columns;
}

void check_records(const std::string& json, std::string_view bytes) {
  constexpr std::uint64_t most_rows = 50;
  const AvroSchema schema(json);
  const auto [rows, size] = RecordReader(schema, {}, 0, 0).count_whole_records(bytes, most_rows);
  const Schema columns = columns_of(schema);
  const Block chunks = decode_all(schema, columns, bytes.substr(0, size), rows);
  const AvroSchema written(schema_text(columns, &schema));
  const Array<char> once = encode_all(written, columns, chunks, rows);
  try {
    Cursor plainly(bytes);
    for (std::uint64_t row = 0; row < rows; ++row) skip_value(schema.root(), plainly, -1);
    if (plainly.at != bytes.data() + size) std::abort();
    const Schema again = columns_of(written);
    const Array<char> twice = encode_all(written, again, decode_all(written, again, view_of(once), rows), rows);
    if (view_of(once) != view_of(twice)) std::abort();
  } catch (...) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size == 0) return 0;
  const Buffer input = Buffer::copy_of(std::string_view(data, size));
  const std::string_view bytes = input.view();
  try {
    if (const auto chosen = static_cast<unsigned char>(bytes[0]); chosen < std::size(schemas)) {
      check_records(schemas[chosen], bytes.substr(1));
    } else if (bytes.starts_with(magic)) {
      Cursor cursor(bytes);
      const Header header = Header::read(cursor);
      check_records(header.schema, cursor.take(BlockHead::read(cursor).bytes));
    } else {
      const std::size_t end = std::min(bytes.find('\0'), size - 1);
      check_records(std::string(bytes.substr(0, end)), bytes.substr(end + 1));
    }
  } catch (const Damage&) {
    return 0;
  } catch (const cleave::Error&) {
    return 0;
  }
  return 0;
}
