// The vector scanner against the plain state machine. The first byte chooses the dialect.

#include "base/buffer.h"
#include "tests/support/oracles.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cleave::core;
  if (size == 0) return 0;
  const std::array<Dialect, 6> dialects{{{","}, {"\t", false}, {";", true, true}, {"", false}, {"::"}, {" "}}};
  const Buffer text = Buffer::copy_of(std::string_view(data + 1, size - 1));
  if (compare_scanners(text.view(), dialects[static_cast<std::uint8_t>(data[0]) % dialects.size()]) == Verdict::differs)
    std::abort();
  if (!agrees_on_unquoting(std::array{text.view(), text.view().substr(size / 2)})) std::abort();
  return 0;
}
