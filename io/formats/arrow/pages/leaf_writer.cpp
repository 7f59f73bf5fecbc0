#include "io/formats/arrow/pages/leaf_writer.h"

#include <bit>
#include <cmath>
#include <map>

#include "base/hash.h"
#include "base/integer_table.h"
#include "io/formats/arrow/pages/hybrid.h"
#include "io/formats/arrow/pages/leaf_bounds.h"
#include "io/formats/arrow/pages/number_frame.h"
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

bool has_numbers(const Leaf& leaf) { return leaf.width == 4 || leaf.width == 8; }

/// Gives plain numbers a dictionary, unless they look too varied to be worth one.
void number_repeats(const Leaf& leaf, LeafRows& rows) {
  constexpr std::size_t batch_size = 2048;
  const std::size_t count = rows.values.count(leaf);
  const auto most_entries = static_cast<double>(std::min(most_dictionary_entries, count / 4));
  IntegerTable table;
  Array<std::uint32_t> codes(count);
  std::array<std::int64_t, batch_size> batch;
  for (std::size_t first = 0; first < count; first += batch_size) {
    const std::size_t size = std::min(batch_size, count - first);
    if (leaf.width == 4) std::copy_n(&rows.values.bytes.as<std::uint32_t>()[first], size, batch.begin());
    table.intern(
        leaf.width == 4 ? std::span(batch).first(size) : rows.values.bytes.as<std::int64_t>().subspan(first, size),
        &codes[first]);
    // The distinct values of a skewed column grow about as the square root of its rows.
    const double share_seen = static_cast<double>(first + size) / static_cast<double>(count);
    const bool is_on_course = static_cast<double>(table.size()) <= most_entries * std::sqrt(share_seen);
    if (table.size() * 100 > (first + size) * 97 || (!is_on_course && (first >= 3 * batch_size || share_seen == 1)))
      return;
  }
  Array<char> entries(table.size() * leaf.width);
  for (std::size_t i = 0; i < table.size(); ++i) std::memcpy(&entries[i * leaf.width], &table.keys()[i], 8);
  rows.values = {Buffer(std::move(entries))};
  rows.codes = Buffer(std::move(codes));
}

/// Makes the page's frame without a search for matches, unless the codec's own search does clearly better on a sample.
bool pack_without_search(const std::string& codec, std::string_view levels, PlainNumbers numbers, Array<char>& frame) {
  constexpr std::size_t sample_bytes = 4096;
  if (codec != "zstd" && codec != "snappy") return false;
  if (numbers.bytes.size() < 4 * sample_bytes || levels.size() > numbers.bytes.size() / 32) return false;
  const PlainNumbers sample{numbers.bytes.substr(numbers.size() / 2 * numbers.width, sample_bytes), numbers.width};
  ArrowModule::get().compress(codec, sample.bytes, frame);
  const std::size_t tolerated = frame.size() + std::min(sample_bytes / 20, frame.size() / 4);
  const std::size_t low_bytes = best_low_bytes(sample);
  if (sample.size() * low_bytes > tolerated) return false;
  (codec == "zstd" ? write_zstd_frame : write_snappy_frame)(levels, numbers, low_bytes, frame);
  return (frame.size() - levels.size()) * sample_bytes <= tolerated * numbers.bytes.size();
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
      // Large cells that resemble each other shrink only if they share a page.
      constexpr std::size_t enough_cells = 64;
      const auto most_bytes = [&] {
        return has_shrunk_ && end - entries_done_ < enough_cells ? 8 * page_bytes : page_bytes;
      };
      for (std::size_t bytes = 0, value = values_done_; end < most && bytes < most_bytes(); ++end)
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

  /// Appends the next values to the page if they must be encoded, and otherwise returns them.
  std::string_view take_values(std::size_t count) {
    const std::size_t first = std::exchange(values_done_, values_done_ + count);
    if (is_coded()) {
      const auto bits = static_cast<int>(std::bit_width((rows_.values.count(leaf_) - 1) | 1));
      page_.push_back(static_cast<char>(bits));
      append_hybrid(rows_.codes.as<std::uint32_t>().subspan(first, count), bits, page_);
    } else if (leaf_.type == Physical::boolean) {
      append_bits(rows_.values.bytes.as<std::uint8_t>().subspan(first, count), page_);
    } else if (count > 0) {
      return {rows_.values.at(leaf_, first).begin(), rows_.values.at(leaf_, first + count - 1).end()};
    }
    return {};
  }

  void add_data_page() {
    const std::size_t count = end_of_next_page() - entries_done_;
    page_.clear();
    append_levels(rows_.repetitions, leaf_.max_repetition, count);
    append_levels(rows_.definitions, leaf_.max_definition, count);
    const std::string_view plain_values = take_values(
        rows_.definitions.empty()
            ? count
            : count_level(rows_.definitions.as<std::uint8_t>().subspan(entries_done_, count), leaf_.max_definition));
    add_page(PageType::data, plain_values, record_of_i32({count, encoding(), runs, runs}));
    entries_done_ += count;
    ++data_pages_;
  }

  /// The page's bytes, as the file is to have them.
  std::string_view pack_page(std::string_view plain_values) {
    // Images and sound are compressed already, but a sample cannot show whole cells that repeat.
    constexpr std::size_t searched_every = 6;
    const bool trusts_sample = has_numbers(leaf_) || (!has_shrunk_ && data_pages_ % searched_every != 0);
    const PlainNumbers numbers{plain_values, has_numbers(leaf_) ? leaf_.width : 1};
    if (trusts_sample && pack_without_search(codec_, view_of(page_), numbers, compressed_)) return view_of(compressed_);
    page_.append(plain_values);
    if (codec_numbers.at(codec_) == 0) return view_of(page_);
    ArrowModule::get().compress(codec_, view_of(page_), compressed_);
    has_shrunk_ |= compressed_.size() < page_.size() - page_.size() / 100;
    return view_of(compressed_);
  }

  /// The page is what `page_` holds, and then the plain values.
  void add_page(PageType type, std::string_view plain_values, const std::string& details) {
    const std::size_t size = page_.size() + plain_values.size();
    const std::string_view stored = pack_page(plain_values);
    Record header;
    add_i32(add_i32(add_i32(header, 1, type), 2, size), 3, stored.size());
    if (!codec_.empty()) header.add(4, thrift::i32, thrift::integer(static_cast<std::int32_t>(crc32_of(stored))));
    const std::string head = header.add(type == PageType::data ? 5 : 7, thrift::record, details).finish();
    group_.bytes.append(head);
    group_.bytes.append(stored);
    plain_bytes_ += head.size() + size;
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
  bool has_shrunk_ = false;
  Array<char> page_;
  Array<char> compressed_;
};

}  // namespace

bool is_page_codec(const std::string& codec) { return codec_numbers.contains(codec); }

void add_leaf(const Leaf& leaf, const ColumnarNotes::Leaf& style, LeafRows rows, ParquetGroup& group) {
  // A dictionary is made faster than the repeats would be compressed.
  const bool wants_dictionary = style.has_dictionary || codec_numbers.at(style.codec) != 0;
  if (wants_dictionary && has_numbers(leaf) && rows.codes.empty()) {
    number_repeats(leaf, rows);
  } else if (!rows.codes.empty() && rows.values.count(leaf) > most_dictionary_entries) {
    PlainBuilder values(leaf);
    values.add(rows.values, std::exchange(rows.codes, {}).as<std::uint32_t>());
    rows.values = std::move(values).finish();
  }
  LeafWriter(leaf, style.codec, rows, group).write();
}

}  // namespace cleave::core
