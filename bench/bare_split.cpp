// The least that an exact split of a text file must ask of the kernel: bare_split FILE FOLDER
//
// No row can be placed before all are counted, so it reads the file twice, on all cores. It writes four fifths of each
// block to one file and the rest to another. It looks at no byte, and takes no checksum.

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <span>
#include <thread>
#include <vector>

namespace {

constexpr off_t block_size = 1'000'000;
constexpr off_t train_share = block_size / 5 * 4;

template <class Result>
Result checked(Result result) {
  if (result >= 0) return result;
  std::perror("bare_split");
  std::_Exit(1);
}

void read_blocks(int file, const std::function<void(off_t number, std::span<const char>)>& use) {
  std::atomic<off_t> next = 0;
  const auto work = [&] {
    std::vector<char> block(block_size);
    while (true) {
      const off_t number = next++;
      const ssize_t size = checked(pread(file, block.data(), block_size, number * block_size));
      if (size == 0) return;
      use(number, std::span(block).first(size));
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < std::thread::hardware_concurrency()) threads.emplace_back(work);
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) return 2;
  const std::filesystem::path folder = words[2];
  const int file = checked(open(words[1], O_RDONLY));
  const int train = checked(creat((folder / "train").c_str(), 0666));
  const int test = checked(creat((folder / "test").c_str(), 0666));
  read_blocks(file, [](off_t /*number*/, std::span<const char> /*bytes*/) {});
  read_blocks(file, [&](off_t number, std::span<const char> bytes) {
    const std::size_t cut = bytes.size() * train_share / block_size;
    checked(pwrite(train, bytes.data(), cut, number * train_share));
    checked(pwrite(test, bytes.data() + cut, bytes.size() - cut, number * (block_size - train_share)));
  });
} catch (const std::exception&) {
  return 1;
}
