// The least that an exact split of a text file must do: bare_split bytes|records|gzip FILE FOLDER
//
// No row can be placed before all are counted, so it reads the file twice, on all cores. With `bytes`, it looks at no
// byte, and writes four fifths of each block to one file and the rest to another. With `records`, it also follows the
// quotes, sends every fifth record to the second file, and takes the checksums that a manifest has. It still checks no
// record, draws nothing, and keeps no order among the blocks. `gzip` does the same for a gzip file of one member: one
// thread does nothing but inflate it, while another counts the text and stores it in a temporary file in the folder.

#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memory>
#include <semaphore>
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

/// Takes every count and checksum, so that the compiler keeps them.
std::atomic<std::uint64_t> sum = 0;

/// Returns 1 if the count of quotes is odd.
std::uint8_t count_records(std::string_view bytes) {
  std::uint64_t rows = 0;
  const auto count = [&](std::size_t /*at*/, std::uint64_t feeds) { rows += std::popcount(feeds); };
  const bool is_odd = follow_quotes(bytes, false, count);
  sum += rows;
  return is_odd ? 1 : 0;
}

/// `in_quotes` comes with a 0, and then what count_records() gave for each block.
void write_records(int file, std::vector<std::uint8_t> in_quotes, Part& train, Part& test) {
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

void split_records(int file, Part& train, Part& test) {
  std::vector<std::uint8_t> odd_blocks(checked(lseek(file, 0, SEEK_END)) / block_size + 2);
  read_blocks(file, [&](off_t number, std::string_view bytes) {
    odd_blocks[number + 1] = count_records(bytes);
    sum += XXH3_64bits(bytes.data(), bytes.size());
  });
  write_records(file, std::move(odd_blocks), train, test);
}

void split_gzip(int file, Part& spool, Part& train, Part& test) {
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_GZIP;
  state->avail_in = checked(lseek(file, 0, SEEK_END));
  void* packed = mmap(nullptr, state->avail_in, PROT_READ, MAP_SHARED, file, 0);
  checked(packed == MAP_FAILED ? -1 : 0);
  state->next_in = static_cast<std::uint8_t*>(packed);

  constexpr std::size_t ring_size = 4;
  std::vector<char> ring(ring_size * block_size + words::word_bytes);
  std::array<std::string_view, ring_size> blocks;
  std::counting_semaphore<ring_size> free(ring_size);
  std::counting_semaphore<ring_size> filled(0);
  const std::jthread inflater([&] {
    for (std::size_t slot = 0; state->avail_out == 0; slot = (slot + 1) % ring_size) {
      free.acquire();
      state->next_out = reinterpret_cast<std::uint8_t*>(&ring[slot * block_size]);
      state->avail_out = block_size;
      checked(isal_inflate(state.get()));
      blocks[slot] = {&ring[slot * block_size], static_cast<std::size_t>(block_size - state->avail_out)};
      filled.release();
    }
  });
  std::vector<std::uint8_t> odd_blocks{0};
  for (std::size_t slot = 0, size = block_size; size == block_size; slot = (slot + 1) % ring_size) {
    filled.acquire();
    size = blocks[slot].size();
    odd_blocks.push_back(count_records(blocks[slot]));
    spool.write(blocks[slot]);
    free.release();
  }
  write_records(spool.file, std::move(odd_blocks), train, test);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4) return 2;
  const std::filesystem::path folder = arguments[3];
  const int file = checked(open(arguments[2], O_RDONLY));
  Part train{checked(creat((folder / "train").c_str(), 0666))};
  Part test{checked(creat((folder / "test").c_str(), 0666))};
  const std::string_view job = arguments[1];
  if (job == "gzip") {
    Part spool{checked(open(folder.c_str(), O_TMPFILE | O_RDWR, 0600))};
    split_gzip(file, spool, train, test);
  } else {
    (job == "records" ? split_records : split_bytes)(file, train, test);
  }
} catch (const std::exception&) {
  return 1;
}
