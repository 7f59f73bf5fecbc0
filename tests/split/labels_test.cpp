#include <doctest/doctest.h>

#include <map>

#include <algorithm>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/text.h"
#include "split/labels/balance_labels.h"
#include "split/labels/bands.h"
#include "split/labels/cell_items.h"
#include "split/labels/label_text.h"

namespace cleave::core {
namespace {

using Rows = std::vector<std::vector<std::uint32_t>>;
using Counts = std::vector<std::uint64_t>;

/// Low labels are commoner.
Rows random_rows(Random& random, std::size_t count, std::uint32_t labels, std::uint32_t most_in_a_row) {
  Rows rows;
  while (rows.size() < count) {
    std::set<std::uint32_t> own;
    for (std::uint64_t i = random.next_below(most_in_a_row + 1); i > 0; --i)
      own.insert(random.next_below(random.next_below(labels) + 1));
    rows.emplace_back(own.begin(), own.end());
  }
  return rows;
}

LabelTable table_of(const Rows& rows) {
  Counts totals;
  for (const auto& row : rows) {
    for (const std::uint32_t label : row) {
      totals.resize(std::max<std::size_t>(totals.size(), label + 1));
      ++totals[label];
    }
  }
  std::vector<std::uint32_t> by_rarity(totals.size());
  std::iota(by_rarity.begin(), by_rarity.end(), 0);
  std::ranges::stable_sort(by_rarity, {}, [&](std::uint32_t label) { return totals[label]; });
  LabelTable table;
  std::vector<std::uint32_t> numbers(totals.size());
  for (const std::uint32_t label : by_rarity) {
    numbers[label] = table.totals.size();
    if (totals[label] > 0) table.totals.push_back(totals[label]);
  }
  for (const auto& row : rows) {
    for (const std::uint32_t label : row) table.labels.push_back(numbers[label]);
    table.starts.push_back(table.labels.size());
  }
  return table;
}

Counts random_sizes(Random& random, std::uint64_t rows, std::size_t parts) {
  const bool are_equal = random.next_below(2) == 0;
  Counts sizes(parts);
  for (std::uint64_t row = 0; row < rows; ++row)
    ++sizes[are_equal ? row % parts : random.next_below(random.next_below(parts) + 1)];
  return sizes;
}

Counts sizes_of(const LabelTable& table, std::span<const std::uint32_t> part_of, std::size_t parts) {
  Counts sizes(parts);
  for (std::size_t item = 0; item < table.items(); ++item) sizes.at(part_of[item]) += table.rows_of_item(item);
  return sizes;
}

bool is_within_one_row(const LabelTable& table, std::span<const std::uint32_t> part_of, const Counts& sizes) {
  const auto rows = static_cast<std::int64_t>(std::reduce(sizes.begin(), sizes.end()));
  const Array<std::uint32_t> counts = table.count_in_parts(part_of, sizes.size());
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    const auto share = static_cast<std::int64_t>(table.totals[cell / sizes.size()] * sizes[cell % sizes.size()]);
    if (std::abs(counts[cell] * rows - share) >= rows) return false;
  }
  return true;
}

Array<std::uint32_t> balanced(const LabelTable& table, const Counts& sizes, std::uint64_t seed) {
  LabelSource source{table.totals, [&]() -> const LabelTable& { return table; }};
  if (!table.has_groups()) {
    source.free_rows = [&](const Settling& settling) {
      FreeRows free;
      settling.add(table, 0, free);
      return free;
    };
  }
  BalancedLabels result = balance_labels(source, sizes, seed, [] {});
  if (result.split_key) {
    Array<std::uint32_t> parts = settled_parts(sizes, *result.split_key, 0, table.items());
    for (std::size_t i = 0; i < result.free_rows.size(); ++i) parts[result.free_rows[i]] = result.part_of_item[i];
    result.part_of_item = std::move(parts);
  }
  CHECK(std::ranges::equal(result.counts, table.count_in_parts(result.part_of_item, sizes.size())));
  return std::move(result.part_of_item);
}

TEST_CASE("the search is within one row wherever any split of a tiny table is") {
  std::size_t impossible = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const LabelTable table = table_of(random_rows(random, 1 + random.next_below(9), 6, 6));
    const Counts sizes = random_sizes(random, table.items(), 1 + random.next_below(3));
    std::vector<std::uint32_t> any;
    for (std::uint32_t part = 0; part < sizes.size(); ++part) any.insert(any.end(), sizes[part], part);
    bool is_possible = is_within_one_row(table, any, sizes);
    while (!is_possible && std::ranges::next_permutation(any).found) is_possible = is_within_one_row(table, any, sizes);
    impossible += is_possible ? 0 : 1;

    const Array<std::uint32_t> part_of = balanced(table, sizes, seed);
    CHECK(sizes_of(table, part_of, sizes.size()) == sizes);
    CHECK(is_within_one_row(table, part_of, sizes) == is_possible);
  }
  CHECK(impossible > 0);
}

