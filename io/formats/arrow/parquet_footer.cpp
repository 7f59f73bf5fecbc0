#include "io/formats/arrow/parquet_footer.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <vector>

#include "base/assert.h"
#include "base/text.h"
#include "io/formats/arrow/pages/thrift_reader.h"

namespace cleave::core {
namespace {

using thrift::append_varint;
using thrift::Wire;

/// The numbers of fields in parquet.thrift.
constexpr int file_rows = 3;
constexpr int file_groups = 4;
constexpr int group_columns = 1;
constexpr int group_plain_bytes = 2;
constexpr int group_rows = 3;
constexpr int group_start = 5;
constexpr int group_bytes = 6;
constexpr int group_ordinal = 7;

/// Copies a footer that this process has just written, value by value, and lets a visitor replace some.
class Copier {
 public:
  /// Is given the field numbers that lead to a value. Returns true if it has consumed the value, which is then not
  /// copied.
  using Visit = std::function<bool(Copier&, std::span<const int> path)>;

  Copier(std::string_view file, Visit visit)
      : visit_(std::move(visit)),
        data_(file.begin() + 4, file.end() - 8 - load_unaligned<std::uint32_t>(file.end() - 8)),
        in_({data_.end(), file.end() - 8}) {
    copy(thrift::record);
    CLEAVE_ASSERT(in_.is_sound() && in_.left().empty());
  }

  std::string_view data() const { return data_; }
  thrift::Reader& in() { return in_; }
  std::string& out() { return out_; }

  void copy(Wire type) {
    const char* start = in_.left().data();
    if (type == thrift::record) {
      path_.push_back(0);
      in_.read_record([&](std::int64_t field, Wire value) {
        out_.append(start, in_.left().data());
        path_.back() = static_cast<int>(field);
        if (!visit_(*this, path_) && value != thrift::yes && value != thrift::no) copy(value);
        start = in_.left().data();
        return true;
      });
      path_.pop_back();
      out_ += static_cast<char>(thrift::stop);
    } else if (type == thrift::list) {
      const auto [count, items] = in_.take_list_head();
      out_.append(start, in_.left().data());
      for (std::uint64_t i = 0; i < count; ++i) copy(items);
    } else {
      out_ += in_.skip(type);
    }
  }

 private:
  Visit visit_;
  std::string_view data_;
  thrift::Reader in_;
  std::vector<int> path_;
  std::string out_;
};

/// Where a group starts, where a column chunk ends, and where its data, index and dictionary pages start.
bool is_offset(std::span<const int> path) {
  static const std::array<std::vector<int>, 5> offsets{{{4, 5}, {4, 1, 2}, {4, 1, 3, 9}, {4, 1, 3, 10}, {4, 1, 3, 11}}};
  return std::ranges::any_of(offsets, [&](const std::vector<int>& offset) { return std::ranges::equal(offset, path); });
}

void shift_offset(Copier& footer, std::uint64_t shift) {
  const std::uint64_t offset = footer.in().take_integer();
  append_varint(offset == 0 ? 0 : 2 * (offset + shift), footer.out());
}

std::string with_ending(std::string_view footer) {
  const auto size = static_cast<std::uint32_t>(footer.size());
  return cat(footer, std::string_view(reinterpret_cast<const char*>(&size), sizeof size), ParquetJoiner::magic);
}

}  // namespace

ParquetGroup::ParquetGroup(std::size_t expected_bytes) {
  bytes.reserve(expected_bytes);
  bytes.append(ParquetJoiner::magic);
}

void ParquetGroup::add_columns_of(std::string_view file) {
  const Copier copier(file, [this](Copier& footer, std::span<const int> path) {
    const int group_field = path.size() == 2 && path[0] == file_groups ? path[1] : 0;
    if (group_field == group_columns) {
      footer.out().clear();
      for (std::uint64_t count = footer.in().take_list_head().first; count > 0; --count, ++column_count)
        footer.copy(thrift::record);
      columns += footer.out();
    } else if (group_field == group_plain_bytes) {
      plain_bytes += footer.in().take_integer();
    } else if (is_offset(path)) {
      shift_offset(footer, bytes.size() - ParquetJoiner::magic.size());
    } else {
      return false;
    }
    return true;
  });
  bytes.append(copier.data());
}

Buffer ParquetGroup::finish(std::uint64_t rows) && {
  add_footer(rows);
  return Buffer(std::move(bytes));
}

Buffer ParquetGroup::finish(std::uint64_t rows, std::string_view empty_file) && {
  add_footer(rows);
  ParquetJoiner joiner;
  bytes.resize(ParquetJoiner::magic.size() + joiner.add(view_of(bytes)).size());
  bytes.append(joiner.footer(empty_file));
  return Buffer(std::move(bytes));
}

void ParquetGroup::add_footer(std::uint64_t rows) {
  thrift::Record group;
  group.add(group_columns, thrift::list, thrift::list_of(thrift::record, column_count, columns))
      .add_number(group_plain_bytes, thrift::i64, plain_bytes)
      .add_number(group_rows, thrift::i64, rows)
      .add_number(group_start, thrift::i64, ParquetJoiner::magic.size())
      .add_number(group_bytes, thrift::i64, bytes.size() - ParquetJoiner::magic.size())
      .add_number(group_ordinal, thrift::i16, 0);
  bytes.append(with_ending(thrift::Record()
                               .add_number(file_rows, thrift::i64, rows)
                               .add(file_groups, thrift::list, thrift::list_of(thrift::record, 1, group.finish()))
                               .finish()));
}

std::string_view ParquetJoiner::add(std::string_view file) {
  const Copier copier(file, [this](Copier& footer, std::span<const int> path) {
    if (path.size() == 1 && path[0] == file_rows) {
      rows_ += footer.in().take_integer();
    } else if (path.size() == 1 && path[0] == file_groups) {
      footer.out().clear();
      for (std::uint64_t count = footer.in().take_list_head().first; count > 0; --count, ++group_count_)
        footer.copy(thrift::record);
      groups_ += footer.out();
    } else if (path.size() == 2 && path[0] == file_groups && path[1] == group_ordinal) {
      footer.in().take_integer();
      append_varint(2 * (group_count_ & INT16_MAX), footer.out());
    } else if (is_offset(path)) {
      shift_offset(footer, shift_);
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
      footer.in().take_integer();
      append_varint(2 * rows_, footer.out());
      return true;
    }
    footer.in().take_list_head();
    footer.out() += thrift::list_of(thrift::record, group_count_, groups_);
    return true;
  });
  return with_ending(copier.out());
}

}  // namespace cleave::core
