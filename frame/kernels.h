#pragma once

// The inner loops of encoding, decoding and taking rows, compiled for each vector target. `nulls` may be a null
// pointer.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace cleave::core {

struct IntegerSurvey {
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  std::size_t zeros = 0;
  std::size_t nulls = 0;
};

/// The range and the zeros leave out the nulls.
IntegerSurvey survey(const std::int64_t* values, const std::uint8_t* nulls, std::size_t count);

/// Stores value - base, or `null_code`, in `width` bits each.
void pack_codes(const std::int64_t* values, const std::uint8_t* nulls, std::size_t count, std::uint64_t base,
                std::uint64_t null_code, int width, char* codes);

/// Writes base + code.
void unpack_codes(const char* codes, int width, std::size_t count, std::uint64_t base, std::int64_t* values);

/// Writes (base + code) / scale, which must be below 2^51 before the division.
void unpack_decimals(const char* codes, int width, std::size_t count, std::uint64_t base, double scale, double* values);

/// What is read and written next. A gather loads as much of it into the cache as it has rows.
struct UpcomingCodes {
  const char* codes = nullptr;
  std::size_t width = 0;
  const char* out = nullptr;
};
/// Writes the codes of the given rows, and nothing past them. There are `total` codes, of 8 bits or more.
void gather_codes(const char* codes, int width, std::size_t total, const std::uint32_t* rows, std::size_t count,
                  char* out, UpcomingCodes upcoming = {});

inline constexpr std::size_t room_after_texts = 256;
/// Writes the texts of the given rows end to end, and returns their end. After that, it needs `room_after_texts`.
/// If the rows ascend, `out` may be the start of the bytes.
char* gather_texts(std::string_view bytes, std::span<const std::uint32_t> offsets, std::span<const std::uint32_t> rows,
                   char* out);

/// Sets the bit of each number that is the wanted one, and returns their count.
std::size_t mark_equal(const std::uint32_t* numbers, std::size_t count, std::uint32_t wanted, std::uint64_t* marks);
struct MarkedCodes {
  const std::uint64_t* marks;
  /// Moves on as codes are written.
  char* out;
};
/// For each selection, writes the codes, of 8 bits or more, whose bits are set. All lie in padded memory.
void keep_marked_codes(const char* codes, int width, std::size_t count, std::span<MarkedCodes> selections);

/// The largest of some codes of 8 bits or more, in padded memory, but for `ignored`.
std::uint64_t largest_code(const char* codes, int width, std::size_t count, std::uint64_t ignored);

/// New codes are the old ones plus `shift`, but for one that is replaced.
struct Recoding {
  int old_width = 8;
  /// At least the old width.
  int new_width = 8;
  std::uint64_t shift = 0;
  std::uint64_t replaced = 0;
  std::uint64_t replacement = 0;
};
/// It reads and writes whole vectors, so both sides lie in padded memory. Meanwhile, it loads as many `upcoming` codes
/// into the cache.
void recode(const char* codes, std::size_t count, const Recoding& recoding, char* out, const char* upcoming = nullptr);

/// Reads codes of 8 or 16 bits as ids. `codes` and `ids` lie in padded memory.
void widen_ids(const char* codes, int width, std::span<std::uint32_t> ids);
/// Replaces each id with its entry of the table, which lies in padded memory.
void renumber_ids(std::span<const std::uint32_t> table, std::span<std::uint32_t> ids);
/// Writes ids as codes of 8, 16 or 32 bits, which must hold them.
void narrow_ids(std::span<const std::uint32_t> ids, int width, char* codes);

/// Marks the rows whose code is `null_code`.
void find_nulls(const char* codes, int width, std::size_t count, std::uint64_t null_code, std::uint8_t* nulls);

/// Writes value × scale as integers, and returns whether unpack_decimals() gives every value back, bit for bit.
bool scale_decimals(const double* values, const std::uint8_t* nulls, std::size_t count, double scale,
                    std::int64_t* scaled);

}  // namespace cleave::core
