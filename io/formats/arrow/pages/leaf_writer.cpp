#include "io/formats/arrow/pages/leaf_writer.h"

#include <bit>
#include <map>

#include "base/hash.h"
#include "io/formats/arrow/arrow_module.h"
#include "io/formats/arrow/pages/hybrid.h"
#include "io/formats/arrow/pages/leaf_bounds.h"
#include "io/formats/arrow/pages/thrift.h"

namespace cleave::core {
namespace {

using thrift::Record;

/// A page is written, compressed and summed, so it should fit the cache.
constexpr std::size_t page_bytes = std::size_t{256} << 10;

/// The numbers here, and those of the fields below, are parquet.thrift's.
const std::map<std::string, int> codec_numbers{{"", 0},       {"uncompressed", 0}, {"snappy", 1}, {"gzip", 2},
                                               {"brotli", 4}, {"zstd", 6},         {"lz4_raw", 7}};

Record& add_i32(Record& record, int field, auto number) {
  return record.add_number(field, thrift::i32, static_cast<std::uint64_t>(number));
}

std::string record_of_i32(std::initializer_list<std::uint64_t> numbers) {
  Record record;
  for (int field = 1; const std::uint64_t number : numbers) add_i32(record, field++, number);
  return record.finish();
}

class LeafWriter {
 public:
  LeafWriter(const Leaf& leaf, const std::string& codec, const LeafRows& rows, ParquetGroup& group)
      : leaf_(leaf),
        codec_(codec),
        rows_(rows),
        entries_(rows.entries(leaf)),
        group_(group),
        start_(group.bytes.size()) {}

  void write() {
    if (is_coded())
      add_page(PageType::dictionary, rows_.values.bytes.view(), record_of_i32({rows_.values.count(leaf_), 0}));
    const std::uint64_t data_start = group_.bytes.size();
    while (entries_done_ < entries_) add_data_page();
    CLEAVE_ASSERT(values_done_ == rows_.value_count(leaf_));
    group_.columns += Record().add_number(2, thrift::i64, 0).add(3, thrift::record, metadata(data_start)).finish();
    group_.plain_bytes += plain_bytes_;
    ++group_.column_count;
  }

 private:
  static constexpr auto runs = static_cast<std::uint64_t>(PageEncoding::runs);

  bool is_coded() const { return !rows_.codes.empty(); }
  std::uint64_t encoding() const {
    return static_cast<std::uint64_t>(is_coded() ? PageEncoding::dictionary : PageEncoding::plain);
  }
  bool has_value(std::size_t entry) const {
    return rows_.definitions.empty() || rows_.definitions.as<std::uint8_t>()[entry] == leaf_.max_definition;
  }

  /// A page ends where a row does.
  std::size_t end_of_next_page() const {
    const std::size_t width = is_coded() ? 2 : leaf_.width == 0 ? 8 : leaf_.width;
    std::size_t end = std::min(entries_, entries_done_ + std::max<std::size_t>(page_bytes / width, 1));
    if (!is_coded() && leaf_.width == 0) {
      const std::size_t most = std::exchange(end, entries_done_);
      for (std::size_t bytes = 0, value = values_done_; end < most && bytes < page_bytes; ++end)
        bytes += has_value(end) ? rows_.values.at(leaf_, value++).size() : 0;
    }
    return rows_.repetitions.empty() ? end : std::min(rows_.repetitions.view().find('\0', end), entries_);
  }

  void append_levels(const Buffer& levels, std::uint8_t largest, std::size_t count) {
    if (largest == 0) return;
    const std::size_t start = page_.size() + sizeof(std::uint32_t);
    page_.resize(start);
    if (levels.empty()) {
      std::string one_run;
      thrift::append_varint(count << 1, one_run);
      page_.append(one_run + static_cast<char>(largest));
    } else {
      append_hybrid(levels.as<std::uint8_t>().subspan(entries_done_, count), static_cast<int>(std::bit_width(largest)),
                    page_);
    }
    const auto length = static_cast<std::uint32_t>(page_.size() - start);
    std::memcpy(&page_[start - sizeof length], &length, sizeof length);
  }

  void append_values(std::size_t count) {
    if (is_coded()) {
      const auto bits = static_cast<int>(std::bit_width((rows_.values.count(leaf_) - 1) | 1));
      page_.push_back(static_cast<char>(bits));
      append_hybrid(rows_.codes.as<std::uint32_t>().subspan(values_done_, count), bits, page_);
    } else if (leaf_.type == Physical::boolean) {
      append_bits(rows_.values.bytes.as<std::uint8_t>().subspan(values_done_, count), page_);
    } else if (count > 0) {
      const std::string_view last = rows_.values.at(leaf_, values_done_ + count - 1);
      page_.append({rows_.values.at(leaf_, values_done_).data(), last.data() + last.size()});
    }
    values_done_ += count;
  }

