// The parts of a Parquet file: its footer, a page's header, levels and codes, and Snappy against its own library.

#include <snappy.h>

#include <cstdlib>

#include "io/formats/arrow/pages/footer_index.h"
#include "io/formats/arrow/pages/hybrid.h"
#include "io/formats/arrow/pages/page_header.h"
#include "io/formats/arrow/pages/snappy_stream.h"

namespace {

using namespace cleave::core;

class Dribble final : public Stream {
 public:
  explicit Dribble(std::string_view bytes) : left_(bytes) {}
  std::size_t read(std::span<char> into) override {
    const std::size_t count = left_.copy(into.data(), std::min<std::size_t>(into.size(), 7));
    left_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view left_;
};

std::optional<std::string> inflated(std::string_view bytes) try {
  const auto stream =
      inflate_snappy(std::make_unique<Dribble>(bytes), [](const char* why) { throw std::runtime_error(why); });
  std::string all(64 * bytes.size(), 0);
  all.resize(stream->fill(all));
  return all;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

template <class Number>
void check_hybrid(std::string_view bytes, int bits, std::size_t count) {
  Array<Number> numbers(count);
  const std::uint32_t largest = bits >= 32 ? UINT32_MAX : (1U << bits) - 1;
  if (!read_hybrid(bytes, bits, largest, numbers) || bits < 1 || bits > 16) return;
  Array<char> packed;
  append_hybrid(numbers, bits, packed);
  Array<Number> again(count);
  if (!read_hybrid(view_of(packed), bits, largest, again) || !std::ranges::equal(numbers, again)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size < 2) return 0;
  const Buffer padded = Buffer::copy_of(std::string_view(data + 2, size - 2));
  const std::string_view bytes = padded.view();
  if (const auto header = PageHeader::parse(bytes); header && header->size > bytes.size()) std::abort();
  if (const auto footer = FooterIndex::parse(bytes); footer && footer->description.size() > bytes.size()) std::abort();

  const int bits = static_cast<std::uint8_t>(data[0]) % 40;
  const std::size_t count = 5 * static_cast<std::size_t>(static_cast<std::uint8_t>(data[1]));
  check_hybrid<std::uint8_t>(bytes, bits, count);
  check_hybrid<std::uint32_t>(bytes, bits, count);

  const std::optional<std::string> own = inflated(bytes);
  std::string theirs;
  if (snappy::IsValidCompressedBuffer(bytes.data(), bytes.size()) &&
      snappy::Uncompress(bytes.data(), bytes.size(), &theirs) && own != theirs)
    std::abort();
  return 0;
}
