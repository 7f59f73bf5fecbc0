#include "io/formats/arrow/pages/number_frame.h"

#include <array>
#include <bit>

#include "io/formats/arrow/pages/thrift.h"

namespace cleave::core {
namespace {

constexpr std::size_t shortest_match = 3;
constexpr std::size_t largest_block = std::size_t{128} << 10;
constexpr std::size_t block_header_bytes = 3;
/// The headers of a block, of its literals and of its sequences.
constexpr std::size_t usual_block_overhead = 11;
constexpr std::size_t most_block_overhead = 13;

/// Where number `index` differs from the one before it.
std::uint64_t changed_bits(PlainNumbers numbers, std::size_t index) {
  const char* own = numbers.bytes.data() + index * numbers.width;
  const std::uint64_t changed = load_unaligned<std::uint64_t>(own) ^ load_unaligned<std::uint64_t>(own - numbers.width);
  return numbers.width == 8 ? changed : changed & UINT32_MAX;
}

/// The sequences of a block are all alike, so they take no bits.
class ZstdFrameWriter {
 public:
  ZstdFrameWriter(std::size_t content_bytes, Array<char>& out) : out_(out), left_(content_bytes) {
    constexpr std::uint32_t magic = 0xFD2FB528;
    constexpr std::uint8_t one_segment_of_stated_size = 0xA0;
    out_.clear();
    put(magic, 4);
    put(one_segment_of_stated_size, 1);
    put(content_bytes, 4);
  }

  void add_raw(std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += largest_block) {
      const std::string_view block = bytes.substr(at, largest_block);
      put_block_header(BlockType::raw, block.size(), block.size());
      out_.append(block);
    }
  }

  /// Adds a block with the numbers from `first` that share their high bytes with the one before, and with the next
  /// number in full. Returns how many that is.
  std::size_t add_run(PlainNumbers numbers, std::size_t first, std::size_t low_bytes) {
    // A stated offset costs bits, so only the first sequence has one, and the others repeat it.
    const std::size_t longest = has_offset_ ? largest_block / 8 - 1 : 1;
    const std::size_t limit = std::min(first + longest, numbers.size());
    std::size_t end = first;
    while (end < limit && changed_bits(numbers, end) >> 8 * low_bytes == 0) ++end;
    const std::size_t sequences = end - first;
    const std::string_view whole = numbers.bytes.substr(end * numbers.width, numbers.width);
    const std::size_t content_bytes = sequences * numbers.width + whole.size();
    if (sequences * (numbers.width - low_bytes) <= most_block_overhead && (has_offset_ || sequences == 0)) {
      add_raw(numbers.bytes.substr(first * numbers.width, content_bytes));
      return content_bytes / numbers.width;
    }

    const std::size_t literals = sequences * low_bytes + whole.size();
    const std::size_t literals_header_bytes = literals < 4096 ? 2 : 3;
    const std::size_t count_bytes = sequences < 128 ? 1 : 2;
    put_block_header(BlockType::compressed, literals_header_bytes + literals + count_bytes + 5, content_bytes);
    put(literals << 4 | (literals_header_bytes == 2 ? 0b0100 : 0b1100), literals_header_bytes);
    put_low_bytes(numbers, first, sequences, low_bytes);
    out_.append(whole);

    constexpr std::uint8_t one_symbol_in_each_table = 0b01010100;
    const std::size_t offset_value = std::exchange(has_offset_, true) ? 1 : numbers.width + 3;
    if (count_bytes == 2) put(128 + (sequences >> 8), 1);
    put(sequences, 1);
    put(one_symbol_in_each_table, 1);
    put(low_bytes, 1);
    put(std::bit_width(offset_value) - 1, 1);
    put(numbers.width - low_bytes - shortest_match, 1);
    // The bit stream: the offset's low bits, under the bit that marks the stream's end.
    put(offset_value, 1);
    return content_bytes / numbers.width;
  }

 private:
  enum class BlockType : std::uint8_t { raw = 0, compressed = 2 };

  void put(std::uint64_t number, std::size_t bytes) { std::memcpy(out_.extend(bytes), &number, sizeof number); }

  void put_block_header(BlockType type, std::size_t stored_bytes, std::size_t content_bytes) {
    left_ -= content_bytes;
    put(stored_bytes << 3 | static_cast<std::size_t>(type) << 1 | (left_ == 0 ? 1 : 0), block_header_bytes);
  }

