#include "frame/chunk.h"

#include <doctest/doctest.h>

#include <bit>
#include <set>

#include "base/text.h"
#include "frame/chunk_format.h"
#include "frame/join.h"
#include "frame/kernels.h"
#include "frame/row_marks.h"
#include "tests/support/frames.h"

namespace cleave::core {

TEST_CASE("every encoding decodes, takes and factors to exactly what went in") {
  on_every_target([] {
    std::set<std::string> encodings;
    Random random(1);
    for (int trial = 0; trial < 1500; ++trial) {
      CAPTURE(trial);
      Block owner;
      const Values values = random_values(random, static_cast<Storage>(trial % 3), 1 + random.next_below(700), owner);
      const Buffer chunk = encode(values);
      encodings.insert(encoding_of(chunk));
      REQUIRE(spell(decode(chunk)) == spell(values));

      std::vector<std::uint32_t> rows(1 + random.next_below(values.size()));
      for (std::uint32_t& row : rows) row = random.next_below(values.size());
      REQUIRE(spell(decode(take(chunk, rows))) == spell(values.gather(rows)));

      rows.clear();
      for (std::uint32_t row = 0; row < values.size(); ++row) {
        if (row == 0 || random.next_below(10) < (row % 300 < 200 ? 8 : 4)) rows.push_back(row);
      }
      REQUIRE(spell(decode(take(chunk, rows))) == spell(values.gather(rows)));

      const Factors factors = factor(chunk);
      REQUIRE(spell(factors.choices.empty() ? decode(chunk) : factors.values.gather(factors.choices)) == spell(values));
    }
    for (const char* encoding : {"constant", "sparse", "bits", "packed 8", "packed 16", "packed 32", "packed 64",
                                 "scaled 8", "scaled 32", "double", "dictionary 8", "plain"}) {
      CHECK_MESSAGE(encodings.contains(encoding), encoding);
    }
  });
}

TEST_CASE("decimals unpack to the bits that a division gives") {
  on_every_target([] {
    Random random(2);
    std::vector<std::int64_t> integers(100'000);
    std::vector<double> found(integers.size());
    for (int places = 0; places <= 15; ++places) {
      CAPTURE(places);
      for (std::int64_t& integer : integers)
        integer = static_cast<std::int64_t>(random.next()) >> (13 + random.next_below(51));
      const auto scale = static_cast<double>(powers_of_ten[places]);
      unpack_decimals(reinterpret_cast<const char*>(integers.data()), 64, integers.size(), 0, scale, found.data());
      REQUIRE(std::ranges::equal(integers, found, [scale](std::int64_t integer, double value) {
        return std::bit_cast<std::uint64_t>(static_cast<double>(integer) / scale) ==
               std::bit_cast<std::uint64_t>(value);
      }));
    }
  });
}

TEST_CASE("chunks with and without nulls are appended") {
  Random random(2);
  for (int trial = 0; trial < 300; ++trial) {
    Block owner;
    Values joined;
    std::vector<std::optional<std::string>> expected;
    for (int piece = 0; piece < 4; ++piece) {
      const Values values = random_values(random, static_cast<Storage>(trial % 3), 1 + random.next_below(40), owner);
      owner.push_back(encode(values));
      decode_onto(owner.back(), joined);
      for (const auto& value : spell(values)) expected.push_back(value);
    }
    REQUIRE(spell(joined) == expected);
  }
}

TEST_CASE("chunks are joined into one with the same values") {
  Random random(3);
  for (int trial = 0; trial < 3000; ++trial) {
    Block owner;
    Block chunks;
    for (std::size_t left = 1 + random.next_below(3); left > 0; --left)
      chunks.push_back(
          encode(random_values(random, static_cast<Storage>(trial % 3), 1 + random.next_below(400), owner)));
    Values joined;
    for (const Buffer& chunk : chunks) decode_onto(chunk, joined);
    REQUIRE(spell(decode(join_chunks(std::vector<ChunkView>(chunks.begin(), chunks.end())))) == spell(joined));
  }
}

TEST_CASE("parts of chunks, which keep their bases and null codes, are joined and bounded") {
  on_every_target([] {
    Random random(5);
    for (int trial = 0; trial < 900; ++trial) {
      CAPTURE(trial);
      Block owner;
      std::vector<ChunkView> parts;
      std::vector<std::optional<std::string>> expected;
      for (std::uint64_t left = 1 + random.next_below(3); left > 0; --left) {
        const Values values = random_values(random, static_cast<Storage>(trial % 3), 1 + random.next_below(400), owner);
        std::vector<std::uint32_t> rows(1 + random.next_below(values.size()));
        for (std::uint32_t& row : rows) row = random.next_below(values.size());
        const Buffer part = owner.emplace_back(take(encode(values), rows));
        parts.emplace_back(part);
        std::ranges::copy(spell(values.gather(rows)), std::back_inserter(expected));
        if (values.storage != Storage::integers) continue;
        const auto [least, greatest] = integer_bounds(part);
        for (const std::uint32_t row : rows)
          REQUIRE((values.is_null(row) || (least <= values.integers[row] && values.integers[row] <= greatest)));
      }
      REQUIRE(spell(decode(join_chunks(parts))) == expected);
    }
  });
}

TEST_CASE("marked rows are those that their numbers would take") {
  on_every_target([] {
    std::set<std::string> encodings;
    Random random(6);
    for (int trial = 0; trial < 900; ++trial) {
      CAPTURE(trial);
      Block owner;
      const Values values = random_values(random, static_cast<Storage>(trial % 3), 1 + random.next_below(700), owner);
      Array<std::uint32_t> numbers(values.size());
      std::array<std::vector<std::uint32_t>, 2> rows;
      for (std::uint32_t row = 0; row < numbers.size(); ++row) {
        numbers[row] = random.next_below(2 + trial % 7);
        if (numbers[row] < 3) rows[numbers[row] % 2].push_back(row);
      }
      std::array marks{RowMarks(numbers.size()), RowMarks(numbers.size())};
      for (std::uint32_t number = 0; number < 3; ++number) marks[number % 2].mark(numbers, number);
      const std::optional<Block> taken = RowMarks::take_each(encode(values), marks);
      for (std::size_t i = 0; taken && i < rows.size(); ++i) {
        encodings.insert(encoding_of((*taken)[i]));
        REQUIRE(spell(decode((*taken)[i])) == spell(values.gather(rows[i])));
      }
    }
    for (const char* encoding : {"packed 8", "packed 16", "packed 32", "packed 64", "dictionary 8"})
      CHECK_MESSAGE(encodings.contains(encoding), encoding);
  });
}

TEST_CASE("chunks that are taken end to end are those taken one by one") {
  Random random(4);
  for (int trial = 0; trial < 500; ++trial) {
    const std::size_t rows = 1 + random.next_below(400);
    Block owner;
    Block columns;
    for (int column = 0; column < 4; ++column)
      columns.push_back(encode(random_values(random, static_cast<Storage>(random.next_below(3)), rows, owner)));
    std::vector<std::vector<std::uint32_t>> lists(random.next_below(5));
    for (std::vector<std::uint32_t>& list : lists) {
      list.resize(1 + random.next_below(rows));
      for (std::uint32_t& row : list) row = random.next_below(rows);
    }
    std::vector<std::uint32_t> waves(lists.size());
    for (std::uint32_t& wave : waves) wave = random.next_below(2);
    const Block taken =
        take_end_to_end(columns, std::vector<std::span<const std::uint32_t>>(lists.begin(), lists.end()), waves);
    REQUIRE(taken.size() == lists.size());
    for (std::size_t i = 0; i < lists.size(); ++i) {
      std::size_t at = 0;
      for (const Buffer& column : columns) {
        const Buffer chunk = taken[i].slice(at, taken[i].size() - at);
        REQUIRE(spell(decode(chunk)) == spell(decode(column).gather(lists[i])));
        at += ChunkHeader::aligned(ChunkView(chunk).header.size());
      }
      REQUIRE(at == taken[i].size());
    }
  }
}

TEST_CASE("times in whole seconds take 32 bits") {
  Values times;
  for (std::int64_t i = 0; i < 1000; ++i) times.integers.push_back((1'700'000'000 + i * 31'001) * 1'000'000);
  CHECK(encoding_of(encode(times)) == "packed 32");
}

TEST_CASE("many parts are joined, though a few have another scale or more texts than a byte can number") {
  Random random(8);
  for (int trial = 0; trial < 60; ++trial) {
    Block owner;
    std::vector<ChunkView> parts;
    std::vector<std::optional<std::string>> expected;
    for (int part = 0; part < 40; ++part) {
      Values values{trial % 2 == 0 ? Storage::floats : Storage::bytes};
      values.resize(100);
      for (std::size_t row = 0; row < values.size(); ++row) {
        const std::uint64_t number = random.next_below(9) + part * (trial / 2 % 9);
        if (trial % 2 == 0) values.floats[row] = static_cast<double>(number) / 4;
        if (trial % 2 == 1) values.texts[row] = owner.emplace_back(Buffer::copy_of(cat("label ", number))).view();
        if (trial % 3 == 0 && random.next_below(20) == 0) values.set_null(row);
      }
      const bool is_odd = trial % 2 == 0 && random.next_below(15) == 0 && !values.is_null(0);
      if (is_odd) values.floats[0] = -0.0;
      const std::size_t first = is_odd && trial % 4 == 0 ? 1 : 0;
      const Array<std::uint32_t> all = first_numbers(values.size());
      const auto rows = std::span(all).subspan(first);
      parts.emplace_back(owner.emplace_back(take(encode(values), rows)));
      std::ranges::copy(spell(values.gather(rows)), std::back_inserter(expected));
    }
    REQUIRE(spell(decode(join_chunks(parts))) == expected);
  }
}

TEST_CASE("texts of any length are gathered end to end") {
  on_every_target([] {
    Random random(9);
    for (int trial = 0; trial < 400; ++trial) {
      Array<char> bytes(0);
      std::vector<std::uint32_t> offsets{0};
      std::vector<std::uint32_t> rows;
      std::string expected;
      for (std::uint32_t row = 0, count = 1 + random.next_below(30); row < count; ++row) {
        const std::size_t longest = std::array{10, 80, 180, 600}[random.next_below(9) == 0 ? 3 : trial % 4];
        const std::string text(random.next_below(longest), static_cast<char>('A' + row));
        bytes.append(text);
        offsets.push_back(bytes.size());
        if (random.next_below(3) == 0) continue;
        rows.push_back(row);
        expected += text;
      }
      const Buffer exact = Buffer::copy_of(bytes);
      Array<char> out(expected.size() + room_after_texts);
      REQUIRE(std::string(out.data(), gather_texts(exact.view(), offsets, rows, out.data())) == expected);
    }
  });
}

}  // namespace cleave::core
