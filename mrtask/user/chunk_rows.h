#pragma once

#include <map>

#include "base/buffer.h"
#include "cleave/rows.h"
#include "frame/values.h"

namespace cleave::core {

/// What a user's task reads. The schema and the chunks must outlive it.
class ChunkRows final : public Rows {
 public:
  ChunkRows(const Schema& schema, const Block& chunks, std::uint64_t first_row);

  std::size_t size() const override;
  std::uint64_t first_row() const override { return first_row_; }
  std::span<const double> floats(std::string_view column) const override;
  std::span<const std::int64_t> integers(std::string_view column) const override;
  std::span<const std::string_view> texts(std::string_view column) const override;
  std::span<const std::uint8_t> nulls(std::string_view column) const override;

 private:
  struct Decoded {
    const Field* field;
    Values values;
  };
  Decoded& decoded(std::string_view column) const;

  const Schema& schema_;
  const Block& chunks_;
  std::uint64_t first_row_;
  mutable std::map<std::string, Decoded, std::less<>> decoded_;
};

/// What a user's task writes.
class ColumnBuilders final : public NewColumns {
 public:
  explicit ColumnBuilders(const Schema& schema);

  void add_float(std::size_t column, double value) override;
  void add_integer(std::size_t column, std::int64_t value) override;
  void add_text(std::size_t column, std::string_view value) override;
  void add_null(std::size_t column) override;

  /// Throws unless each column has `rows` values.
  Block finish(std::size_t rows);

 private:
  struct Builder {
    Values values;
    Array<char> text;
    Array<std::size_t> text_ends;
  };
  Builder& grow(std::size_t column, std::optional<Storage> storage);

  const Schema& schema_;
  std::vector<Builder> builders_;
};

}  // namespace cleave::core
