#include <doctest/doctest.h>

#include "base/text.h"
#include "tests/support/frames.h"
#include "tests/support/json_oracles.h"

namespace cleave::core {
namespace {

std::string_view pick(Random& random, std::initializer_list<std::string_view> choices) {
  return choices.begin()[random.next_below(choices.size())];
}

std::string space(Random& random) { return std::string(pick(random, {"", "", "", " ", "\n  ", "\r\n\t"})); }

/// Its text often looks like the JSON around it.
std::string random_string(Random& random) {
  std::string text = "\"";
  for (std::size_t left = random.next_below(random.next_below(8) == 0 ? 60 : 5); left > 0; --left)
    text += pick(random, {"a", " ", "\\\\", "\\\\", "\\\"", "},{", "]", "[", ":", "\\n", "\\u00e9", "\\ud83d\\ude00"});
  return text + '"';
}

std::string random_value(Random& random, int depth, bool is_object = false) {
  const std::uint64_t kind = is_object ? 0 : random.next_below(depth > 3 ? 2 : 4) + (depth > 3 ? 2 : 0);
  if (kind == 2) return random_string(random);
  if (kind == 3) {
    return std::string(pick(random, {"null", "null", "true", "0", "-7", "2.5", "1e22", "9007199254740993",
                                     "18446744073709551615", "-9223372036854775808", "123456789012345678901234"}));
  }
  std::vector<std::string> items(random.next_below(4));
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::string key = kind == 0 ? cat("\"k", i + random.next_below(2), "\":") : "";
    items[i] = cat(space(random), key);
    items[i] += random_value(random, depth + 1);
    items[i] += space(random);
  }
  return cat(kind == 0 ? "{" : "[", join(items, ","), kind == 0 ? "}" : "]");
}

Buffer random_array(Random& random, std::size_t most_records) {
  std::string text = random_value(random, 0, true);
  for (std::size_t left = random.next_below(most_records); left > 0; --left) {
    text += space(random) + ",";
    text += space(random);
    text += random_value(random, 0, true);
  }
  return Buffer::copy_of(text + "]" + space(random));
}

}  // namespace

TEST_CASE("the vector code finds the brackets that a plain loop does") {
  on_every_target([] {
    Random random(1);
    for (int trial = 0; trial < 1000; ++trial) {
      std::string text(1 + random.next_below(trial % 100 == 0 ? 9000 : 300), ' ');
      const std::string_view letters = trial % 2 == 0 ? "\\\\\\\\\\\\\\\"{" : "\\\"{}[]\nabc;=\xDB";
      for (char& letter : text) letter = letters[random.next_below(letters.size())];
      const Buffer padded = Buffer::copy_of(text);
      REQUIRE_MESSAGE(agrees_on_brackets(padded.view(), random.next_below(text.size()), trial % 3 == 0), text);
    }
  });
}

TEST_CASE("the first record after any byte of a valid array is guessed right") {
  Random random(2);
  for (int trial = 0; trial < 40; ++trial) {
    // The last record makes sure that a key shows which quotes open.
    const Buffer records = random_array(random, 8);
    const std::string_view open = records.view().substr(0, records.view().rfind(']'));
    const Buffer text = Buffer::copy_of(cat(open, ",{\"key\":1}]"));
    for (std::size_t from = 0; from < open.size(); ++from)
      REQUIRE_MESSAGE(judge_guess(text.view(), from) == Guess::right, cat(from, ": ", text.view()));
  }
}

TEST_CASE("arrays, whole and damaged, are read as another parser reads them") {
  Random random(3);
  int valid = 0;
  for (int trial = 0; trial < 6000; ++trial) {
    std::string text(random_array(random, trial % 2 == 0 ? 1 : 4).view());
    if (trial % 3 == 0) {
      const std::size_t at = random.next_below(text.size());
      text.replace(at, random.next_below(3), pick(random, {"", "\"", "\\", "}", "]", "[", "{", ",", "1", "\n"}));
    }
    if (text.empty()) continue;
    const Buffer padded = Buffer::copy_of(text);
    valid += array_of(text).is_discarded() ? 0 : 1;
    REQUIRE_MESSAGE(agrees_on_elements(padded.view()), text);
    REQUIRE_MESSAGE(judge_guess(padded.view(), random.next_below(text.size())) != Guess::inconsistent, text);
    REQUIRE_MESSAGE(survives_nesting(padded.view()), text);
  }
  CHECK(valid > 4000);
  CHECK(valid < 5500);
}

TEST_CASE("values mean the same despite spelling, the order of members and nulls, and only so") {
  const auto hash = [](std::string_view json) { return json_meaning_hash(*JsonTape().parse(json)); };
  CHECK(hash(R"({"a":1,"b":["é"],"c":null})") == hash(R"({ "b": ["\u00e9"], "\u0061": 1.0 })"));
  std::set<std::array<std::uint64_t, 2>> hashes;
  const std::vector<std::string_view> different{"null",
                                                "[]",
                                                "{}",
                                                "[null]",
                                                "[1,2]",
                                                "[2,1]",
                                                "[[1],2]",
                                                "1",
                                                "\"1\"",
                                                "true",
                                                "9007199254740993",
                                                "9007199254740992",
                                                R"({"a":1,"b":2})",
                                                R"({"a":2,"b":1})",
                                                R"({"a":{}})"};
  for (const std::string_view json : different) hashes.insert(hash(json));
  CHECK(hashes.size() == different.size());
}

}  // namespace cleave::core
