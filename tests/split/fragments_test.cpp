#include "split/fragments.h"

#include <doctest/doctest.h>

#include <set>

#include "tests/support/frames.h"

namespace cleave::core {
namespace {

Values integers_of_bits(Random& random, unsigned bits, std::size_t rows) {
  Values values{Storage::integers};
  values.resize(rows);
  const bool has_nulls = random.next_below(2) == 0;
  for (std::size_t row = 0; row < rows; ++row) {
    values.integers[row] = static_cast<std::int64_t>(random.next() >> (64 - bits));
    if (has_nulls && random.next_below(10) == 0) values.set_null(row);
  }
  return values;
}

}  // namespace

TEST_CASE("a segment reads the rows that its senders gave it, packed or not") {
  constexpr std::size_t segments = 3;
  constexpr std::size_t columns = 5;
  Random random(1);
  std::set<std::uint32_t> packed_widths;
  for (unsigned trial = 0; trial < 400; ++trial) {
    CAPTURE(trial);
    Block owner;
    std::array<Block, segments> received;
    std::array<std::array<std::vector<std::optional<std::string>>, columns>, segments> expected;
    for (int sender = 0; sender < 3; ++sender) {
      std::vector<std::uint32_t> segment_of(1 + random.next_below(900));
      for (std::uint32_t& segment : segment_of) segment = random.next_below(segments);
      Block chunks;
      for (std::size_t column = 0; column < columns; ++column) {
        const Values values = column < 2
                                  ? integers_of_bits(random, 1 + (trial + 7 * column) % 40, segment_of.size())
                                  : random_values(random, static_cast<Storage>(column - 2), segment_of.size(), owner);
        chunks.push_back(encode(values));
        const auto spelled = spell(values);
        for (std::size_t row = 0; row < spelled.size(); ++row)
          expected[segment_of[row]][column].push_back(spelled[row]);
      }
      Block fragments = make_fragments(chunks, Grouping(segment_of, segments), segments);
      if (sender != 1) pack_fragments(fragments);
      for (std::size_t segment = 0; segment < segments; ++segment) {
        received[segment].push_back(fragments[segment]);
        if (!fragments[segment].empty()) packed_widths.insert(ChunkView(fragments[segment]).header.packed_width);
      }
    }
    for (std::size_t segment = 0; segment < segments; ++segment) {
      FragmentReader reader(received[segment]);
      for (const auto& column : expected[segment])
        REQUIRE(spell(trial % 2 == 0 ? reader.next_column() : decode(reader.next_chunk())) == column);
      REQUIRE(reader.at_end());
    }
  }
  for (const std::uint32_t width : {0, 2, 7, 9, 15, 17, 30}) CHECK_MESSAGE(packed_widths.contains(width), width);
}

}  // namespace cleave::core
