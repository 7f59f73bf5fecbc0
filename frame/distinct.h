#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cleave::core {

/// Counts distinct 64-bit hashes: exactly up to `exact_limit`, then by HyperLogLog with a standard error of 0.4%.
/// The count does not depend on the order of adding and merging.
class DistinctCounter {
 public:
  static constexpr std::size_t exact_limit = 8192;

  void add(std::span<const std::uint64_t> hashes);
  void merge(const DistinctCounter& other);
  bool is_exact() const { return registers_.empty(); }
  std::uint64_t count() const;

  void serialize(auto& archive) { archive(hashes_, registers_); }

 private:
  void add_to_registers(std::span<const std::uint64_t> hashes);
  void switch_to_registers();

  std::vector<std::uint64_t> hashes_;
  std::vector<std::uint8_t> registers_;
};

}  // namespace cleave::core
