#include "io/formats/arrow/pages/leaf_reader.h"

#include <bit>

#include "io/formats/arrow/pages/hybrid.h"

namespace cleave::core {
namespace {

constexpr std::size_t length_bytes = sizeof(std::uint32_t);

bool is_coded(PageEncoding encoding) {
  return encoding == PageEncoding::dictionary || encoding == PageEncoding::plain_dictionary;
}

void read_plain(const Leaf& leaf, PageReader& page, std::size_t count, PlainBuilder& out) {
  if (leaf.width > 0) {
    if (count * leaf.width <= page.left()) out.expect(count * leaf.width);
    return page.append(count * leaf.width, out.bytes);
  }
  while (count > 0) {
    // Only the last of these values can end past the window.
    const std::string_view window = page.peek(length_bytes);
    std::size_t size = 0;
    for (; count > 0 && size + length_bytes <= window.size(); --count) {
      size += length_bytes + load_unaligned<std::uint32_t>(&window[size]);
      out.ends.push_back(out.bytes.size() + size);
    }
    if (size <= page.left()) out.expect(size);
    page.append(size, out.bytes);
  }
}

}  // namespace

/// Values keep their codes for as long as all have one.
struct LeafReader::Gathered {
  Array<std::uint8_t> repetitions{};
  Array<std::uint8_t> definitions{};
  std::size_t entries = 0;
  Array<std::uint32_t> codes{};
  PlainBuilder plain;
};

LeafReader::LeafReader(LeafPages pages, std::shared_ptr<Spill> spill)
    : stored_(std::move(pages)),
      spill_(std::move(spill)),
      pages_(stored_.codec, stored_.start),
      entries_left_(stored_.entries) {}

LeafReader::~LeafReader() {
  for (const auto& [offset, size] : spilled_) spill_->drop(offset, size);
}

LeafRows LeafReader::read(const InputBytes& bytes, std::uint64_t rows, bool are_last) {
  pages_.use(*(bytes_ = &bytes));
  if (streamed_) streamed_->use(bytes);
  Gathered out{.plain = PlainBuilder(leaf_)};
  // Growing an array copies it, so there is room for a little more than the last rows took, or for a value a row.
  if (last_bytes_ > 0) out.plain.bytes.reserve(last_bytes_ + last_bytes_ / 8);
  // A row may go on in the next page.
  while (rows > 0 || (leaf_.max_repetition > 0 && next_entry_ == entries_ && entries_left_ > 0)) {
    while (next_entry_ == entries_) open(next_data_page());
    if (out.entries == 0 && leaf_.max_repetition > 0 && repetitions_[next_entry_] != 0)
      pages_.fail_damaged("a column starts in the middle of a row");
    if (constexpr std::uint64_t most_foreseen = std::uint64_t{16} << 20; !is_coded_ && out.plain.bytes.empty())
      out.plain.bytes.reserve(std::min((out.entries + rows) * leaf_.width, most_foreseen));
    read_entries(entries_of(rows), out);
  }
  if (are_last && (next_entry_ < entries_ || entries_left_ > 0))
    pages_.fail_damaged("a row group has other rows than its metadata says");
  if (are_last || !is_coded_) close_dictionary();
  last_bytes_ = out.plain.bytes.size();
  LeafRows read{Buffer(std::move(out.repetitions)), Buffer(std::move(out.definitions))};
  read.values = out.codes.empty() ? std::move(out.plain).finish() : *dictionary_;
  read.codes = Buffer(std::move(out.codes));
  return read;
}

void LeafReader::skip(const InputBytes& bytes, std::uint64_t rows) {
  pages_.use(*(bytes_ = &bytes));
  while (rows > 0 && leaf_.max_repetition == 0 && next_entry_ == entries_) {
    const PageHeader& header = next_data_page();
    header.entries <= rows ? static_cast<void>(rows -= header.entries) : open(header);
  }
  for (constexpr std::uint64_t step = 64; rows > 0; rows -= std::min(rows, step))
    read(bytes, std::min(rows, step), false);
}

const PageHeader& LeafReader::next_data_page() {
  if (entries_left_ == 0) pages_.fail_damaged("a row group has other rows than its metadata says");
  while (true) {
    const PageHeader& header = pages_.next_page();
    if (header.type == PageType::dictionary && std::exchange(dictionary_page_, pages_.offset()))
      pages_.fail_damaged("a column has two dictionaries");
    if (header.type != PageType::data && header.type != PageType::data_v2) continue;
    if (header.entries > entries_left_) pages_.fail_damaged("a column has more values than its metadata says");
    entries_left_ -= header.entries;
    return header;
  }
}

void LeafReader::open(const PageHeader& header) {
  next_entry_ = next_value_ = 0;
  entries_ = header.entries;
  if (entries_ == 0) return;
  pages_.open();
  read_levels(header, header.repetition_encoding, header.repetition_bytes, leaf_.max_repetition, repetitions_);
  read_levels(header, header.definition_encoding, header.definition_bytes, leaf_.max_definition, definitions_);
  const std::size_t values = leaf_.max_definition == 0 ? entries_ : count_level(definitions_, leaf_.max_definition);
  has_nulls_ = values < entries_;
  is_coded_ = is_coded(header.encoding);
  bool is_sound = true;
  if (values == 0) return;
  if (is_coded_) {
    if (!dictionary_) read_dictionary();
    const int bits = static_cast<std::uint8_t>(pages_.take(1).front());
    codes_.resize(values);
    is_sound = dictionary_size_ > 0 && read_hybrid(pages_.take(pages_.left()), bits, dictionary_size_ - 1, codes_);
  } else if (leaf_.type == Physical::boolean && header.encoding == PageEncoding::runs) {
    booleans_.resize(values);
    is_sound =
        read_hybrid(pages_.take(load_unaligned<std::uint32_t>(pages_.take(length_bytes).data())), 1, 1, booleans_);
  } else if (header.encoding != PageEncoding::plain) {
    pages_.fail_damaged("a page has an encoding that its metadata does not list");
  } else if (leaf_.type == Physical::boolean) {
    const std::string_view bits = pages_.take((values + 7) / 8);
    booleans_.resize(values);
    for (std::size_t i = 0; i < values; ++i) booleans_[i] = bits[i / 8] >> i % 8 & 1;
  }
  if (!is_sound) pages_.fail_damaged("a page's codes are cut off or out of range");
}

void LeafReader::read_levels(const PageHeader& header, PageEncoding encoding, std::uint32_t size, int largest,
                             Array<std::uint8_t>& levels) {
  if (largest == 0) return static_cast<void>(pages_.take(size));
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(largest)));
  levels.resize(entries_);
  if (encoding == PageEncoding::bit_packed) {
    // Early writers packed them from the highest bit down.
    const std::string_view packed = pages_.take((entries_ * bits + 7) / 8);
    std::ranges::fill(levels, 0);
    for (std::size_t bit = 0; bit < entries_ * bits; ++bit)
      levels[bit / bits] = levels[bit / bits] << 1 | (packed[bit / 8] >> (7 - bit % 8) & 1);
    if (std::ranges::max(levels) <= largest) return;
  } else if (encoding == PageEncoding::runs) {
    if (header.type == PageType::data) size = load_unaligned<std::uint32_t>(pages_.take(length_bytes).data());
    if (read_hybrid(pages_.take(size), bits, largest, levels)) return;
  }
  pages_.fail_damaged("a page's levels are cut off or out of range");
}

