#pragma once

#include "io/input/input.h"
#include "io/table/read_options.h"

namespace cleave::core {

/// The first thousand lines or so of a text file, after its BOM and the lines of `--skip`.
class TextPrefix {
 public:
  /// Throws if the file is UTF-16 or no text at all.
  TextPrefix(const InputBytes& bytes, const ReadOptions& options);

  std::string_view bom() const { return bom_; }
  /// In padded memory. It never ends between a CR and an LF, and it ends in a line end if the file is whole.
  std::string_view text() const;
  /// Where text() starts in the file.
  std::uint64_t offset() const { return offset_; }
  bool is_whole() const { return read_ == bytes_.size(); }
  /// With its line end.
  std::string_view first_line() const;

  void skip(std::size_t count) { offset_ += count; }
  /// Returns false if there is no more, or the text is already longer than any record may be.
  bool read_more();

 private:
  void refuse_other_encodings(const ReadOptions& options) const;

  const InputBytes& bytes_;
  Array<char> buffer_;
  std::uint64_t read_ = 0;
  std::uint64_t offset_ = 0;
  std::string_view bom_;
};

}  // namespace cleave::core
