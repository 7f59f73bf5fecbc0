#pragma once

#include "base/buffer.h"
#include "frame/values.h"
#include "io/formats/avro/opaque_decoder.h"

namespace cleave::core::avro {

/// Checks records, finds where they end, and decodes some of their columns. Throws Damage. Belongs to one thread.
class RecordReader {
 public:
  /// `wanted` are places in schema.columns(). It will be given `rows` records in `bytes` bytes.
  RecordReader(const AvroSchema& schema, std::span<const std::uint32_t> wanted, std::uint64_t rows,
               std::uint64_t bytes);

  /// Reads a block's records, which must fill it. The padded bytes must last until the columns are taken. If `ends` is
  /// not null, it gets the end of each record, counted from ends[-1].
  void read(std::string_view block, std::uint64_t rows, std::uint32_t* ends = nullptr);
  /// How many whole records the padded bytes start with, up to `most`, and their size. No column may be wanted.
  std::pair<std::uint64_t, std::size_t> count_whole_records(std::string_view bytes, std::uint64_t most);
  /// Takes a wanted column of all rows, once, as a chunk of `as`: its own type, or one that holds it. Its
  /// failures are errors, and not Damage.
  Buffer chunk_of(std::uint32_t column, const Field& as);

  /// Throws unless so many records can be in so many bytes. That makes it safe to allocate for them.
  static void check_count(const AvroSchema& schema, std::uint64_t rows, std::uint64_t bytes);

 private:
  enum class Action : std::uint8_t {
    skip_number,
    skip_fixed,
    skip_bytes,
    skip_other,
    read_long,
    read_int,
    read_double,
    read_float,
    read_boolean,
    read_bytes,
    read_fixed,
    read_enum,
    read_other,
  };

  /// What to do with one column of each record.
  struct Step {
    Action action = Action::skip_other;
    /// For a union of null and one type: the bytes that choose that type and null, or -1 where one byte does not.
    int value_index = -1;
    int null_index = -1;
    const AvroType* choice = nullptr;
    const AvroType* type = nullptr;
    std::uint64_t width = 0;
    /// An enum has the indices of its symbols here, and `read_other` the start and the end of each opaque value, until
    /// chunk_of().
    Values* values = nullptr;
  };

  static Action reading_action(const AvroType& type);
  void add_step(const AvroType& declared, Values* values);
  void read_record(std::span<const Step> steps, Cursor& cursor, std::size_t row);
  /// These two take and give the position by value, so that the loop over all steps can keep it in a register.
  const char* do_rare_step(const Step& step, Cursor cursor, std::size_t row);
  static std::pair<const char*, bool> read_rare_index(const Step& step, Cursor cursor);
  Values opaque_values(const Values& places, const ArrowType& type) const;

  const AvroSchema& schema_;
  std::vector<Step> steps_;
  std::map<std::uint32_t, Values> columns_;
  OpaqueDecoder opaque_;
  std::size_t rows_;
  std::size_t row_ = 0;
};

}  // namespace cleave::core::avro
