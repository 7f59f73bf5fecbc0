// What no server on loopback can show: Amazon's addresses, the sizes of parts in the terabytes, and reading ahead
// against a plain copy.

#include <doctest/doctest.h>

#include <random>
#include <thread>

#include "base/text.h"
#include "base/url.h"
#include "io/read_ahead.h"
#include "io/s3/client.h"
#include "io/s3/part_bytes.h"

namespace cleave::core {
namespace {

char byte_at(std::uint64_t file_size, std::uint64_t offset) {
  return static_cast<char>((offset + file_size) * 2654435761U >> 13);
}

/// A file is named by its size, and its bytes follow from their offsets.
class CountingFileSystem final : public FileSystem {
 public:
  std::atomic<std::uint64_t> requests = 0;
  std::atomic<std::uint64_t> bytes = 0;

  static ReadAhead::Listed file(std::uint64_t size) { return {cat("counting://", size), "a file", {size}}; }

  std::unique_ptr<FileReader> open(const std::string& path, const std::string&) override {
    return std::make_unique<Reader>(*this, parse_count(path.substr(path.rfind('/') + 1)).value());
  }
  FileInfo stat(const std::string&) override { return {}; }
  std::vector<FolderEntry> list(const std::string&, const std::string&) override { return {}; }
  std::unique_ptr<FileWriter> create(const Destination&) override { return nullptr; }
  void commit(const Destination&) override {}
  void discard(const std::string&) override {}
  bool remove(const std::string&) override { return false; }

 private:
  struct Reader final : FileReader {
    Reader(CountingFileSystem& owner, std::uint64_t file_size) : counts(owner), size(file_size) {}
    std::size_t read_at(std::uint64_t offset, std::span<char> into) const override {
      ++counts.requests;
      counts.bytes += into.size();
      for (std::size_t i = 0; i < into.size(); ++i) into[i] = byte_at(size, offset + i);
      return offset + into.size() <= size ? into.size() : 0;
    }
    FileStamp stamp() const override { return {size}; }

    CountingFileSystem& counts;
    std::uint64_t size;
  };
};

CountingFileSystem counting;
const bool is_registered = register_file_system("counting", counting);

bool reads_right(const FileReader& file, std::uint64_t offset, std::size_t count) {
  const std::uint64_t size = file.stamp().size;
  std::string bytes(count, 0);
  if (file.read_at(offset, bytes) != std::min<std::uint64_t>(count, size - std::min(offset, size))) return false;
  for (std::size_t i = 0; i < count && offset + i < size; i += 61) {
    if (bytes[i] != byte_at(size, offset + i)) return false;
  }
  return true;
}

}  // namespace

TEST_CASE("a request goes to the bucket's host where Amazon's certificate covers that") {
  const auto url = [](const char* path, const char* region, const char* endpoint = "", const char* style = "") {
    S3Settings settings;
    settings.endpoint = endpoint;
    settings.addressing_style = style;
    return url_of({"GET", S3Path::of(path)}, settings, region);
  };
  CHECK(url("s3://b-1/k=a b/+", "eu-west-1") == "https://b-1.s3.eu-west-1.amazonaws.com/k%3Da%20b/%2B");
  CHECK(url("s3://b", "cn-north-1") == "https://b.s3.cn-north-1.amazonaws.com.cn/");
  CHECK(url("s3://b.c/k", "us-east-1") == "https://s3.us-east-1.amazonaws.com/b.c/k");
  CHECK(url("s3://Old_Name/k", "us-east-1") == "https://s3.us-east-1.amazonaws.com/Old_Name/k");
  CHECK(url("s3://b/k", "us-east-1", "", "path") == "https://s3.us-east-1.amazonaws.com/b/k");
  CHECK(url("s3:/b/../../c/k", "x", "http://store:9000") == "http://store:9000/b/c/k");
  CHECK(url("s3://b/k", "x", "https://store", "virtual") == "https://b.store/k");
}

TEST_CASE("the parts of an upload stay within the store's limits, and hold nearly all that those allow") {
  std::uint64_t total = 0;
  for (std::size_t part = 0; part < 10'000; ++part) {
    REQUIRE(upload_part_size(part) >= 5 * mebibyte);
    REQUIRE(upload_part_size(part) <= 5120 * mebibyte);
    total += upload_part_size(part);
  }
  CHECK(total > 30 * mebibyte * mebibyte);
}

TEST_CASE("a message shows no secret of a URL") {
  CHECK(hide_url_secrets("no 'HTTPS://a:b@c/d?e=f', nor http://g#h: no") == "no 'HTTPS://c/d', nor http://g: no");
  CHECK(hide_url_secrets("http://a:b@c@d:80/e@f?g") == "http://d:80/e@f");
  CHECK(hide_url_secrets("http://a:b/c@d/e, http://a:cut") == "http://d/e, http://a");
  CHECK(hide_url_secrets("http://[::1]:80/a. http:// or https://") == "http://[::1]:80/a. http:// or https://");
}

TEST_CASE("reading ahead gives the file's bytes in any order of reads") {
  REQUIRE(is_registered);
  ReadAhead cache(2, 192 << 20);
  const std::vector files{counting.file(0), counting.file(100), counting.file(mebibyte),
                          counting.file(9 * mebibyte + 1), counting.file(90 * mebibyte - 7)};
  cache.expect_in_order(files);
  std::atomic<int> wrong = 0;
  const auto read_at_random = [&](unsigned seed) {
    std::mt19937_64 random(seed);
    for (int step = 0; step < 40; ++step) {
      const ReadAhead::Listed& file = files[random() % files.size()];
      if (step % 7 == 0) cache.expect_head(file);
      if (step % 19 == 0) cache.clear();
      wrong +=
          reads_right(*cache.open(file), random() % (file.stamp.size + 9), random() % (2U << random() % 23)) ? 0 : 1;
    }
  };
  std::thread other(read_at_random, 1);
  read_at_random(2);
  other.join();
  CHECK(wrong == 0);
}

TEST_CASE("a pass fetches each byte once in few requests, and a look at the ends fetches little") {
  const auto file = counting.file(100 * mebibyte + 5);
  counting.requests = counting.bytes = 0;
  {
    ReadAhead cache(2, 192 << 20);
    CHECK(reads_right(*cache.open(file), 0, 512));
    CHECK(reads_right(*cache.open(file), file.stamp.size - 512, 512));
  }
  CHECK(counting.bytes < mebibyte);

  counting.requests = counting.bytes = 0;
  {
    ReadAhead cache(2, 192 << 20);
    // Each two neighbours are swapped, and pieces overlap.
    for (std::uint64_t piece = 0; piece < 102; ++piece)
      REQUIRE(reads_right(*cache.open(file), (piece ^ 1) * mebibyte, mebibyte + 600));
  }
  CHECK(counting.bytes == file.stamp.size);
  CHECK(counting.requests < 36);
}

}  // namespace cleave::core
