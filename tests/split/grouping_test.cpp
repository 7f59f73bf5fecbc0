#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <vector>

#include "frame/chunk.h"
#include "frame/kernels.h"
#include "split/assignment.h"
#include "split/bit_planes.h"
#include "split/keys/key_numbering.h"
#include "split/keys/md5.h"
#include "split/permutation.h"
#include "split/tickets.h"
#include "tests/support/frames.h"

namespace cleave::core {

TEST_CASE("a grouping lists the rows of each number in their order") {
  on_every_target([] {
    Random random(1);
    for (int trial = 0; trial < 400; ++trial) {
      const std::size_t count = std::array{1, 2, 8, 9, 100, 100'000}[trial % 6];
      std::vector<std::uint32_t> numbers(random.next_below(300));
      std::map<std::uint32_t, std::vector<std::uint32_t>> expected;
      std::vector<std::uint32_t> order(trial % 5 == 0 ? numbers.size() : 0);
      for (std::uint32_t& row : order) row = random.next_below(1000);
      for (std::uint32_t row = 0; row < numbers.size(); ++row)
        expected[numbers[row] = random.next_below(count)].push_back(order.empty() ? row : order[row]);
      const Grouping grouping(numbers, count, order);
      REQUIRE(std::ranges::equal(grouping.present, expected, {}, {}, [](const auto& entry) { return entry.first; }));
      for (std::size_t i = 0; i < grouping.present.size(); ++i)
        REQUIRE(std::ranges::equal(grouping.rows[i], expected[grouping.present[i]]));
    }
  });
}

TEST_CASE("few numbers are counted, and renumbered by tables of any size") {
  on_every_target([] {
    Random random(2);
    for (int trial = 0; trial < 200; ++trial) {
      const std::size_t kinds = 1 + trial % few_numbers;
      Array<std::uint32_t> numbers(random.next_below(2000));
      std::array<std::uint32_t, few_numbers> counts{};
      for (std::uint32_t& number : numbers) ++counts[number = few_numbers - 1 - random.next_below(kinds)];
      REQUIRE(count_few_numbers(numbers) == counts);

      Array<std::uint32_t> table(1 + trial % 20);
      for (std::uint32_t& entry : table) entry = random.next_below(UINT32_MAX);
      std::vector<std::uint32_t> expected;
      for (std::uint32_t& number : numbers) expected.push_back(table[number = random.next_below(table.size())]);
      renumber_ids(table, numbers);
      REQUIRE(std::ranges::equal(numbers, expected));
    }
  });
}

TEST_CASE("numbers that are dealt out by bit planes reach the marked rows in their order") {
  on_every_target([] {
    Random random(3);
    for (int trial = 0; trial < 300; ++trial) {
      const int planes = trial % 4;
      const std::size_t rows = 1 + random.next_below(700);
      const std::size_t words = (rows + 63) / 64;
      const std::uint64_t chance = random.next_below(11);
      Array<std::uint64_t> marks(words, 0);
      Array<std::uint32_t> dealt(0);
      std::vector<std::uint32_t> expected(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        if (random.next_below(10) >= chance) continue;
        marks[row / 64] |= std::uint64_t{1} << row % 64;
        dealt.push_back(expected[row] = random.next_below(1U << planes));
      }
      Array<std::uint64_t> bits(words, 0);
      Array<std::uint64_t> of_rows(planes * words, 0);
      for (int plane = 0; plane < planes; ++plane) {
        extract_plane(dealt, plane, bits.data());
        deposit_bits(bits.data(), marks, &of_rows[plane * words]);
      }
      Array<std::uint32_t> numbers(rows, 99);
      join_planes(of_rows.data(), planes, numbers);
      REQUIRE(std::ranges::equal(numbers, expected));
    }
  });
}

TEST_CASE("a grouping of draws is right, also if they are far from even") {
  Random random(5);
  for (const std::size_t count : {9, 150, 3000}) {
    for (const std::size_t drawn : {count, count / 4, std::size_t{1}}) {
      std::vector<std::uint32_t> numbers(20'000);
      for (std::uint32_t& number : numbers) number = count - 1 - random.next_below(drawn);
      const Grouping expected(numbers, count);
      const Grouping grouping = Grouping::of_draws(numbers, count, 1 / static_cast<double>(count));
      REQUIRE(grouping.present == expected.present);
      REQUIRE(std::ranges::equal(grouping.rows, expected.rows, std::ranges::equal));
    }
  }
}

TEST_CASE("tickets of any width put rows and buckets in their places") {
  on_every_target([] {
    Random random(6);
    for (const TicketForm form : {TicketForm{0, 0}, {9, 1}, {12, 4}, {12, 5}, {12, 20}, {12, 21}}) {
      const std::size_t rows = std::size_t{1} << form.place_bits;
      std::vector<std::uint64_t> places(rows);
      Permutation(rows, 1).fill(0, places);
      std::vector<std::uint32_t> buckets(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        buckets[row] = random.next_below(std::uint64_t{1} << form.bucket_bits);
        places[row] += row % 3 * rows;
      }
      std::vector<std::uint32_t> segments = buckets;
      Array<char> tickets(rows * form.width() / 8);
      make_tickets(form, places, segments.data(), tickets.data());
      const SortedTickets sorted = sort_tickets(form, Buffer(std::move(tickets)));
      for (std::size_t row = 0; row < rows; ++row) {
        REQUIRE(segments[row] == row % 3);
        REQUIRE(sorted.rows[places[row] % rows] == row);
        REQUIRE(sorted.buckets[places[row] % rows] == buckets[row]);
      }
    }
  });
}

TEST_CASE("texts are numbered as they first come, apart from null and whatever their bytes") {
  Random random(2);
  KeyNumbering numbering;
  std::map<std::optional<std::string>, std::size_t> expected;
  for (int chunk = 0; chunk < 12; ++chunk) {
    Block owner;
    Values texts{Storage::bytes};
    texts.resize(3000);
    for (std::size_t row = 0; row < texts.size(); ++row) {
      std::string text(std::array{0, 1, 2, 14, 40}[random.next_below(5)], '\xFF');
      if (random.next_below(10) > 0)
        text.insert(random.next_below(2) * text.size(), std::to_string(random.next_below(3000)));
      texts.texts[row] = owner.emplace_back(Buffer::copy_of(text)).view();
      if (chunk % 2 == 1 && random.next_below(50) == 0) texts.set_null(row);
    }
    if (chunk == 6) numbering.expect(100'000);
    const Array<std::uint32_t> ids = numbering.number(std::array{encode(texts)});
    const auto spelled = spell(texts);
    for (std::size_t row = 0; row < ids.size(); ++row)
      REQUIRE(ids[row] == expected.try_emplace(spelled[row], expected.size()).first->second);
  }
}

TEST_CASE("few keys, and then many, are numbered as they first come") {
  Random random(3);
  KeyTable table;
  std::map<std::string, std::size_t> expected;
  for (std::size_t variety = 3; variety < 400; variety += 5) {
    Block owner;
    std::vector<std::string_view> keys;
    const std::size_t lengths = std::array{41, 8, 9}[variety % 3];
    while (keys.size() < 700) {
      // They differ only in their length, or in one byte anywhere.
      const std::size_t number = random.next_below(variety);
      std::string key(number % lengths, '\0');
      if (!key.empty()) key[number % key.size()] = static_cast<char>(number / lengths * 0x41);
      keys.push_back(owner.emplace_back(Buffer::copy_of(key + "rest")).view().substr(0, key.size()));
    }
    std::vector<std::uint32_t> ids(keys.size());
    table.intern(keys, ids.data());
    for (std::size_t i = 0; i < keys.size(); ++i)
      REQUIRE(ids[i] == expected.try_emplace(std::string(keys[i]), expected.size()).first->second);
  }
}

TEST_CASE("MD5 gives the digests of RFC 1321 in every lane") {
  const std::vector<std::pair<std::string, std::uint64_t>> known{
      {"", 0xD41D8CD98F00B20},
      {"abc", 0x900150983CD24FB},
      {"abcdefghijklmnopqrstuvwxyz", 0xC3FCD3D76192E40},
      {"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", 0xD174AB98D277D9F}};
  on_every_target([&] {
    Random random(4);
    Block owner;
    std::vector<std::string_view> texts;
    std::vector<std::uint64_t> expected;
    while (texts.size() < 301) {
      const auto& [text, prefix] = known[random.next_below(known.size())];
      texts.push_back(owner.emplace_back(Buffer::copy_of(text)).view());
      expected.push_back(prefix);
    }
    std::vector<std::uint64_t> prefixes(texts.size());
    md5_prefixes(texts, prefixes.data());
    CHECK(prefixes == expected);
  });
}

}  // namespace cleave::core
