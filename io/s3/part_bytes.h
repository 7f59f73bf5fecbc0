#pragma once

#include <memory>
#include <vector>

#include "base/array.h"
#include "base/spill.h"

namespace cleave::core {

/// The size of an upload's part with this number, from 0. The store takes 10,000 parts of 5 MiB to 5 GiB, and nobody
/// knows how long a file will get, so parts grow.
std::uint64_t upload_part_size(std::size_t number);

/// The bytes of one part, from their writing until the store has them. All parts of a process share a bound on memory,
/// and what is beyond it waits in the job's spill. Belongs to one thread at a time.
class PartBytes {
 public:
  PartBytes() = default;
  ~PartBytes();
  PartBytes(const PartBytes&) = delete;
  PartBytes& operator=(const PartBytes&) = delete;

  std::uint64_t size() const { return size_; }
  void append(std::string_view bytes);
  void read(std::uint64_t offset, std::span<char> into) const;

  /// Waits until few enough parts of this process are being sent. This one then counts until it is destroyed.
  void wait_for_turn();

 private:
  struct Chunk {
    std::uint64_t begin = 0;
    std::uint64_t size = 0;
    /// Empty if the bytes are in the spill.
    Array<char> bytes{};
    std::uint64_t spill_offset = 0;
  };

  std::vector<Chunk> chunks_;
  std::uint64_t size_ = 0;
  std::uint64_t weight_in_flight_ = 0;
  std::shared_ptr<Spill> spill_;
};

}  // namespace cleave::core