  void put_low_bytes(PlainNumbers numbers, std::size_t first, std::size_t count, std::size_t low_bytes) {
    char* to = out_.extend(count * low_bytes);
    const char* from = numbers.bytes.data() + first * numbers.width;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * low_bytes, from + i * numbers.width, 8);
  }

  Array<char>& out_;
  std::size_t left_;
  bool has_offset_ = false;
};

void append_snappy_literals(std::string_view bytes, Array<char>& out) {
  constexpr std::size_t longest = 65536;
  constexpr std::uint32_t length_follows_in_two_bytes = 61 << 2;
  for (std::size_t at = 0; at < bytes.size(); at += longest) {
    const std::string_view literal = bytes.substr(at, longest);
    const std::uint32_t tag = (literal.size() - 1) << 8 | length_follows_in_two_bytes;
    std::memcpy(out.extend(3), &tag, sizeof tag);
    out.append(literal);
  }
}

}  // namespace

std::size_t best_low_bytes(PlainNumbers numbers) {
  if (numbers.width == 1) return 1;
  std::array<std::size_t, 9> by_changed_bytes{};
  for (std::size_t i = 1; i < numbers.size(); ++i)
    ++by_changed_bytes[(std::bit_width(changed_bits(numbers, i)) + 7) / 8];
  std::size_t best = numbers.width;
  std::size_t least_bytes = numbers.bytes.size();
  std::size_t blocks = numbers.size() - by_changed_bytes[0];
  for (std::size_t low_bytes = 1; low_bytes + shortest_match <= numbers.width; ++low_bytes) {
    blocks -= by_changed_bytes[low_bytes];
    const std::size_t bytes = numbers.size() * low_bytes + blocks * (usual_block_overhead + numbers.width - low_bytes);
    if (bytes >= least_bytes) continue;
    best = low_bytes;
    least_bytes = bytes;
  }
  return best;
}

void write_zstd_frame(std::string_view prefix, PlainNumbers numbers, std::size_t low_bytes, Array<char>& out) {
  CLEAVE_ASSERT(numbers.size() > 0 && low_bytes > 0);
  CLEAVE_ASSERT(low_bytes == numbers.width || low_bytes + shortest_match <= numbers.width);
  const std::size_t content_bytes = prefix.size() + numbers.bytes.size();
  ZstdFrameWriter frame(content_bytes, out);
  frame.add_raw(prefix);
  // No block may be larger than the content, as a compressed one would be in a tiny frame.
  if (low_bytes == numbers.width || content_bytes < 64) return frame.add_raw(numbers.bytes);
  frame.add_raw(numbers.bytes.substr(0, numbers.width));
  for (std::size_t next = 1; next < numbers.size();) next += frame.add_run(numbers, next, low_bytes);
}

void write_snappy_frame(std::string_view prefix, PlainNumbers numbers, std::size_t low_bytes, Array<char>& out) {
  constexpr std::size_t shortest_copy = 4;
  std::string size;
  thrift::append_varint(prefix.size() + numbers.bytes.size(), size);
  out.clear();
  out.append(size);
  append_snappy_literals(prefix, out);
  const std::size_t width = numbers.width;
  if (low_bytes + shortest_copy > width) return append_snappy_literals(numbers.bytes, out);
  append_snappy_literals(numbers.bytes.substr(0, width), out);

  const auto copy = static_cast<std::uint16_t>(width << 8 | (width - low_bytes - shortest_copy) << 2 | 1);
  char* at = out.extend(numbers.size() * (width + 1));
  for (std::size_t i = 1, count = numbers.size(); i < count; ++i) {
    const bool shares_high_bytes = changed_bits(numbers, i) >> 8 * low_bytes == 0;
    const std::size_t spelled = shares_high_bytes ? low_bytes : width;
    *at = static_cast<char>((spelled - 1) << 2);
    std::memcpy(at + 1, numbers.bytes.data() + i * width, 8);
    std::memcpy(at + 1 + spelled, &copy, sizeof copy);
    at += 1 + spelled + (shares_high_bytes ? sizeof copy : 0);
  }
  out.resize(at - out.data());
}

}  // namespace cleave::core
