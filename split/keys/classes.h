#pragma once

#include <variant>

#include "split/keys/key_index.h"
#include "split/keys/spread_classes.h"

namespace cleave::core {

/// For a method that needs no keys, only which rows share one. The classes are spread only if they are many.
class Classes {
 public:
  static Classes of(Job& job, const KeyFrame& keys);
  Classes(RowClasses few) : classes_(std::move(few)) {}
  Classes(SpreadClasses many) : classes_(std::move(many)) {}

  /// One of the two is null.
  const RowClasses* few() const { return std::get_if<RowClasses>(&classes_); }
  const SpreadClasses* spread() const { return std::get_if<SpreadClasses>(&classes_); }

  std::size_t size() const { return few() != nullptr ? few()->size() : spread()->size(); }
  std::uint64_t rows() const { return stored().layout.rows(); }
  /// The rows of the largest. There must be one.
  std::uint64_t largest() const { return few() != nullptr ? std::ranges::max(few()->sizes) : spread()->largest; }
  /// The classes that have more rows than this.
  std::vector<std::uint32_t> larger_than(Job& job, std::uint64_t rows) const;
  /// A frame in which each row has its class's number. It may be the classes' own.
  FrameInfo numbers(Job& job) const { return few() != nullptr ? few()->numbers(job) : stored(); }
  /// Puts each class in a bucket. `sizes` are the rows that this gives the buckets.
  Assignment assign(const Job& job, std::span<const std::uint32_t> bucket_of, std::vector<std::uint64_t> sizes) const;

 private:
  const FrameInfo& stored() const { return few() != nullptr ? few()->run_ids : spread()->numbers.frame; }

  std::variant<RowClasses, SpreadClasses> classes_;
};

}  // namespace cleave::core
