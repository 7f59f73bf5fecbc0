#pragma once

#include "split/extend/fingerprints.h"

namespace cleave::core {

/// Tells one set of rows from another, whatever their order.
struct Digest {
  std::uint64_t rows = 0;
  RowFingerprint sum{};

  void add(const Digest& other) {
    rows += other.rows;
    sum.add(other.sum);
  }
  bool operator==(const Digest&) const = default;
};

using Digests = std::map<std::uint32_t, Digest>;

/// The digest of each bucket that has rows.
Digests digest_buckets(Job& job, const RowStream& stream, const RowFingerprinter& printer);

}  // namespace cleave::core
