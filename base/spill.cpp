#include "base/spill.h"

#include <fcntl.h>

#include "base/text.h"

namespace cleave::core {

const File& Spill::file() const {
  const Lock lock(mutex_);
  if (!file_) file_ = std::make_unique<File>(File::temporary(folder_));
  return *file_;
}

std::uint64_t Spill::append(std::string_view bytes) {
  const std::uint64_t offset = size_.fetch_add(bytes.size());
  file().write_at(offset, bytes);
  return offset;
}

void Spill::read(std::uint64_t offset, std::span<char> into) const {
  if (file().read_at(offset, into) != into.size()) fail("a temporary file in ", folder_, " was cut short");
}

void Spill::drop(std::uint64_t offset, std::uint64_t size) const {
  fallocate(file().descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

Spill::Stored Spill::store(const Block& block) {
  constexpr std::size_t alignment = 8;  // Sections are read back together, and hold arrays of words.
  Stored stored;
  stored.starts.reserve(block.size());
  stored.sizes.reserve(block.size());
  Array<char> joined;
  joined.reserve(bytes_of(block) + block.size() * alignment);
  for (const Buffer& section : block) {
    joined.resize((joined.size() + alignment - 1) / alignment * alignment, 0);
    stored.starts.push_back(joined.size());
    stored.sizes.push_back(static_cast<std::uint32_t>(section.size()));
    joined.append(section.view());
  }
  const std::uint64_t offset = append(view_of(joined));
  for (std::uint64_t& start : stored.starts) start += offset;
  return stored;
}

void Spill::restore(const Stored& stored, std::size_t first, std::size_t count, Block& out) const {
  if (count == 0) return;
  const std::size_t last = first + count - 1;
  CLEAVE_ASSERT(last < stored.sizes.size());
  Array<char> bytes(stored.starts[last] + stored.sizes[last] - stored.starts[first]);
  read(stored.starts[first], bytes);
  const Buffer joined(std::move(bytes));
  for (std::size_t i = first; i <= last; ++i) {
    out.push_back(joined.slice(stored.starts[i] - stored.starts[first], stored.sizes[i]));
  }
}

}  // namespace cleave::core
