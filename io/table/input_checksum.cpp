#include "io/table/input_checksum.h"

#include "io/input/read_hints.h"
#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t checksum_block_size = std::uint64_t{1} << 20;

/// An empty file has one, which is empty.
std::uint64_t blocks_in(std::uint64_t bytes) { return bytes == 0 ? 1 : (bytes - 1) / checksum_block_size + 1; }

std::uint64_t checksum_share_of(const BlockHash& block) { return (2 * block.number + 1) * block.hash; }

/// `end` is the end of the block, and the rest is read.
BlockHash hash_block(const InputBytes& input, std::uint64_t number, std::string_view end) {
  const std::uint64_t begin = number * checksum_block_size;
  Array<char> start(0);
  if (const std::uint64_t lacking = std::min(checksum_block_size, input.size() - begin) - end.size(); lacking > 0)
    input.append(begin, lacking, start);
  Checksum checksum;
  checksum.add(view_of(start));
  checksum.add(end);
  return {number, checksum.value()};
}

struct HashBlocks {
  static constexpr std::string_view name = "io.hash_blocks";
  std::vector<Input> inputs;
  /// The input, and the block's number in it.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> blocks;
  std::shared_ptr<TablePass> pass{};

  /// The scan before it has told the order of the files.
  void setup(Work& work) { pass = std::make_shared<TablePass>(work, std::span<const TableFile>()); }
  void serialize(auto& archive) { archive(inputs, blocks); }

  BlockHash map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    return hash_block(InputBytes(work, inputs[blocks[item].first]), blocks[item].second, "");
  }
};

}  // namespace

std::string input_checksum_text(const Written& content) {
  return (content.bytes <= checksum_block_size ? "xxh3:" : "xxh3-1m:") + hex_text(content.checksum);
}

std::vector<BlockHash> hash_blocks_ending_in(const InputBytes& input, std::uint64_t offset, std::string_view bytes) {
  std::vector<BlockHash> hashes;
  while (!bytes.empty()) {
    const std::uint64_t number = offset / checksum_block_size;
    const std::uint64_t count = std::min((number + 1) * checksum_block_size, input.size()) - offset;
    if (count > bytes.size()) break;
    hashes.push_back(hash_block(input, number, bytes.substr(0, count)));
    bytes.remove_prefix(count);
    offset += count;
  }
  return hashes;
}

void settle_checksums(Job& job, Table& table, std::vector<std::vector<BlockHash>> hashed) {
  HashBlocks rest;
  for (std::size_t file = 0; file < table.files.size(); ++file) {
    Input& input = table.files[file].input;
    rest.inputs.push_back(input);
    if (input.is_spooled) continue;
    input.content = {input.size(), 0};
    // A piece that guessed its start wrong was read twice.
    std::vector<bool> is_counted(blocks_in(input.size()));
    for (const BlockHash& block : hashed[file]) {
      if (!is_counted[block.number]) input.content.checksum += checksum_share_of(block);
      is_counted[block.number] = true;
    }
    for (std::size_t number = 0; number < is_counted.size(); ++number) {
      if (!is_counted[number]) rest.blocks.emplace_back(file, number);
    }
  }
  if (rest.blocks.empty()) return;
  const std::vector<BlockHash> hashes = run(job, rest, spread(rest.blocks.size(), table.nodes));
  for (std::size_t i = 0; i < hashes.size(); ++i)
    table.files[rest.blocks[i].first].input.content.checksum += checksum_share_of(hashes[i]);
}

std::size_t ChecksummedStream::read(std::span<char> into) {
  const std::size_t count = has_ended_ ? 0 : source_->read(into);
  has_ended_ = count == 0;
  for (std::string_view bytes(into.data(), count); !bytes.empty();) {
    if (seen_.bytes > 0 && seen_.bytes % checksum_block_size == 0)
      seen_.checksum += checksum_share_of({seen_.bytes / checksum_block_size - 1, std::exchange(block_, {}).value()});
    const std::string_view some = bytes.substr(0, checksum_block_size - seen_.bytes % checksum_block_size);
    block_.add(some);
    seen_.bytes += some.size();
    bytes.remove_prefix(some.size());
  }
  return count;
}

Written ChecksummedStream::finish() {
  for (Array<char> rest(65536); !has_ended_;) read(rest);
  return {seen_.bytes, seen_.checksum + checksum_share_of({blocks_in(seen_.bytes) - 1, block_.value()})};
}

}  // namespace cleave::core
