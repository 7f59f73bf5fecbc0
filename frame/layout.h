#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cleave::core {

/// Where the chunks of a frame start. All its columns share one layout.
struct Layout {
  /// The first row of each chunk, then the row count.
  std::vector<std::uint64_t> starts{0};

  std::size_t chunks() const { return starts.size() - 1; }
  std::uint64_t rows() const { return starts.back(); }
  std::size_t rows_in(std::size_t chunk) const { return starts[chunk + 1] - starts[chunk]; }
  void add_chunk(std::uint64_t chunk_rows) { starts.push_back(rows() + chunk_rows); }

  bool operator==(const Layout&) const = default;
};

}  // namespace cleave::core
