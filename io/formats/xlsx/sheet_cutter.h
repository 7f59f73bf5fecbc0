#pragma once

#include "io/input/stream.h"

namespace cleave::core {

/// Cuts a sheet's XML before numbered rows into documents of their own, which can be parsed at the same time. It only
/// guesses where a row starts. After a wrong guess, as inside a comment, the document before the cut is not well
/// formed.
class SheetCutter {
 public:
  /// The stream must outlive it.
  explicit SheetCutter(Stream& xml) : xml_(xml) {}

  /// The next `count` documents, or fewer at the end. Throws if it finds no place to cut.
  std::vector<std::string> next(std::size_t count);

 private:
  std::string next_document();

  Stream& xml_;
  /// What has been read of the next document.
  std::string held_;
  /// The XML declaration, which may name an encoding.
  std::optional<std::string> declaration_;
  bool has_ended_ = false;
};

}  // namespace cleave::core