std::unique_ptr<PageReader> LeafReader::open_dictionary() {
  if (!dictionary_page_ || leaf_.type == Physical::boolean) pages_.fail_damaged("a column lacks its dictionary");
  auto page = std::make_unique<PageReader>(stored_.codec, *dictionary_page_);
  page->use(*bytes_);
  const PageHeader& header = page->next_page();
  if (header.encoding != PageEncoding::plain && header.encoding != PageEncoding::plain_dictionary)
    page->fail_damaged("a dictionary is not plain");
  page->open();
  dictionary_size_ = header.entries;
  return page;
}

void LeafReader::read_dictionary() {
  constexpr std::size_t giant_page = std::size_t{16} << 20;
  constexpr std::size_t large_value = 4096;
  streamed_ = open_dictionary();
  has_giant_dictionary_ = streamed_->left() > std::max(giant_page, large_value * dictionary_size_);
  PlainBuilder values(leaf_);
  if (!has_giant_dictionary_) {
    read_plain(leaf_, *streamed_, dictionary_size_, values);
    close_dictionary();
  }
  dictionary_ = std::move(values).finish();
}

void LeafReader::close_dictionary() {
  if (streamed_) std::exchange(streamed_, nullptr)->close();
}

void LeafReader::read_large_value(std::uint32_t code, PlainBuilder& out) {
  if (streamed_ && code >= next_code_) {
    for (; next_code_ < code; ++next_code_) {
      PlainBuilder passed(leaf_);
      read_plain(leaf_, *streamed_, 1, passed);
    }
    read_plain(leaf_, *streamed_, 1, out);
    if (++next_code_ == dictionary_size_) close_dictionary();
    return;
  }
  if (spilled_.empty()) {
    streamed_ = open_dictionary();
    while (spilled_.size() < dictionary_size_) {
      PlainBuilder value(leaf_);
      read_plain(leaf_, *streamed_, 1, value);
      spilled_.push_back({spill_->append(view_of(value.bytes)), value.bytes.size()});
    }
    close_dictionary();
  }
  const auto [offset, size] = spilled_[code];
  out.expect(size);
  spill_->read(offset, {out.bytes.extend(size), size});
  if (leaf_.width == 0) out.ends.push_back(out.bytes.size());
}

