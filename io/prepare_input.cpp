#include "base/text.h"
#include "io/input.h"
#include "io/read_options.h"
#include "io/stream.h"

namespace cleave::core {

Input prepare_input(Work& work, Input input, const std::string& encoding) {
  if (!input.is_stream && encoding.empty()) return input;
  auto stream = open_stream(work, input);
  if (!encoding.empty()) stream = transcode(std::move(stream), encoding, input.name);

  Array<char> block(Input::spool_block);
  std::uint64_t since_line_end = 0;
  while (const std::size_t count = stream->fill(block)) {
    const std::string_view bytes(block.data(), count);
    const bool has_line_end = bytes.find('\n') != std::string_view::npos || bytes.find('\r') != std::string_view::npos;
    since_line_end = has_line_end ? 0 : since_line_end + count;
    if (since_line_end > longest_record) {
      fail(printable(input.name), " has a record longer than the limit of ", size_text(longest_record));
    }
    input.spooled_blocks.push_back(work.spill()->append(bytes));
    input.spooled_size += count;
    if (count < block.size()) break;
  }
  input.is_spooled = true;
  return input;
}

}  // namespace cleave::core
