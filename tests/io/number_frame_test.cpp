#include "io/formats/arrow/pages/number_frame.h"

#include <doctest/doctest.h>
#include <snappy.h>
#include <zstd.h>

#include "base/random.h"

namespace cleave::core {
namespace {

/// A walk with steps below `step`, and now and then a jump.
Array<char> walk(Random& random, std::size_t count, std::size_t width, std::uint64_t step, std::uint64_t jump_odds) {
  Array<char> bytes(count * width);
  std::uint64_t number = random.next();
  for (std::size_t i = 0; i < count; ++i) {
    number = random.next_below(jump_odds) == 0 ? random.next() : number + random.next_below(step);
    std::memcpy(&bytes[i * width], &number, width);
  }
  return bytes;
}

}  // namespace

TEST_CASE("zstd and Snappy read back every frame, whatever the numbers and the bytes that are spelled out") {
  Random random(1);
  for (int trial = 0; trial < 600; ++trial) {
    CAPTURE(trial);
    const std::size_t width = trial % 2 == 0 ? 4 : 8;
    const std::size_t count = 1 + random.next_below(trial % 5 == 0 ? 70'000 : trial % 5 == 1 ? 20 : 3000);
    const Array<char> numbers = walk(random, count, width, std::uint64_t{1} << random.next_below(40),
                                     std::uint64_t{1} << random.next_below(20));
    const std::string prefix(random.next_below(3) == 0 ? 0 : random.next_below(trial % 50 == 0 ? 300'000 : 20), 'p');
    for (std::size_t low_bytes = 1; low_bytes <= width; low_bytes += low_bytes + 3 == width ? 3 : 1) {
      Array<char> frame;
      write_zstd_frame(prefix, {view_of(numbers), width}, low_bytes, frame);
      std::string read(prefix.size() + numbers.size(), 0);
      REQUIRE(ZSTD_getFrameContentSize(frame.data(), frame.size()) == read.size());
      REQUIRE(ZSTD_decompress(read.data(), read.size(), frame.data(), frame.size()) == read.size());
      REQUIRE((read == prefix + std::string(view_of(numbers))));
      write_snappy_frame(prefix, {view_of(numbers), width}, low_bytes, frame);
      std::string from_snappy;
      REQUIRE(snappy::Uncompress(frame.data(), frame.size(), &from_snappy));
      REQUIRE((from_snappy == read));
    }
  }
}

TEST_CASE("ids take about a byte each, and noise is left as it is") {
  Random random(2);
  const Array<char> ids = walk(random, 30'000, 8, 3, UINT64_MAX);
  Array<char> frame;
  write_zstd_frame({}, {view_of(ids)}, best_low_bytes({view_of(ids)}), frame);
  CHECK(frame.size() < 33'000);
  CHECK(best_low_bytes({view_of(walk(random, 30'000, 8, 1, 1))}) == 8);
}

}  // namespace cleave::core
