// The scanner of JSON arrays, and the reader of nested values. The first byte chooses where a guess starts.

#include "tests/support/json_oracles.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cleave::core;
  if (size < 2) return 0;
  const Buffer padded = Buffer::copy_of(std::string_view(data + 1, size - 1));
  const std::string_view text = padded.view();
  const std::size_t from = static_cast<std::uint8_t>(data[0]) % text.size();
  if (!agrees_on_brackets(text, from, size % 2 == 0) || !agrees_on_elements(text)) std::abort();
  if (judge_guess(text, from) == Guess::inconsistent || !survives_nesting(text)) std::abort();
  return 0;
}
