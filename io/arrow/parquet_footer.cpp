#include "io/arrow/parquet_footer.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "base/array.h"
#include "base/text.h"

namespace cleave::core {
namespace {

/// The types of Thrift's compact protocol that Parquet's footer uses. A bool is its own type.
enum Wire : std::uint8_t { stop, yes, no, byte, i16, i32, i64, real, binary, list, record = 12 };

/// The numbers of fields in parquet.thrift.
constexpr int file_rows = 3;
constexpr int file_groups = 4;
constexpr int group_ordinal = 7;

void append_varint(std::uint64_t number, std::string& out) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

/// Copies a footer that Arrow has just written, value by value, and lets a visitor replace some.
class Copier {
 public:
  /// Given the field numbers that lead to a value, it takes that value and returns true, or leaves it.
  using Visit = std::function<bool(Copier&, std::span<const int> path)>;

  Copier(std::string_view file, Visit visit) : visit_(std::move(visit)) {
    const auto size = load_unaligned<std::uint32_t>(file.end() - 8);
    at_ = file.end() - 8 - size;
    data_ = {file.begin() + 4, at_};
    copy(record);
  }

  std::string_view data() const { return data_; }
  std::string& out() { return out_; }

  std::uint64_t take_varint() {
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      number |= (*at_ & std::uint64_t{0x7F}) << shift;
      if ((*at_++ & 0x80) == 0) return number;
    }
  }

  /// The count and the type of the items.
  std::pair<std::uint64_t, Wire> take_list_head() {
    const auto head = static_cast<std::uint8_t>(*at_++);
    return {head >> 4 == 15 ? take_varint() : head >> 4, static_cast<Wire>(head & 15)};
  }

  void copy(Wire type) {
    const char* start = at_;
    if (type == record) return copy_fields();
    if (type == list) {
      const auto [count, items] = take_list_head();
      out_.append(start, at_);
      for (std::uint64_t i = 0; i < count; ++i) copy(items <= no ? byte : items);
      return;
    }
    const std::uint64_t number = (type >= i16 && type <= i64) || type == binary ? take_varint() : 0;
    at_ += type == binary ? number : type == real ? 8 : type == byte ? 1 : 0;
    out_.append(start, at_);
  }

 private:
  void copy_fields() {
    for (path_.push_back(0); *at_ != stop;) {
      const char* start = at_;
      const auto head = static_cast<std::uint8_t>(*at_++);
      path_.back() = head >> 4 != 0 ? path_.back() + (head >> 4) : static_cast<int>(take_varint() / 2);
      out_.append(start, at_);
      if (!visit_(*this, path_)) copy(static_cast<Wire>(head & 15));
    }
    out_ += *at_++;
    path_.pop_back();
  }

  Visit visit_;
  const char* at_ = nullptr;
  std::string_view data_;
  std::vector<int> path_;
  std::string out_;
};

/// Where a group starts, where a column chunk ends, and where its data, index and dictionary pages start.
bool is_offset(std::span<const int> path) {
  static const std::array<std::vector<int>, 5> offsets{{{4, 5}, {4, 1, 2}, {4, 1, 3, 9}, {4, 1, 3, 10}, {4, 1, 3, 11}}};
  return std::ranges::any_of(offsets, [&](const std::vector<int>& offset) { return std::ranges::equal(offset, path); });
}

}  // namespace

std::string_view ParquetJoiner::add(std::string_view file) {
  // Signed numbers are stored doubled.
  const Copier copier(file, [this](Copier& footer, std::span<const int> path) {
    if (path.size() == 1 && path[0] == file_rows) {
      rows_ += footer.take_varint() / 2;
    } else if (path.size() == 1 && path[0] == file_groups) {
      footer.out().clear();
      for (std::uint64_t count = footer.take_list_head().first; count > 0; --count, ++group_count_) footer.copy(record);
      groups_ += footer.out();
    } else if (path.size() == 2 && path[0] == file_groups && path[1] == group_ordinal) {
      footer.take_varint();
      append_varint(2 * (group_count_ & INT16_MAX), footer.out());
    } else if (is_offset(path)) {
      const std::uint64_t offset = footer.take_varint();
      append_varint(offset == 0 ? 0 : offset + 2 * shift_, footer.out());
    } else {
      return false;
    }
    return true;
  });
  shift_ += copier.data().size();
  return copier.data();
}

std::string ParquetJoiner::footer(std::string_view empty_file) const {
  Copier copier(empty_file, [this](Copier& footer, std::span<const int> path) {
    if (path.size() > 1 || (path[0] != file_rows && path[0] != file_groups)) return false;
    if (path[0] == file_rows) {
      footer.take_varint();
      append_varint(2 * rows_, footer.out());
      return true;
    }
    footer.take_list_head();
    footer.out() += static_cast<char>(std::min<std::uint64_t>(group_count_, 15) << 4 | record);
    if (group_count_ >= 15) append_varint(group_count_, footer.out());
    footer.out() += groups_;
    return true;
  });
  const auto size = static_cast<std::uint32_t>(copier.out().size());
  return cat(copier.out(), std::string_view(reinterpret_cast<const char*>(&size), sizeof size), magic);
}

}  // namespace cleave::core
