#include "frame/bundles.h"

#include <doctest/doctest.h>

#include <numeric>
#include <set>

#include "frame/stored_block.h"
#include "split/fragments.h"
#include "tests/support/frames.h"

namespace cleave::core {
namespace {

/// What the chunks of a column have in common. Each has its own range, order of texts and share of nulls.
struct ColumnShape {
  explicit ColumnShape(Random& random)
      : storage(static_cast<Storage>(random.next_below(3))),
        bits(1 + random.next_below(storage == Storage::bytes ? 11 : 34)),
        least(std::array<std::int64_t, 4>{0, -1000, INT64_MIN,
                                          INT64_MAX - (std::int64_t{1} << 36)}[random.next_below(4)]) {}

  Values draw(Random& random, std::size_t rows, Block& owner) const {
    if (random.next_below(60) == 0) return random_values(random, storage, rows, owner);
    const std::uint64_t offset = random.next_below(4);
    const std::uint64_t percent_null = std::array{0, 0, 0, 0, 10, 10, 99, 100}[random.next_below(8)];
    Values values{storage};
    values.resize(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      const auto number = static_cast<std::int64_t>((random.next() >> (64 - bits)) + (bits > 1 ? offset : 0));
      if (storage == Storage::integers) values.integers[row] = least + number;
      if (storage == Storage::floats) values.floats[row] = static_cast<double>(number - 7) / 100;
      if (storage == Storage::bytes)
        values.texts[row] = owner.emplace_back(Buffer::copy_of("label " + std::to_string(number))).view();
      if (random.next_below(100) < percent_null) values.set_null(row);
    }
    return values;
  }

  Storage storage;
  std::uint64_t bits;
  std::int64_t least;
};

using Spelled = std::vector<std::optional<std::string>>;

}  // namespace

TEST_CASE("bundled columns arrive with the values that were sent") {
  constexpr std::size_t segments = 2;
  std::set<std::size_t> bundle_counts;
  on_every_target([&] {
    Random random(1);
    for (int trial = 0; trial < 150; ++trial) {
      CAPTURE(trial);
      std::vector<ColumnShape> shapes;
      for (std::size_t count = 1 + random.next_below(24); shapes.size() < count;) shapes.emplace_back(random);
      Block owner;
      std::vector<Block> senders(1 + random.next_below(4));
      std::vector<CodeSurvey> surveys(shapes.size());
      for (Block& chunks : senders) {
        const std::size_t rows = segments + random.next_below(700);
        Schema schema;
        for (const ColumnShape& shape : shapes) {
          chunks.push_back(encode(shape.draw(random, rows, owner)));
          schema.push_back({"", {shape.storage == Storage::bytes ? Type::text : Type::integer}});
        }
        // Restored chunks do not know the limit of their codes.
        if (trial % 3 == 0) chunks = load_block(Buffer(store_block(chunks)), schema, rows).value();
        for (std::size_t column = 0; column < shapes.size(); ++column)
          surveys[column].add(CodeSurvey::of(chunks[column]));
      }

      const Bundling bundling(surveys);
      std::array<Block, segments> received;
      std::vector expected(segments, std::vector<Spelled>(shapes.size()));
      for (const Block& chunks : senders) {
        std::vector<std::uint32_t> segment_of(rows_of(chunks.front()));
        for (std::size_t row = 0; row < segment_of.size(); ++row)
          segment_of[row] = row < segments ? row : random.next_below(segments);
        for (std::size_t column = 0; column < shapes.size(); ++column) {
          const Spelled spelled = spell(decode(chunks[column]));
          for (std::size_t row = 0; row < spelled.size(); ++row)
            expected[segment_of[row]][column].push_back(spelled[row]);
        }
        bundle_counts.insert(bundling.bundles(chunks).count);
        const Block fragments = make_fragments(bundling.loose(chunks), Grouping(segment_of, segments), segments, 1,
                                               bundling.bundles(chunks));
        for (std::size_t segment = 0; segment < segments; ++segment) received[segment].push_back(fragments[segment]);
      }
      for (std::size_t segment = 0; segment < segments; ++segment) {
        const Block columns = bundling.unpack(FragmentReader(received[segment]).rest(false));
        REQUIRE(columns.size() == shapes.size());
        for (std::size_t column = 0; column < shapes.size(); ++column) {
          REQUIRE(spell(decode(columns[column])) == expected[segment][column]);
          const ChunkView view(columns[column]);
          REQUIRE(view.code_bound() >= view.largest_code());
        }
      }
    }
  });
  for (const std::size_t count : {0, 1, 2, 3}) CHECK_MESSAGE(bundle_counts.contains(count), count);
}

TEST_CASE("a column that is mostly sparse stays out of bundles") {
  Values values{Storage::integers};
  values.integers.resize(10'000, 0);
  values.integers[5] = 1'000'000;
  const Block sparse(4, encode(values));
  std::iota(values.integers.begin(), values.integers.end(), 0);
  const Block dense(4, encode(values));
  CHECK(Bundling(std::vector(4, CodeSurvey::of(sparse.front()))).bundles(sparse).count == 0);
  CHECK(Bundling(std::vector(4, CodeSurvey::of(dense.front()))).bundles(dense).count == 1);
}

}  // namespace cleave::core
