#include "io/input/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {

void fail_changed(const Input& input) { fail(printable(input.name), " changed while it was being read"); }

InputBytes::InputBytes(const Work& work, const Input& input) : input_(input), spill_(work.spill()) {
  if (input.is_spooled) return;
  const bool found_here = work.node() == input.node;
  if (found_here || access(input.path.c_str(), R_OK) == 0) file_ = File(input.path, O_RDONLY, input.name);
  if (!found_here && !(file_.is_open() && file_.stamp() == input.stamp)) {
    fail("not every node sees the same file ", printable(input.path),
         "; put it on a file system that they share, or use load ", flag("upload"));
  }
}

void InputBytes::read(std::uint64_t offset, std::span<char> into) const {
  if (!input_.is_spooled) {
    if (file_.read_at(offset, into) != into.size() || file_.stamp() != input_.stamp) fail_changed(input_);
    return;
  }
  while (!into.empty()) {
    const std::size_t within = offset % Input::spool_block;
    const std::size_t count = std::min(into.size(), Input::spool_block - within);
    spill_->read(input_.spooled_blocks.at(offset / Input::spool_block) + within, into.first(count));
    offset += count;
    into = into.subspan(count);
  }
}

void InputBytes::append(std::uint64_t offset, std::uint64_t count, Array<char>& out) const {
  count = std::min(count, size() - offset);
  read(offset, {out.extend(count), count});
}

CLEAVE_SERIALIZE(Input, path, name, label, is_stream, stamp, node, id, format, is_spooled, spooled_size, spooled_blocks)

}  // namespace cleave::core
