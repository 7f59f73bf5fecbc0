#include "io/formats/avro/binary.h"

#include "base/text.h"

namespace cleave::core::avro {

void fail_cut_short() { throw Damage{"a record runs past the end of its block", true}; }

void fail_surplus(std::uint64_t rows) {
  throw Damage{cat("there are more bytes after its ", count_of(rows, "record"))};
}

void fail_number() { throw Damage{"a number has more than 64 bits"}; }

void fail_length(std::int64_t length) { throw Damage{cat("a value has the length ", length)}; }

}  // namespace cleave::core::avro
