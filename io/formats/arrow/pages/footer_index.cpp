#include "io/formats/arrow/pages/footer_index.h"

#include "io/formats/arrow/pages/thrift_reader.h"

namespace cleave::core {
namespace {

constexpr std::uint64_t bit_of(PageEncoding encoding) { return std::uint64_t{1} << static_cast<int>(encoding); }

/// The numbers of fields are those of parquet.thrift. A field of another type is skipped, as Thrift's own code does.
class FooterParser {
 public:
  explicit FooterParser(std::string_view footer) : reader_(footer) {}

  std::optional<FooterIndex> parse() && {
    FooterIndex index;
    bool has_groups = false;
    reader_.read_record([&](std::int64_t field, thrift::Wire type) {
      if (type != thrift::list || (field != 2 && field != 4 && field != 5)) return false;
      if (field != 4) index.description += reader_.skip(type);
      if (field == 4) reader_.read_list([&] { read_group(index.groups.emplace_back()); });
      has_groups |= field == 4;
      return true;
    });
    return reader_.is_sound() && has_groups ? std::optional(std::move(index)) : std::nullopt;
  }

 private:
  bool take_number(thrift::Wire type, std::int64_t& number) {
    const bool is_number = type == thrift::i32 || type == thrift::i64;
    if (is_number) number = reader_.take_integer();
    return is_number;
  }

  void read_group(FooterIndex::Group& group) {
    reader_.read_record([&](std::int64_t field, thrift::Wire type) {
      if (field == 3) return take_number(type, group.rows);
      if (field != 1 || type != thrift::list) return false;
      reader_.read_list([&] { read_chunk(group.chunks.emplace_back()); });
      return true;
    });
    if (group.rows < 0) reader_.give_up();
  }

  void read_chunk(ChunkEntry& chunk) {
    bool has_offset = false;
    reader_.read_record([&](std::int64_t field, thrift::Wire type) {
      has_offset |= field == 2;
      chunk.is_hidden |= field == 8;
      if (field == 1 && type == thrift::binary) {
        chunk.is_hidden |= reader_.skip(type).size() > 1;
        return true;
      }
      if (field != 3 || type != thrift::record) return false;
      read_chunk_metadata(chunk);
      return true;
    });
    // Thrift requires the field. Without that check, each byte of a footer could make an entry.
    if (!has_offset) reader_.give_up();
  }

  void read_chunk_metadata(ChunkEntry& chunk) {
    constexpr std::uint32_t required = 0b10'1111'1110;
    std::uint32_t seen = 0;
    reader_.read_record([&](std::int64_t field, thrift::Wire type) {
      seen |= field >= 0 && field < 32 ? 1U << field : 0;
      if (field == 1) return take_number(type, chunk.type);
      if (field == 4) return take_number(type, chunk.codec);
      if (field == 5) return take_number(type, chunk.entries);
      if (field == 6) return take_number(type, chunk.plain_bytes);
      if (field == 9) return take_number(type, chunk.data_offset);
      if (field == 11) return take_number(type, chunk.dictionary_offset.emplace());
      if (field == 2 && type == thrift::list) {
        reader_.read_list([&] { chunk.encodings |= take_encoding(); });
      } else if (field == 13 && type == thrift::list) {
        reader_.read_list([&] { read_page_counts(chunk); });
      } else if (field == 16 && type == thrift::record) {
        reader_.read_record(
            [&](std::int64_t inner, thrift::Wire own) { return inner == 1 && take_number(own, chunk.text_bytes); });
      } else {
        return false;
      }
      return true;
    });
    if ((seen & required) != required) reader_.give_up();
  }

  std::uint64_t take_encoding() { return std::uint64_t{1} << std::min<std::uint64_t>(reader_.take_integer(), 63); }

  void read_page_counts(ChunkEntry& chunk) {
    std::int64_t page_type = 0;
    std::uint64_t encoding = 0;
    reader_.read_record([&](std::int64_t field, thrift::Wire type) {
      if (field != 2 || type != thrift::i32) return field == 1 && take_number(type, page_type);
      encoding = take_encoding();
      return true;
    });
    const bool is_coded = (encoding & (bit_of(PageEncoding::dictionary) | bit_of(PageEncoding::plain_dictionary))) != 0;
    chunk.has_uncoded_pages |= page_type != static_cast<int>(PageType::dictionary) && !is_coded;
  }

  thrift::Reader reader_;
};

}  // namespace

bool ChunkEntry::has_known_pages() const {
  using enum PageEncoding;
  constexpr std::uint64_t known =
      bit_of(plain) | bit_of(plain_dictionary) | bit_of(runs) | bit_of(bit_packed) | bit_of(dictionary);
  return encodings != 0 && (encodings & ~known) == 0 && !is_hidden;
}

std::uint64_t ChunkEntry::start() const {
  // Some writers leave one of the two offsets at 0.
  const std::int64_t dictionary = dictionary_offset.value_or(0);
  return dictionary > 0 && (dictionary < data_offset || data_offset == 0) ? dictionary : data_offset;
}

std::uint64_t ChunkEntry::decoded_bytes() const {
  constexpr std::int64_t most_values = std::int64_t{1} << 40;
  return std::max({plain_bytes, text_bytes, 8 * std::clamp<std::int64_t>(entries, 0, most_values)});
}

std::optional<FooterIndex> FooterIndex::parse(std::string_view footer) { return FooterParser(footer).parse(); }

}  // namespace cleave::core
