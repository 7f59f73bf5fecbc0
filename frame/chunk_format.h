#pragma once

// The bytes of a chunk. Each row has an unsigned code. The header says how the codes are packed and what they mean:
//
//   header | text bytes | text offsets | rows of the exceptions | codes
//
// Each section starts on a multiple of 8, and is absent where the encoding has no use for it.
// Checkpoints and snapshots hold chunks, so a change here must still read tests/iterate/stored and tests/frame/stored.

#include <array>
#include <bit>

#include "base/buffer.h"
#include "frame/chunk.h"

namespace cleave::core {

enum class Meaning : std::uint8_t {
  offset,      ///< The integer base + code × 10^exponent.
  decimal,     ///< The float (base + code) / 10^exponent.
  float_bits,  ///< The float with the bits of base + code.
  dictionary,  ///< The text whose number is the code.
  plain,       ///< Row i is text i. The code says only whether it is null.
};

struct ChunkHeader {
  std::uint32_t rows = 0;
  Meaning meaning = Meaning::offset;
  /// Bits for each stored code: 1, 8, 16, 32 or 64.
  std::uint8_t width = 8;
  std::uint8_t exponent = 0;
  bool has_nulls : 1 = false;
  /// All rows have the code `common`, but for the listed exceptions. With none, the chunk is a constant.
  bool sparse : 1 = false;
  /// Only in a fragment: unless 0, the codes are packed to so many bits, as packed_codes.h does it.
  std::uint8_t packed_width : 6 = 0;
  std::uint32_t texts = 0;
  std::uint32_t text_bytes = 0;
  std::uint32_t exceptions = 0;
  /// Unless 0, the code of each value is below this. It spares a look at the codes, and snapshots leave it out.
  std::uint32_t code_limit = 0;
  std::uint64_t base = 0;
  std::uint64_t null_code = 0;
  std::uint64_t common = 0;

  static constexpr std::size_t aligned(std::size_t bytes) { return (bytes + 7) / 8 * 8; }
  bool has_texts() const { return meaning >= Meaning::dictionary; }
  /// Each row has a code of whole bytes.
  bool is_dense() const { return !sparse && width >= 8; }
  /// Whether so many of its rows should keep the whole dictionary.
  bool is_worth_its_texts(std::size_t taken_rows) const { return texts <= taken_rows / 2 + 1; }
  std::size_t stored_codes() const { return sparse ? exceptions : rows; }
  std::size_t offsets_at() const { return sizeof(ChunkHeader) + aligned(text_bytes); }
  std::size_t exceptions_at() const { return offsets_at() + (has_texts() ? aligned((texts + std::size_t{1}) * 4) : 0); }
  std::size_t codes_at() const { return exceptions_at() + aligned(exceptions * std::size_t{4}); }
  std::size_t size() const { return codes_at() + (stored_codes() * width + 7) / 8; }
};

inline std::uint8_t width_for(std::uint64_t largest_code) {
  const auto bits = static_cast<unsigned>(std::bit_width(largest_code));
  return bits <= 1 ? 1 : static_cast<std::uint8_t>(std::max(8U, std::bit_ceil(bits)));
}

inline std::uint32_t code_limit_for(std::uint64_t largest_code) {
  return largest_code < UINT32_MAX ? static_cast<std::uint32_t>(largest_code + 1) : 0;
}

inline constexpr std::array<std::uint64_t, 19> powers_of_ten = [] {
  std::array<std::uint64_t, 19> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// The sections of a finished chunk, which must outlive the view.
struct ChunkView {
  explicit ChunkView(const Buffer& chunk) : ChunkView(chunk.data()) {}
  explicit ChunkView(const char* chunk)
      : header(load_unaligned<ChunkHeader>(chunk)),
        text_bytes(chunk + sizeof(ChunkHeader)),
        offsets(reinterpret_cast<const std::uint32_t*>(chunk + header.offsets_at())),
        exceptions(reinterpret_cast<const std::uint32_t*>(chunk + header.exceptions_at())),
        codes(chunk + header.codes_at()) {}

  std::string_view text(std::size_t index) const {
    return {text_bytes + offsets[index], offsets[index + 1] - offsets[index]};
  }
  /// Of the values, or 0 if all are null.
  std::uint64_t largest_code() const;
  /// No less than largest_code(), and cheaper: a chunk inherits the bound of the one that its rows were taken from.
  std::uint64_t code_bound() const { return header.code_limit != 0 ? header.code_limit - 1 : largest_code(); }

  ChunkHeader header;
  const char* text_bytes;
  const std::uint32_t* offsets;
  const std::uint32_t* exceptions;
  const char* codes;
};

/// One code of 8 bits or more for each row: those of the chunk, or its sparse codes or its bits spread out.
class DenseCodes {
 public:
  explicit DenseCodes(const ChunkView& chunk);

  const char* data() const { return data_; }
  int width() const { return width_; }

 private:
  Array<std::int64_t> spread_;
  const char* data_;
  int width_;
};

/// A chunk whose sections are being filled, in their order: filling one may write into the padding after it.
class ChunkDraft {
 public:
  /// `bytes` may hold the text already, after room for the header.
  explicit ChunkDraft(const ChunkHeader& header, Array<char> bytes = {}) : header_(header), bytes_(std::move(bytes)) {
    bytes_.resize(header.size());
    std::memcpy(bytes_.data(), &header, sizeof header);
  }

  char* text_bytes() { return bytes_.data() + sizeof(ChunkHeader); }
  std::uint32_t* offsets() { return reinterpret_cast<std::uint32_t*>(bytes_.data() + header_.offsets_at()); }
  std::uint32_t* exceptions() { return reinterpret_cast<std::uint32_t*>(bytes_.data() + header_.exceptions_at()); }
  char* codes() { return bytes_.data() + header_.codes_at(); }
  Buffer finish() && { return Buffer(std::move(bytes_)); }

 private:
  ChunkHeader header_;
  Array<char> bytes_;
};

void decode_onto(const ChunkView& view, Values& out);
Factors factor(const ChunkView& view);
/// Encodes numbers that are scaled already: `sums` holds each row's base + code, with the meaning and exponent of
/// `like`.
Buffer encode_like(const ChunkHeader& like, const Values& sums);

/// The header of `rows` plain texts without nulls. Throws if they are too long for one chunk.
ChunkHeader plain_header(std::size_t rows, std::uint64_t text_bytes);
/// The header of a dictionary whose codes are the texts' numbers in whole bytes, with one more for null. Throws
/// likewise.
ChunkHeader dense_dictionary_header(std::size_t rows, std::size_t texts, std::uint64_t text_bytes, bool has_nulls);
/// A draft with all but the codes.
ChunkDraft draft_dictionary(const ChunkHeader& header, const KeyTable& texts);

/// Calls `visit` with a zero of the unsigned type that has `width` bits, from 8 up.
template <class Visit>
void with_code_type(int width, Visit visit) {
  switch (width) {
    case 8: return visit(std::uint8_t{});
    case 16: return visit(std::uint16_t{});
    case 32: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

}  // namespace cleave::core
