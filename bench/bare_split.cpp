// The least that an exact split of a text file must do: bare_split bytes|records FILE FOLDER
//
// No row can be placed before all are counted, so it reads the file twice, on all cores. With `bytes`, it looks at no
// byte, and writes four fifths of each block to one file and the rest to another. With `records`, it also follows the
// quotes, sends every fifth record to the second file, and takes the checksums that a manifest has. It still checks no
// record, draws nothing, and keeps no order among the blocks.

#include <fcntl.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <thread>
#include <vector>

#include "io/text/word_bits-inl.h"

namespace {

namespace words = cleave::core::HWY_NAMESPACE;

constexpr off_t block_size = 1'000'000;

template <class Result>
Result checked(Result result) {
  if (result >= 0) return result;
  std::perror("bare_split");
  std::_Exit(1);
}

void read_blocks(int file, const std::function<void(off_t number, std::string_view)>& use) {
  std::atomic<off_t> next = 0;
  const auto work = [&] {
    std::vector<char> block(block_size + words::word_bytes);
    while (true) {
      const off_t number = next++;
      const std::size_t size = checked(pread(file, block.data(), block_size, number * block_size));
      if (size == 0) return;
      use(number, {block.data(), size});
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < std::thread::hardware_concurrency()) threads.emplace_back(work);
}

/// Calls `visit` with the place and the line feeds outside quotes of each word that has some. Returns whether the text
/// ends in quotes.
template <class Visit>
bool follow_quotes(std::string_view text, bool starts_in_quotes, Visit visit) {
  std::uint64_t in_quotes = starts_in_quotes ? UINT64_MAX : 0;
  for (std::size_t at = 0; at < text.size(); at += words::word_bytes) {
    const std::uint64_t quotes = words::bits_where(&text[at], '"');
    const std::uint64_t feeds = words::bits_where(&text[at], '\n');
    if ((quotes | feeds) == 0) continue;
    const std::uint64_t quoted = words::running_parity(quotes) ^ in_quotes;
    in_quotes = -(quoted >> 63);
    visit(at, feeds & ~quoted & words::bits_within(text.size() - at));
  }
  return in_quotes != 0;
}

struct Part {
  void write(std::string_view bytes) {
    checked(pwrite(file, bytes.data(), bytes.size(), size.fetch_add(std::ssize(bytes))));
  }

  int file;
  std::atomic<off_t> size = 0;
};

void split_bytes(int file, Part& train, Part& test) {
  read_blocks(file, [](off_t /*number*/, std::string_view /*bytes*/) {});
  read_blocks(file, [&](off_t /*number*/, std::string_view bytes) {
    train.write(bytes.substr(0, bytes.size() / 5 * 4));
    test.write(bytes.substr(bytes.size() / 5 * 4));
  });
}

void split_records(int file, Part& train, Part& test) {
  std::atomic<std::uint64_t> sum = 0;
  std::vector<std::uint8_t> in_quotes(checked(lseek(file, 0, SEEK_END)) / block_size + 2);
  read_blocks(file, [&](off_t number, std::string_view bytes) {
    std::uint64_t rows = 0;
    const auto count = [&](std::size_t /*at*/, std::uint64_t feeds) { rows += std::popcount(feeds); };
    in_quotes[number + 1] = follow_quotes(bytes, false, count) ? 1 : 0;
    sum += rows + XXH3_64bits(bytes.data(), bytes.size());
  });
  for (std::size_t number = 1; number < in_quotes.size(); ++number) in_quotes[number] ^= in_quotes[number - 1];
  read_blocks(file, [&](off_t number, std::string_view bytes) {
    thread_local std::vector<std::uint32_t> ends(block_size + words::word_bytes);
    thread_local std::array<std::string, 2> parts;
    std::size_t rows = 0;
    follow_quotes(bytes, in_quotes[number] != 0, [&, out = ends.data()](std::size_t at, std::uint64_t feeds) {
      words::for_each_bit<2>(feeds,
                             [&](int i, std::uint64_t rest) { out[rows + i] = at + words::lowest_bit(rest) + 1; });
      rows += std::popcount(feeds);
    });
    for (std::string& part : parts) part.clear();
    std::size_t start = 0;
    for (std::size_t row = 4; row < rows; start = ends[row], row += 5) {
      parts[0] += bytes.substr(start, ends[row - 1] - start);
      parts[1] += bytes.substr(ends[row - 1], ends[row] - ends[row - 1]);
    }
    parts[0] += bytes.substr(start);
    for (const std::string& part : parts) sum += XXH3_64bits(part.data(), part.size());
    train.write(parts[0]);
    test.write(parts[1]);
  });
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4) return 2;
  const std::filesystem::path folder = arguments[3];
  const int file = checked(open(arguments[2], O_RDONLY));
  Part train{checked(creat((folder / "train").c_str(), 0666))};
  Part test{checked(creat((folder / "test").c_str(), 0666))};
  (std::string_view(arguments[1]) == "records" ? split_records : split_bytes)(file, train, test);
} catch (const std::exception&) {
  return 1;
}