  void add_data_page() {
    const std::size_t count = end_of_next_page() - entries_done_;
    page_.clear();
    append_levels(rows_.repetitions, leaf_.max_repetition, count);
    append_levels(rows_.definitions, leaf_.max_definition, count);
    append_values(
        rows_.definitions.empty()
            ? count
            : count_level(rows_.definitions.as<std::uint8_t>().subspan(entries_done_, count), leaf_.max_definition));
    add_page(PageType::data, view_of(page_), record_of_i32({count, encoding(), runs, runs}));
    entries_done_ += count;
    ++data_pages_;
  }

  void add_page(PageType type, std::string_view plain, const std::string& details) {
    const bool is_compressed = codec_numbers.at(codec_) != 0;
    if (is_compressed) ArrowModule::get().compress(codec_, plain, compressed_);
    const std::string_view stored = is_compressed ? view_of(compressed_) : plain;
    Record header;
    add_i32(add_i32(add_i32(header, 1, type), 2, plain.size()), 3, stored.size());
    if (!codec_.empty()) header.add(4, thrift::i32, thrift::integer(static_cast<std::int32_t>(crc32_of(stored))));
    const std::string head = header.add(type == PageType::data ? 5 : 7, thrift::record, details).finish();
    group_.bytes.append(head);
    group_.bytes.append(stored);
    plain_bytes_ += head.size() + plain.size();
  }

  std::string statistics() const {
    Record statistics;
    statistics.add_number(3, thrift::i64, entries_ - values_done_);
    if (const auto bounds = bounds_of(leaf_, rows_.values)) {
      statistics.add(5, thrift::binary, thrift::bytes(bounds->second))
          .add(6, thrift::binary, thrift::bytes(bounds->first));
      statistics.add(7, thrift::yes).add(8, thrift::yes);
    }
    return statistics.finish();
  }

  std::string metadata(std::uint64_t data_start) const {
    const std::size_t kinds = is_coded() ? 2 : 1;
    std::string encodings = thrift::integer(0) + thrift::integer(runs);
    if (is_coded()) encodings += thrift::integer(static_cast<std::int64_t>(encoding()));
    const std::string pages =
        (is_coded() ? record_of_i32({static_cast<std::uint64_t>(PageType::dictionary), 0, 1}) : "") +
        record_of_i32({static_cast<std::uint64_t>(PageType::data), encoding(), data_pages_});
    std::string path;
    for (const std::string& step : leaf_.path) path += thrift::bytes(step);
    Record column;
    add_i32(column, 1, leaf_.type)
        .add(2, thrift::list, thrift::list_of(thrift::i32, kinds + 1, encodings))
        .add(3, thrift::list, thrift::list_of(thrift::binary, leaf_.path.size(), path))
        .add_number(4, thrift::i32, codec_numbers.at(codec_))
        .add_number(5, thrift::i64, entries_)
        .add_number(6, thrift::i64, plain_bytes_)
        .add_number(7, thrift::i64, group_.bytes.size() - start_)
        .add_number(9, thrift::i64, data_start);
    if (is_coded()) column.add_number(11, thrift::i64, start_);
    if (!codec_.empty()) column.add(12, thrift::record, statistics());
    return column.add(13, thrift::list, thrift::list_of(thrift::record, kinds, pages)).finish();
  }

  const Leaf& leaf_;
  const std::string& codec_;
  const LeafRows& rows_;
  std::size_t entries_;
  ParquetGroup& group_;
  std::uint64_t start_;
  std::size_t entries_done_ = 0;
  std::size_t values_done_ = 0;
  std::size_t data_pages_ = 0;
  std::uint64_t plain_bytes_ = 0;
  Array<char> page_;
  Array<char> compressed_;
};

}  // namespace

bool is_page_codec(const std::string& codec) { return codec_numbers.contains(codec); }

void add_leaf(const Leaf& leaf, const std::string& codec, LeafRows rows, ParquetGroup& group) {
  if (!rows.codes.empty() && rows.values.count(leaf) > most_dictionary_entries) {
    PlainBuilder values(leaf);
    values.add(rows.values, std::exchange(rows.codes, {}).as<std::uint32_t>());
    rows.values = std::move(values).finish();
  }
  LeafWriter(leaf, codec, rows, group).write();
}

}  // namespace cleave::core
