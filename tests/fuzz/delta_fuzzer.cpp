// What cleave reads of a Delta table itself: deletion vectors, schemas and partition values.

#include "cleave/error.h"
#include "io/formats/delta/bitmap.h"
#include "io/formats/delta/schema.h"

namespace cleave::core {
namespace {

/// Reading rows in two steps gives what one step does.
void check_bitmap(std::uint8_t cardinality, std::string_view buckets) {
  const std::string bitmap = "\xD1\xD3\x39\x64" + std::string(buckets);
  constexpr std::uint32_t half = 300;
  const auto whole = rows_not_in(bitmap, cardinality, 0, 2 * half);
  const auto first = rows_not_in(bitmap, cardinality, 0, half);
  const auto second = rows_not_in(bitmap, cardinality, half, half);
  if (whole && (!first || !second || first->size() + second->size() != whole->size())) std::abort();
  if (whole && whole->size() + cardinality < 2 * half) std::abort();
}

void check_partition_value(std::uint8_t choice, std::string_view text) {
  const DataType types[] = {{Type::boolean},  {Type::integer, 8},
                            {Type::integer},  {Type::floating, 32},
                            {Type::floating}, {Type::decimal, 128, false, 9},
                            {Type::text},     {Type::binary},
                            {Type::date},     {Type::timestamp, 64, false, 6}};
  parse_partition_value(text, {"column", types[choice % std::size(types)]});
}

}  // namespace
}  // namespace cleave::core

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cleave::core;
  if (size == 0) return 0;
  const auto choice = static_cast<std::uint8_t>(data[0]);
  const std::string_view rest(data + 1, size - 1);
  check_bitmap(choice, rest);
  if (const auto bytes = decode_z85(rest); bytes && bytes->size() * 5 != rest.size() * 4) std::abort();
  try {
    if (choice < 128) check_partition_value(choice, rest);
    const std::string schema = R"({"type":"struct","fields":[{"name":"a","type":)" + std::string(rest) + "}]}";
    parse_delta_schema(schema, static_cast<ColumnMapping>(choice % 3));
  } catch (const cleave::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is right.
  }
  return 0;
}
