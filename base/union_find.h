#pragma once

#include "base/array.h"

namespace cleave::core {

/// Disjoint sets of the numbers below a size. Each set is known by its least member.
class UnionFind {
 public:
  explicit UnionFind(std::size_t size) : parents_(first_numbers(size)) {}
  /// Given the least member of each number's set.
  explicit UnionFind(Array<std::uint32_t> firsts) : parents_(std::move(firsts)) {}

  std::uint32_t find(std::uint32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void unite(std::uint32_t a, std::uint32_t b) {
    a = find(a);
    b = find(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }
  /// The least member of each number's set.
  Array<std::uint32_t> firsts() && {
    for (std::uint32_t& parent : parents_) parent = parents_[parent];
    return std::move(parents_);
  }

 private:
  Array<std::uint32_t> parents_;
};

}  // namespace cleave::core
