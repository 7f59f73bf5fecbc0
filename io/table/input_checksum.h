#pragma once

// The checksum of an input, as docs/output.md defines it. It is a sum over blocks of the file, so that pieces which are
// read in any order and on any node can each bring their share.

#include "base/hash.h"
#include "io/input/stream.h"
#include "io/table/table.h"

namespace cleave::core {

class Job;

/// Such as "xxh3:ce82fd3352fcb6ec". The prefix says whether it is the file's plain XXH3.
std::string input_checksum_text(const Written& content);

/// The blocks whose last byte is among `bytes`, which were read from `offset`. It reads what the first block lacks.
std::vector<BlockHash> hash_blocks_ending_in(const InputBytes& input, std::uint64_t offset, std::string_view bytes);

/// Gives every input its `content`. `hashed` has the blocks of each file that the scan saw; the others are read now.
void settle_checksums(Job& job, Table& table, std::vector<std::vector<BlockHash>> hashed);

/// Takes the checksum of the bytes that pass through it.
class ChecksummedStream final : public Stream {
 public:
  explicit ChecksummedStream(std::unique_ptr<Stream> source) : source_(std::move(source)) {}

  std::size_t read(std::span<char> into) override;
  /// Reads what is left, such as padding that a decoder had no use for.
  Written finish();

 private:
  std::unique_ptr<Stream> source_;
  /// Its checksum lacks the last block, which is in `block_`.
  Written seen_;
  Checksum block_;
  bool has_ended_ = false;
};

}  // namespace cleave::core
