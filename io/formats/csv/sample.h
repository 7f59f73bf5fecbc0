#pragma once

#include "io/text/cell.h"
#include "io/text/scanner.h"

namespace cleave::core {

/// The top of a file, read in one dialect: its lines that are not blank, and the questions that sniffing asks of them.
class Sample {
 public:
  /// `text` lies in padded memory and outlives the sample.
  Sample(std::string_view text, Dialect dialect);

  const Dialect& dialect() const { return dialect_; }
  const Marks& marks() const { return marks_; }
  std::size_t stray_quotes() const { return stray_quotes_; }
  std::size_t lines() const { return records_.size(); }
  std::size_t fields(std::size_t line) const { return marks_.fields_in(records_[line]); }
  std::size_t start(std::size_t line) const { return marks_.start_of(text_, records_[line]); }
  std::size_t end(std::size_t line) const { return marks_.end_of(text_, records_[line]); }
  /// Without its line end.
  std::string_view text(std::size_t line) const;
  std::string cell(std::size_t line, std::size_t field) const;

  /// The commonest count of fields above 1, and the share of the lines that have it. Comments are left out.
  std::size_t width() const { return width_; }
  double agreement() const { return agreement_; }
  /// The share of the last line's cells that are numbers or dates.
  double typed_share() const;
  bool is_comment(std::size_t line) const;
  bool follows_blank(std::size_t line) const;
  /// Every separator has a space after it, but for a few before a quote.
  bool is_spaced() const;

  enum class Role : std::uint8_t { header, data, unknown };
  /// What the types of the rows below a line say about it.
  Role role_of(std::size_t line) const;
  Cell typed(std::size_t line, std::size_t field) const;
  /// The evidence of numbers, or of dates, if the rows below a line hold only those and nulls. Otherwise 0.
  std::uint32_t kind_below(std::size_t line, std::size_t field) const;

 private:
  bool names_years(std::size_t line) const;

  std::string_view text_;
  Dialect dialect_;
  std::size_t stray_quotes_ = 0;
  Marks marks_;
  std::vector<std::size_t> records_;
  std::size_t width_ = 1;
  double agreement_ = 0;
};

}  // namespace cleave::core
