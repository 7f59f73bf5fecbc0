#include "io/formats/arrow/parquet_column.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <map>

#include "base/assert.h"
#include "base/integer_table.h"
#include "frame/chunk_format.h"
#include "io/formats/arrow/parquet_encodings.h"
#include "io/formats/arrow/thrift.h"

namespace cleave::core {
namespace {

using enum thrift::Wire;
using thrift::Record;

/// The numbers here, and those of the fields below, are parquet.thrift's.
enum Encoding : std::uint8_t { plain = 0, runs = 3, by_dictionary = 8 };
enum PageType : std::uint8_t { data_page = 0, dictionary_page = 2 };

constexpr std::size_t most_entries = 65536;
/// A page is written, compressed and summed, so it should fit the cache.
constexpr std::size_t page_bytes = std::size_t{256} << 10;

std::optional<Physical> physical_type_of(const ArrowType& type) {
  using enum Physical;
  static const std::map<std::string, Physical, std::less<>> types{
      {"b", boolean}, {"c", int32}, {"C", int32}, {"s", int32},   {"S", int32},   {"i", int32},   {"I", int32},
      {"tdD", int32}, {"l", int64}, {"L", int64}, {"tsm", int64}, {"tsu", int64}, {"tsn", int64}, {"f", float32},
      {"g", float64}, {"u", bytes}, {"U", bytes}, {"vu", bytes},  {"z", bytes},   {"Z", bytes},   {"vz", bytes}};
  const auto found = types.find(type.format.substr(0, type.format.find(':')));
  if (found == types.end() || !type.children.empty() || type.metadata.contains("ARROW:extension:name"))
    return std::nullopt;
  return found->second;
}

std::optional<int> number_of_codec(const std::string& name) {
  static const std::map<std::string, int> numbers{{"uncompressed", 0}, {"snappy", 1}, {"gzip", 2},
                                                  {"brotli", 4},       {"zstd", 6},   {"lz4_raw", 7}};
  const auto found = numbers.find(name);
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

Array<std::uint32_t> rows_without(std::span<const std::uint8_t> nulls) {
  Array<std::uint32_t> rows(nulls.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < nulls.size(); ++row) {
    rows[count] = row;
    count += nulls[row] == 0 ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

/// A chunk as Parquet wants it: which rows have a value, and those values alone.
struct Column {
  Column(const Buffer& chunk, bool wants_dictionary) {
    Factors factors = wants_dictionary ? factor(chunk) : Factors{decode(chunk), {}};
    if (!factors.choices.empty() && adopt(factors)) return;
    values = factors.choices.empty() ? std::move(factors.values) : factors.values.gather(factors.choices);
    if (const Array<std::uint8_t> nulls = std::exchange(values.nulls, {}); !nulls.empty()) {
      std::ranges::transform(nulls, levels.extend(nulls.size()), std::logical_not());
      values = values.gather(rows_without(nulls));
    }
    if (wants_dictionary && values.storage != Storage::bytes) number_repeats();
  }

  /// Takes the chunk's own dictionary, but for entries that no row uses: they may be values of another part.
  bool adopt(const Factors& factors) {
    Array<std::uint32_t> entries;
    Array<std::uint32_t> places(factors.values.size());
    bool has_null = false;
    for (const std::uint32_t choice : factors.chosen()) {
      has_null |= factors.values.is_null(choice);
      places[choice] = factors.values.is_null(choice) ? most_entries : entries.size();
      if (!factors.values.is_null(choice)) entries.push_back(choice);
    }
    if (entries.empty() || entries.size() > most_entries) return false;
    values = factors.values.gather(entries);
    indices.resize(factors.choices.size());
    std::ranges::transform(factors.choices, indices.begin(), [&](std::uint32_t choice) { return places[choice]; });
    if (!has_null) return true;
    std::ranges::transform(indices, levels.extend(indices.size()),
                           [](std::uint32_t index) { return index != most_entries; });
    std::size_t kept = 0;
    for (const std::uint32_t index : indices) {
      indices[kept] = index;
      kept += index != most_entries ? 1 : 0;
    }
    indices.resize(kept);
    return true;
  }

  /// Makes a dictionary of the numbers, unless they look too varied to be worth one.
  void number_repeats() {
    std::array<std::int64_t, 2048> bits;
    IntegerTable table;
    Array<std::uint32_t> ids(values.size());
    void* numbers =
        values.storage == Storage::floats ? static_cast<void*>(values.floats.data()) : values.integers.data();
    for (std::size_t first = 0; first < ids.size(); first += bits.size()) {
      const std::size_t count = std::min(bits.size(), ids.size() - first);
      std::memcpy(bits.data(), static_cast<const char*>(numbers) + 8 * first, 8 * count);
      table.intern({bits.data(), count}, &ids[first]);
      if (table.size() > std::min(most_entries, ids.size() / 4) || table.size() * 100 > (first + count) * 97) return;
    }
    if (ids.empty()) return;
    values.resize(table.size());
    std::memcpy(numbers, table.keys().data(), 8 * table.size());
    indices = std::move(ids);
  }

  /// 1 for each row with a value. Empty where all have one.
  Array<std::uint32_t> levels;
  /// The dictionary's entries if there are indices, and otherwise one for each row with a value.
  Values values;
  Array<std::uint32_t> indices;
};

class ColumnWriter {
 public:
  ColumnWriter(const ArrowType& type, const ColumnarNotes::Leaf& leaf, const Buffer& chunk, ParquetGroup& group)
      : type_(type),
        physical_(*physical_type_of(type)),
        codec_(leaf.codec),
        rows_(rows_of(chunk)),
        column_(chunk, leaf.has_dictionary && physical_ != Physical::boolean),
        group_(group),
        start_(group.bytes.size()) {}

  void write() {
    if (has_dictionary()) {
      append_plain(physical_, column_.values, 0, column_.values.size(), page_);
      add_page(dictionary_page, Record().add_number(1, i32, column_.values.size()).add_number(2, i32, plain));
    }
    const std::uint64_t data_start = group_.bytes.size();
    while (rows_done_ < rows_) add_data_page();
    CLEAVE_ASSERT(values_done_ == (has_dictionary() ? column_.indices.size() : column_.values.size()));
    group_.columns += Record().add_number(2, i64, 0).add(3, record, metadata(data_start)).finish();
    group_.plain_bytes += plain_bytes_;
    ++group_.column_count;
  }

 private:
  bool has_dictionary() const { return !column_.indices.empty(); }
  Encoding encoding() const { return has_dictionary() ? by_dictionary : plain; }

  std::size_t rows_of_next_page() const {
    const std::size_t most = std::min(rows_ - rows_done_, page_bytes / (has_dictionary() ? 2 : 8));
    if (has_dictionary() || physical_ != Physical::bytes) return most;
    std::size_t rows = 0;
    for (std::size_t bytes = 0, value = values_done_; rows < most && bytes < page_bytes; ++rows) {
      if (column_.levels.empty() || column_.levels[rows_done_ + rows] != 0)
        bytes += column_.values.texts[value++].size();
    }
    return rows;
  }

  /// Returns how many of the rows have a value.
  std::size_t append_levels(std::size_t rows) {
    if (!type_.is_nullable()) return rows;
    page_.extend(sizeof(std::uint32_t));
    std::size_t values = rows;
    if (column_.levels.empty()) {
      std::string one_run;
      thrift::append_varint(rows << 1, one_run);
      page_.append(one_run + '\1');
    } else {
      const std::span levels(&column_.levels[rows_done_], rows);
      append_hybrid(levels, 1, page_);
      values = std::ranges::count(levels, 1);
    }
    const auto length = static_cast<std::uint32_t>(page_.size() - sizeof(std::uint32_t));
    std::memcpy(page_.data(), &length, sizeof length);
    return values;
  }

  void add_data_page() {
    const std::size_t rows = rows_of_next_page();
    const std::size_t values = append_levels(rows);
    if (has_dictionary()) {
      const auto bits = static_cast<int>(std::bit_width((column_.values.size() - 1) | 1));
      page_.push_back(static_cast<char>(bits));
      append_hybrid({column_.indices.data() + values_done_, values}, bits, page_);
    } else {
      append_plain(physical_, column_.values, values_done_, values_done_ + values, page_);
    }
    add_page(data_page, Record()
                            .add_number(1, i32, rows)
                            .add_number(2, i32, encoding())
                            .add_number(3, i32, runs)
                            .add_number(4, i32, runs));
    rows_done_ += rows;
    values_done_ += values;
    ++data_pages_;
  }

  void add_page(PageType type, const Record& details) {
    if (codec_ != "uncompressed") ArrowModule::get().compress(codec_, view_of(page_), compressed_);
    const std::string_view stored = view_of(codec_ != "uncompressed" ? compressed_ : page_);
    const auto checksum =
        static_cast<std::int32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(stored.data()), stored.size()));
    const std::string header = Record()
                                   .add_number(1, i32, type)
                                   .add_number(2, i32, page_.size())
                                   .add_number(3, i32, stored.size())
                                   .add(4, i32, thrift::integer(checksum))
                                   .add(type == data_page ? 5 : 7, record, details.finish())
                                   .finish();
    group_.bytes.append(header);
    group_.bytes.append(stored);
    plain_bytes_ += header.size() + page_.size();
    page_.clear();
  }

  std::string statistics() const {
    Record statistics;
    statistics.add_number(3, i64, rows_ - values_done_);
    if (const auto bounds = bounds_of(physical_, type_.data_type().is_unsigned, column_.values))
      statistics.add(5, binary, thrift::bytes(bounds->second))
          .add(6, binary, thrift::bytes(bounds->first))
          .add(7, yes)
          .add(8, yes);
    return statistics.finish();
  }

  std::string metadata(std::uint64_t data_start) const {
    const auto count_pages = [](PageType type, Encoding encoding, std::size_t count) {
      return Record().add_number(1, i32, type).add_number(2, i32, encoding).add_number(3, i32, count).finish();
    };
    const std::size_t kinds = has_dictionary() ? 2 : 1;
    const std::string encodings =
        thrift::integer(plain) + thrift::integer(runs) + (has_dictionary() ? thrift::integer(by_dictionary) : "");
    const std::string pages = (has_dictionary() ? count_pages(dictionary_page, plain, 1) : "") +
                              count_pages(data_page, encoding(), data_pages_);
    Record column;
    column.add_number(1, i32, static_cast<int>(physical_))
        .add(2, list, thrift::list_of(i32, kinds + 1, encodings))
        .add(3, list, thrift::list_of(binary, 1, thrift::bytes(type_.name)))
        .add_number(4, i32, *number_of_codec(codec_))
        .add_number(5, i64, rows_)
        .add_number(6, i64, plain_bytes_)
        .add_number(7, i64, group_.bytes.size() - start_)
        .add_number(9, i64, data_start);
    if (has_dictionary()) column.add_number(11, i64, start_);
    return column.add(12, record, statistics()).add(13, list, thrift::list_of(record, kinds, pages)).finish();
  }

  const ArrowType& type_;
  Physical physical_;
  std::string codec_;
  std::size_t rows_;
  Column column_;
  ParquetGroup& group_;
  std::uint64_t start_;
  std::size_t rows_done_ = 0;
  std::size_t values_done_ = 0;
  std::size_t data_pages_ = 0;
  std::uint64_t plain_bytes_ = 0;
  Array<char> page_;
  Array<char> compressed_;
};

}  // namespace

bool is_flat_column(const ArrowType& type, const ColumnarNotes& notes, const Buffer& chunk) {
  // A dictionary is one page, whose size must fit 31 bits.
  constexpr std::size_t largest_chunk = std::size_t{1} << 30;
  if (notes.has_int96 && type.format.starts_with("tsn")) return false;
  return physical_type_of(type) && number_of_codec(notes.leaf(type.name).codec) && chunk.size() <= largest_chunk &&
         (type.is_nullable() || !ChunkView(chunk).header.has_nulls);
}

void add_flat_column(const ArrowType& type, const ColumnarNotes& notes, const Buffer& chunk, ParquetGroup& group) {
  ColumnWriter(type, notes.leaf(type.name), chunk, group).write();
}

}  // namespace cleave::core
