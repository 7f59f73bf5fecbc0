#include "frame/values.h"

#include <array>
#include <limits>

namespace cleave::core {
namespace {

template <class T>
Array<T> gather_from(const Array<T>& from, std::span<const std::uint32_t> rows) {
  if (from.empty()) return {};
  Array<T> out(rows.size());
  std::ranges::transform(rows, out.begin(), [data = from.data()](std::uint32_t row) { return data[row]; });
  return out;
}

}  // namespace

std::string_view empty_text() {
  static constexpr std::array<char, padding> zeros{};
  return {zeros.data(), 0};
}

std::size_t Values::size() const {
  if (storage == Storage::integers) return integers.size();
  return storage == Storage::floats ? floats.size() : texts.size();
}

void Values::resize(std::size_t rows) {
  switch (storage) {
    case Storage::integers: integers.resize(rows); break;
    case Storage::floats: floats.resize(rows); break;
    case Storage::bytes: texts.resize(rows); break;
  }
  if (!nulls.empty()) nulls.resize(rows, 0);
}

void Values::set_null(std::size_t row) {
  if (nulls.empty()) nulls.resize(size(), 0);
  nulls[row] = 1;
  switch (storage) {
    case Storage::integers: integers[row] = 0; break;
    case Storage::floats: floats[row] = std::numeric_limits<double>::quiet_NaN(); break;
    case Storage::bytes: texts[row] = empty_text(); break;
  }
}

Values Values::gather(std::span<const std::uint32_t> rows) const {
  return {storage, gather_from(integers, rows), gather_from(floats, rows), gather_from(texts, rows),
          gather_from(nulls, rows)};
}

}  // namespace cleave::core
