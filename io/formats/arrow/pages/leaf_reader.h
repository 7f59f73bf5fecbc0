#pragma once

#include "io/formats/arrow/pages/page_reader.h"

namespace cleave::core {

/// Reads a leaf of a row group from its start, some rows at a time, and holds at most a page and a dictionary. Failures
/// name the file, and leave it useless. Belongs to one thread at a time.
class LeafReader {
 public:
  /// A giant dictionary of large values is read as a stream, and goes to the spill only if its values are not wanted in
  /// their order.
  LeafReader(LeafPages pages, std::shared_ptr<Spill> spill);
  ~LeafReader();

  /// With `are_last`, it checks that no entry is left.
  LeafRows read(const InputBytes& bytes, std::uint64_t rows, bool are_last);
  void skip(const InputBytes& bytes, std::uint64_t rows);

 private:
  struct Gathered;

  /// The header of the next data page.
  const PageHeader& next_data_page();
  void open(const PageHeader& header);
  void read_levels(const PageHeader& header, PageEncoding encoding, std::uint32_t size, int largest,
                   Array<std::uint8_t>& levels);
  std::unique_ptr<PageReader> open_dictionary();
  void read_dictionary();
  void read_large_value(std::uint32_t code, PlainBuilder& out);
  void close_dictionary();
  /// How many of the page's next entries belong to the wanted rows, which it counts down.
  std::size_t entries_of(std::uint64_t& rows) const;
  void read_entries(std::size_t count, Gathered& out);
  void read_coded(std::span<const std::uint32_t> codes, Gathered& out);

  const LeafPages stored_;
  const Leaf& leaf_ = stored_.leaf;
  std::shared_ptr<Spill> spill_;
  const InputBytes* bytes_ = nullptr;
  PageReader pages_;
  /// In the pages that have not been reached.
  std::uint64_t entries_left_;
  std::size_t last_bytes_ = 0;

  /// Where its page is. It is read when a page first needs it.
  std::optional<std::uint64_t> dictionary_page_;
  std::optional<PlainValues> dictionary_;
  std::size_t dictionary_size_ = 0;
  bool has_giant_dictionary_ = false;
  /// Of a giant one, while its values are wanted in their order.
  std::unique_ptr<PageReader> streamed_;
  std::size_t next_code_ = 0;
  /// The offset and the size of each value, if they are in the spill.
  Array<std::array<std::uint64_t, 2>> spilled_;

  // The current page. Its plain values are read from `pages_`, but for booleans.
  Array<std::uint8_t> repetitions_;
  Array<std::uint8_t> definitions_;
  Array<std::uint8_t> booleans_;
  Array<std::uint32_t> codes_;
  bool is_coded_ = false;
  bool has_nulls_ = false;
  std::size_t entries_ = 0;
  std::size_t next_entry_ = 0;
  std::size_t next_value_ = 0;
};

}  // namespace cleave::core
