#pragma once

// Parquet stores a column as its leaves: the numbers and texts at the ends of its lists and structs. A leaf has an
// entry for each value, null and empty list. Two levels tell where in a row the entry stands.

#include <string>
#include <vector>

#include "base/buffer.h"

namespace cleave::core {

/// With the numbers of parquet.thrift, as are the next two.
enum class Physical : std::uint8_t { boolean, int32, int64, int96, float32, float64, bytes, fixed_bytes };
enum class PageEncoding : std::uint8_t { plain = 0, plain_dictionary = 2, runs = 3, bit_packed = 4, dictionary = 8 };
enum class PageType : std::uint8_t { data = 0, dictionary = 2, data_v2 = 3 };

/// The bytes of a value, or 0 if the type does not settle them. A boolean takes one.
constexpr std::uint32_t width_of(Physical type) {
  constexpr std::uint8_t widths[] = {1, 4, 8, 12, 4, 8, 0, 0};
  return widths[static_cast<int>(type)];
}

struct Leaf {
  enum class Order : std::uint8_t { none, is_signed, is_unsigned };

  std::vector<std::string> path{};
  Physical type = Physical::bytes;
  /// Of a value, or 0 for texts and binaries.
  std::uint32_t width = 0;
  std::uint8_t max_repetition = 0;
  std::uint8_t max_definition = 0;
  /// How its statistics compare values.
  Order order = Order::none;
  /// The column that it belongs to.
  std::uint32_t field = 0;
};

/// A leaf's pages in one row group.
struct LeafPages {
  Leaf leaf{};
  /// Empty if LeafReader cannot read them.
  std::string codec{};
  std::uint64_t start = 0;
  std::uint64_t entries = 0;
  /// About what its values take.
  std::uint64_t bytes = 0;
};

/// Values as PLAIN spells them, but for booleans.
struct PlainValues {
  std::size_t count(const Leaf& leaf) const { return leaf.width > 0 ? bytes.size() / leaf.width : ends.size() / 4; }
  /// With the length that stands before a text.
  std::string_view at(const Leaf& leaf, std::size_t index) const {
    if (leaf.width > 0) return {bytes.data() + index * leaf.width, leaf.width};
    const auto all = ends.as<std::uint32_t>();
    return {bytes.data() + (index == 0 ? 0 : all[index - 1]), bytes.data() + all[index]};
  }

  Buffer bytes{};
  /// Where the widths vary: the end of each, in 32 bits.
  Buffer ends{};
};

/// Collects values. It throws once they pass 2 GiB.
class PlainBuilder {
 public:
  explicit PlainBuilder(const Leaf& leaf) : leaf_(leaf) {}

  void add(const PlainValues& values, std::span<const std::uint32_t> indices);
  void add(const PlainValues& values, std::size_t begin, std::size_t end);
  /// Throws if `more` bytes would be too many.
  void expect(std::size_t more);
  PlainValues finish() && { return {Buffer(std::move(bytes)), Buffer(std::move(ends))}; }

  Array<char> bytes;
  Array<std::uint32_t> ends;

 private:
  const Leaf& leaf_;
};

/// Whole rows of one leaf.
struct LeafRows {
  static constexpr std::size_t sections = 5;
  static LeafRows of(std::span<const Buffer> own) { return {own[0], own[1], {own[2], own[3]}, own[4]}; }
  void append_to(Block& block) const {
    block.insert(block.end(), {repetitions, definitions, values.bytes, values.ends, codes});
  }

  std::size_t value_count(const Leaf& leaf) const { return codes.empty() ? values.count(leaf) : codes.size() / 4; }
  std::size_t entries(const Leaf& leaf) const { return definitions.empty() ? value_count(leaf) : definitions.size(); }
  std::size_t rows(const Leaf& leaf) const;

  /// A byte for each entry. The first is empty outside lists, and the second if every entry has a value.
  Buffer repetitions{};
  Buffer definitions{};
  PlainValues values{};
  /// If there are any, `values` is a dictionary, and these are 32-bit indices into it.
  Buffer codes{};
};

/// The rows of each selection. Their dictionaries have only the values that they use, which keeps other parts' values
/// out. Unless `keeps_codes`, they have none.
std::vector<LeafRows> take_each(const Leaf& leaf, const LeafRows& rows,
                                std::span<const std::span<const std::uint32_t>> selections, bool keeps_codes);
LeafRows join_rows(const Leaf& leaf, std::span<const LeafRows> all);

}  // namespace cleave::core
