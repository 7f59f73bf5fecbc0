#include "frame/distinct.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/array.h"

namespace cleave::core {
namespace {

constexpr int index_bits = 16;
constexpr std::size_t register_count = std::size_t{1} << index_bits;

/// The correction for empty registers in Ertl's estimator, which has no bias at small counts.
double empty_register_weight(double share) {
  double sum = share;
  for (double factor = 1, before = -1; sum != before; factor *= 2) {
    share *= share;
    before = sum;
    sum += share * factor;
  }
  return sum;
}

}  // namespace

void DistinctCounter::add(std::span<const std::uint64_t> hashes) {
  if (!is_exact()) return add_to_registers(hashes);
  // Each slot is a position in hashes_ plus 1.
  Array<std::uint16_t> slots(std::bit_ceil(4 * std::min(exact_limit, hashes_.size() + hashes.size())), 0);
  const std::size_t mask = slots.size() - 1;
  const auto slot_of = [&](std::uint64_t hash) -> std::uint16_t& {
    std::size_t at = hash & mask;
    while (slots[at] != 0 && hashes_[slots[at] - 1] != hash) at = (at + 1) & mask;
    return slots[at];
  };
  for (std::size_t i = 0; i < hashes_.size(); ++i) slot_of(hashes_[i]) = static_cast<std::uint16_t>(i + 1);
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    std::uint16_t& slot = slot_of(hashes[i]);
    if (slot != 0) continue;
    if (hashes_.size() == exact_limit) {
      switch_to_registers();
      return add_to_registers(hashes.subspan(i));
    }
    hashes_.push_back(hashes[i]);
    slot = static_cast<std::uint16_t>(hashes_.size());
  }
}

void DistinctCounter::merge(const DistinctCounter& other) {
  if (other.is_exact()) return add(other.hashes_);
  if (is_exact()) switch_to_registers();
  std::ranges::transform(registers_, other.registers_, registers_.begin(),
                         [](std::uint8_t a, std::uint8_t b) { return std::max(a, b); });
}

std::uint64_t DistinctCounter::count() const {
  if (is_exact()) return hashes_.size();
  std::array<double, 66 - index_bits> tally{};
  for (const std::uint8_t rank : registers_) ++tally[rank];
  constexpr auto registers = static_cast<double>(register_count);
  double sum = 0;
  for (std::size_t rank = tally.size() - 1; rank > 0; --rank) sum = (sum + tally[rank]) / 2;
  sum += registers * empty_register_weight(tally[0] / registers);
  return std::llround(registers * registers / (2 * std::numbers::ln2 * sum));
}

void DistinctCounter::add_to_registers(std::span<const std::uint64_t> hashes) {
  CLEAVE_ASSERT(registers_.size() == register_count);
  std::uint8_t* registers = registers_.data();
  for (const std::uint64_t hash : hashes) {
    const auto rank = static_cast<std::uint8_t>(std::countr_zero(hash | std::uint64_t{1} << (64 - index_bits)) + 1);
    std::uint8_t& best = registers[hash >> (64 - index_bits)];
    best = std::max(best, rank);
  }
}

void DistinctCounter::switch_to_registers() {
  CLEAVE_ASSERT(is_exact());
  registers_.resize(register_count);
  add_to_registers(std::exchange(hashes_, {}));
}

}  // namespace cleave::core
