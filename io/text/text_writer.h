#pragma once

#include <memory>

#include "io/output/writer.h"

namespace cleave::core {

/// The writer of all text formats: it copies records, or prints typed rows.
std::unique_ptr<FormatWriter> make_text_writer(const WritePlan& plan, std::size_t files);

/// Prints the rows of one chunk in one format.
class RowPrinter {
 public:
  virtual ~RowPrinter() = default;
  /// Appends the row and its line end. Returns false if it would read back as a blank line.
  virtual bool print(std::size_t row, Array<char>& out) = 0;
};

}  // namespace cleave::core
