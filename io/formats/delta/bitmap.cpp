#include "io/formats/delta/bitmap.h"

#include <bit>

namespace cleave::core {
namespace {

constexpr std::uint32_t delta_magic = 1681511377;
constexpr std::uint32_t cookie_without_runs = 12346;
constexpr std::uint32_t cookie_with_runs = 12347;
/// With runs, fewer containers than this have no table of offsets.
constexpr std::size_t offsets_from = 4;
constexpr std::uint32_t largest_array = 4096;
constexpr std::uint32_t container_span = 65536;

struct Damaged {};

class BitmapReader {
 public:
  BitmapReader(std::string_view bytes, std::uint64_t first, std::uint32_t count)
      : rest_(bytes), first_(first), is_member_(count, 0) {}

  Array<std::uint32_t> others(std::uint64_t cardinality) && {
    require(take<std::uint32_t>() == delta_magic);
    for (auto buckets = take<std::uint64_t>(); buckets > 0; --buckets) {
      const auto key = take<std::uint32_t>();
      require(key <= INT32_MAX);
      read_bucket(std::uint64_t{key} << 32);
    }
    require(members_ == cardinality);
    Array<std::uint32_t> rows(0);
    for (std::uint32_t row = 0; row < is_member_.size(); ++row) {
      if (is_member_[row] == 0) rows.push_back(row);
    }
    return rows;
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Damaged{};
  }
  std::string_view take_bytes(std::uint64_t count) {
    require(count <= rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  template <class Number>
  Number take() {
    return load_unaligned<Number>(take_bytes(sizeof(Number)).data());
  }
  static std::uint32_t short_at(std::string_view bytes, std::size_t index) {
    return load_unaligned<std::uint16_t>(&bytes[2 * index]);
  }

  void read_bucket(std::uint64_t base) {
    const auto cookie = take<std::uint32_t>();
    const bool has_runs = (cookie & 0xFFFF) == cookie_with_runs;
    require(has_runs || cookie == cookie_without_runs);
    const std::size_t count = has_runs ? (cookie >> 16) + 1 : take<std::uint32_t>();
    const std::string_view is_run = take_bytes(has_runs ? (count + 7) / 8 : 0);
    const std::string_view headers = take_bytes(4 * count);
    if (!has_runs || count >= offsets_from) take_bytes(4 * count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t start = base + std::uint64_t{short_at(headers, 2 * i)} * container_span;
      require(start >= next_start_);
      next_start_ = start + container_span;
      read_container(start, short_at(headers, 2 * i + 1) + 1, has_runs && (is_run[i / 8] >> i % 8 & 1) != 0);
    }
  }

  void read_container(std::uint64_t start, std::uint32_t cardinality, bool is_runs) {
    const bool is_array = !is_runs && cardinality <= largest_array;
    std::size_t size = is_array ? 2 * cardinality : container_span / 8;
    if (is_runs) size = std::size_t{4} * take<std::uint16_t>();
    const std::string_view bytes = take_bytes(size);
    members_ += cardinality;
    if (start + container_span <= first_ || start >= first_ + is_member_.size()) return;

    std::uint32_t found = 0;
    std::uint32_t next = 0;
    const auto add = [&](std::uint32_t value) {
      require(value >= next && value < container_span);
      next = value + 1;
      ++found;
      if (const std::uint64_t row = start + value - first_; row < is_member_.size()) is_member_[row] = 1;
    };
    if (is_runs) {
      for (std::size_t run = 0; run < size / 4; ++run) {
        for (std::uint32_t i = 0; i <= short_at(bytes, 2 * run + 1); ++i) add(short_at(bytes, 2 * run) + i);
      }
    } else if (is_array) {
      for (std::size_t i = 0; i < cardinality; ++i) add(short_at(bytes, i));
    } else {
      for (std::uint32_t word = 0; word < size / 2; ++word) {
        for (std::uint32_t bits = short_at(bytes, word); bits != 0; bits &= bits - 1)
          add(16 * word + std::countr_zero(bits));
      }
    }
    require(found == cardinality);
  }

  std::string_view rest_;
  std::uint64_t first_;
  Array<std::uint8_t> is_member_;
  std::uint64_t members_ = 0;
  std::uint64_t next_start_ = 0;
};

}  // namespace

std::optional<std::string> decode_z85(std::string_view text) {
  constexpr std::string_view digits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0) return std::nullopt;
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    std::uint64_t word = 0;
    for (const char letter : text.substr(0, 5)) {
      const std::size_t digit = digits.find(letter);
      if (digit == std::string_view::npos) return std::nullopt;
      word = word * digits.size() + digit;
    }
    if (word > UINT32_MAX) return std::nullopt;
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

std::optional<Array<std::uint32_t>> rows_not_in(std::string_view bitmap, std::uint64_t cardinality, std::uint64_t first,
                                                std::uint32_t count) try {
  return BitmapReader(bitmap, first, count).others(cardinality);
} catch (const Damaged&) {
  return std::nullopt;
}

}  // namespace cleave::core