TEST_CASE("sparse labels come within one row, for any number of parts") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::size_t rows = seed < 2 ? 150'000 : 200 + random.next_below(3000);
    const LabelTable table = table_of(random_rows(random, rows, 1 + random.next_below(300), 4));
    const Counts sizes = random_sizes(random, rows, 2 + random.next_below(seed % 5 == 4 ? 150 : 9));
    const Array<std::uint32_t> part_of = balanced(table, sizes, seed);
    CHECK(sizes_of(table, part_of, sizes.size()) == sizes);
    CHECK(is_within_one_row(table, part_of, sizes));
  }
}

TEST_CASE("the few rows that tell two common labels apart are found in a large table") {
  Rows rows(200'000);
  for (std::size_t row = 0; row < rows.size(); row += 2) rows[row] = {0, 1};
  for (std::size_t row = 1; row < rows.size(); row += 4000) rows[row] = {1};
  const LabelTable table = table_of(rows);
  const Counts sizes(5, 40'000);
  CHECK(is_within_one_row(table, balanced(table, sizes, 0), sizes));
}

TEST_CASE("over many seeds each row visits each fold about equally") {
  Random random(1);
  const LabelTable table = table_of(random_rows(random, 101, 40, 4));
  Counts visits(table.items() * 4);
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const Array<std::uint32_t> part_of = balanced(table, {26, 25, 25, 25}, seed);
    for (std::size_t row = 0; row < part_of.size(); ++row) ++visits[row * 4 + part_of[row]];
  }
  CHECK(std::ranges::min(visits) > 170);
  CHECK(std::ranges::max(visits) < 340);
}

LabelTable grouped(const LabelTable& rows, std::span<const std::uint32_t> group_of, std::size_t groups) {
  LabelTable table{.sizes = Array<std::uint32_t>(groups, 0), .totals = rows.totals};
  std::vector<std::map<std::uint32_t, std::uint32_t>> counts(groups);
  for (std::size_t row = 0; row < rows.items(); ++row) {
    ++table.sizes[group_of[row]];
    for (const std::uint32_t label : rows.labels_of(row)) ++counts[group_of[row]][label];
  }
  for (const auto& own : counts) {
    for (const auto& [label, count] : own) {
      table.labels.push_back(label);
      table.entry_rows.push_back(count);
    }
    table.starts.push_back(table.labels.size());
  }
  return table;
}

TEST_CASE("small groups give exact sizes, and labels within one row") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const LabelTable rows = table_of(random_rows(random, 2000, 30, 3));
    std::vector<std::uint32_t> group_of(rows.items());
    for (std::uint32_t row = 0; row < group_of.size(); ++row)
      group_of[row] = row < 1000 ? row : random.next_below(1000);
    const LabelTable groups = grouped(rows, group_of, 1000);
    const Counts sizes = random_sizes(random, rows.items(), 2 + seed % 4);
    const Array<std::uint32_t> part_of_group = balanced(groups, sizes, seed);
    for (std::uint32_t& number : group_of) number = part_of_group[number];
    CHECK(sizes_of(rows, group_of, sizes.size()) == sizes);
    CHECK(is_within_one_row(rows, group_of, sizes));
  }
}

TEST_CASE("groups of a hundred million rows overflow nothing") {
  // Two groups of each of four kinds, so that only one of each in both halves is even.
  LabelTable table{.totals = {400'000'000, 400'000'000}};
  for (std::uint32_t group = 0; group < 8; ++group) {
    table.labels.append(std::vector<std::uint32_t>{0, 1});
    table.entry_rows.append(
        std::vector<std::uint32_t>{group % 2 == 0 ? 99'999'999U : 1U, group % 4 < 2 ? 70'000'000U : 30'000'000U});
    table.sizes.push_back(100'000'000 + group % 4);
    table.starts.push_back(table.labels.size());
  }
  const Counts sizes(2, 400'000'006);
  for (std::uint64_t seed = 0; seed < 10; ++seed) CHECK(is_within_one_row(table, balanced(table, sizes, seed), sizes));
}

