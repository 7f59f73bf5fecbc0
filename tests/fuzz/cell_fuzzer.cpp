// The shortcuts for numbers and dates against the full parsers, and those against the sanitizers.

#include "base/buffer.h"
#include "tests/support/oracles.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cleave::core;
  if (size == 0) return 0;
  const Buffer text = Buffer::copy_of(std::string_view(data, size));
  if (compare_cell_parsers(text.view()) == Verdict::differs ||
      compare_number_kernels(text.view(), '.') == Verdict::differs)
    std::abort();
  for (const auto type :
       {cleave::Type::integer, cleave::Type::floating, cleave::Type::decimal, cleave::Type::timestamp}) {
    const Cell cell = Cell::of(text.view(), {.forced = type});
    const Reading reading = Reading::of(cell.evidence, type);
    if (reading.type.storage() == Storage::integers && !cell.evidence.has(Evidence::null_word))
      cell.as_integer(reading);
  }
  std::array<char, 16> bytes{};
  parse_decimal(text.view(), 4, bytes.data());
  parse_uuid(text.view(), bytes.data());
  return 0;
}