std::size_t LeafReader::entries_of(std::uint64_t& rows) const {
  if (leaf_.max_repetition == 0) {
    const std::size_t count = std::min<std::uint64_t>(rows, entries_ - next_entry_);
    rows -= count;
    return count;
  }
  const std::string_view levels(reinterpret_cast<const char*>(&repetitions_[next_entry_]), entries_ - next_entry_);
  std::size_t start = levels.find('\0');
  for (; start != std::string_view::npos && rows > 0; --rows) start = levels.find('\0', start + 1);
  return std::min(start, levels.size());
}

void LeafReader::read_entries(std::size_t count, Gathered& out) {
  if (count == 0) return;
  if (out.entries + count > INT32_MAX) out.plain.expect(SIZE_MAX / 2);
  if (leaf_.max_repetition > 0) out.repetitions.append({&repetitions_[next_entry_], count});
  const std::size_t values =
      has_nulls_ ? count_level({&definitions_[next_entry_], count}, leaf_.max_definition) : count;
  if (values < count || !out.definitions.empty()) {
    out.definitions.resize(out.entries, leaf_.max_definition);
    out.definitions.append({&definitions_[next_entry_], count});
  }
  if (values > 0 && is_coded_) {
    read_coded({&codes_[next_value_], values}, out);
  } else if (values > 0) {
    if (!out.codes.empty()) out.plain.add(*dictionary_, std::exchange(out.codes, {}));
    if (leaf_.type == Physical::boolean) {
      std::memcpy(out.plain.bytes.extend(values), &booleans_[next_value_], values);
    } else {
      read_plain(leaf_, pages_, values, out.plain);
    }
  }
  out.entries += count;
  next_value_ += values;
  next_entry_ += count;
  if (next_entry_ == entries_) pages_.close();
}

void LeafReader::read_coded(std::span<const std::uint32_t> codes, Gathered& out) {
  if (!has_giant_dictionary_)
    return out.plain.bytes.empty() ? out.codes.append(codes) : out.plain.add(*dictionary_, codes);
  for (const std::uint32_t code : codes) read_large_value(code, out.plain);
}

}  // namespace cleave::core