// Like tests/split/test_golden.py, for the paths that its table does not take. A digest here may never change.
TEST_CASE("a seed gives the same rows forever, by sampling and by long searches") {
  const auto digest = [](std::size_t rows, std::uint32_t labels, std::uint32_t most_in_a_row, const Counts& sizes) {
    Random random(7);
    Rows table = random_rows(random, rows, labels, most_in_a_row);
    // Short rows would make it easy.
    for (auto& row : table) {
      while (most_in_a_row > 20 && row.size() < 12) row = random_rows(random, 1, labels, most_in_a_row).front();
    }
    std::uint64_t sum = 0;
    for (const std::uint32_t part : balanced(table_of(table), sizes, 1)) sum = draw(sum, part);
    return sum;
  };
  CHECK(digest(120'000, 200, 6, {96'000, 24'000}) == 5318417623284368717U);
  CHECK(digest(4000, 60, 6, Counts(100, 40)) == 9902480789868853871U);
  CHECK(digest(1000, 80, 30, Counts(5, 200)) == 5828764038900394527U);
}

TEST_CASE("the nearest bands lie inside the wide ones, and can hold the label's rows") {
  Random random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const std::uint64_t rows = 1 + random.next_below(200);
    const Counts sizes = random_sizes(random, rows, 1 + random.next_below(7));
    Bands nearest(sizes, Aim::nearest);
    Bands wide(sizes, Aim::within_one);
    for (std::uint64_t total = 1; total <= rows; ++total) {
      Band sum;
      for (std::size_t part = 0; part < sizes.size(); ++part) {
        const Band band = nearest.of(total)[part];
        REQUIRE(
            (wide.of(total)[part].low <= band.low && band.low <= band.high && band.high <= wide.of(total)[part].high));
        sum = {sum.low + band.low, sum.high + band.high};
      }
      REQUIRE((sum.low <= total && total <= sum.high));
    }
  }
}

TEST_CASE("the items of each cell follow the moves") {
  constexpr std::size_t parts = 3;
  Random random(3);
  Placement placement{table_of(random_rows(random, 200, 10, 4))};
  LabelTable& table = placement.table;
  for (std::size_t item = 0; item < table.items(); ++item)
    std::sort(&table.labels[table.starts[item]], &table.labels[table.starts[item + 1]]);
  placement.part_of.resize(table.items(), 0);
  placement.counts = table.count_in_parts(placement.part_of, parts);
  CellItems cells(placement, parts);
  for (int move = 0; move < 2000; ++move) {
    const std::uint32_t item = random.next_below(table.items());
    const std::uint32_t from = placement.part_of[item];
    placement.part_of[item] = (from + 1 + random.next_below(parts - 1)) % parts;
    cells.move(item, from, placement.part_of[item]);
  }
  std::vector<std::multiset<std::uint32_t>> expected(placement.counts.size());
  for (std::uint32_t item = 0; item < table.items(); ++item) {
    for (std::uint32_t entry = table.starts[item]; entry < table.starts[item + 1]; ++entry)
      expected[table.labels[entry] * parts + placement.part_of[item]].insert(item);
  }
  for (std::size_t cell = 0; cell < expected.size(); ++cell)
    CHECK(std::multiset(cells.of(cell).begin(), cells.of(cell).end()) == expected[cell]);
}

std::string names_in(std::string_view list) {
  Array<std::string_view> tokens;
  if (!append_list_tokens(list, true, tokens)) return cat("no list, ", tokens.size());
  std::string names;
  for (const std::string_view token : tokens) names += cat("<", name_of_list_token(token), ">");
  return names;
}

TEST_CASE("lists are read as JSON, Python, NumPy and Spark spell them") {
  CHECK(names_in(R"(["a","b, c" , "\u00e9\"", "[x]"])") == "<a><b, c><é\"><[x]>");
  CHECK(names_in(R"(['it\'s', "it's", 'a\\', '\xa0'])") == "<it's><it's><a\\><\u00a0>");
  CHECK(names_in("['a' 'b'\n 'c']") == "<a><b><c>");
  CHECK(names_in(" [ 1  20.  3.50 -4 1e10] ") == "<1><20><3.5><-4><1e10>");
  CHECK(names_in("[action, science fiction , 3 men]") == "<action><science fiction><3 men>");
  CHECK(names_in(R"([null, None, nan, "null", True])") == "<><><><null><true>");
  CHECK(names_in("[]").empty());
  for (const char* text : {"", "[", "a", "[a] b", "[1, [2]]", R"([{"a": 1}])", R"(["a", "b])", R"(["a"b])", R"(["a\])"})
    CHECK(names_in(text) == "no list, 0");
}

}  // namespace
}  // namespace cleave::core
