#include "io/input/input.h"

#include "base/serialize.h"
#include "base/text.h"
#include "io/read_ahead.h"

namespace cleave::core {

void fail_changed(const Input& input) { fail(printable(input.name), " changed while it was being read"); }

InputBytes::InputBytes(const Work& work, const Input& input) : input_(input), spill_(work.spill()) {
  if (input.is_spooled) return;
  CLEAVE_ASSERT(!input.is_stream);
  FileSystem& file_system = file_system_of(input.path);
  if (work.node() != input.node && file_system.is_local() && file_system.stat(input.path).stamp != input.stamp) {
    fail("not every node sees the same file ", printable(input.path),
         "; put it on a file system that they share, or use load ", flag("upload"));
  }
  file_ = file_system.has_latency() ? ReadAhead::of(work)->open({input.path, input.name, input.stamp})
                                    : file_system.open(input.path, input.name);
}

void InputBytes::read(std::uint64_t offset, std::span<char> into) const {
  if (!held_.empty() && offset <= held_.size() && into.size() <= held_.size() - offset) {
    view_of(held_).copy(into.data(), into.size(), offset);
    return;
  }
  if (!input_.is_spooled) {
    if (file_->read_at(offset, into) != into.size() || file_->stamp() != input_.stamp) fail_changed(input_);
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
  CLEAVE_ASSERT(offset <= size());
  count = std::min(count, size() - offset);
  read(offset, {out.extend(count), count});
}

void InputBytes::hold_if_small() {
  constexpr std::uint64_t largest_held = std::uint64_t{256} << 10;
  if (size() > largest_held) return;
  Array<char> all;
  append(0, size(), all);
  held_ = std::move(all);
}

CLEAVE_SERIALIZE(Input, path, name, label, is_stream, stamp, node, id, format, is_prepared, origin, notes, is_spooled,
                 spooled_size, spooled_blocks, content)

}  // namespace cleave::core
