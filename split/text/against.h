#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "split/keys/key_set.h"
#include "split/row_stream.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// The ways in which a row can match another table. Columns are numbers among those of the source.
struct Against {
  struct KeyTest {
    std::vector<std::uint32_t> columns;
    /// Fitted to those columns.
    ListedKeys keys;
  };
  struct TextTest {
    std::uint32_t column = 0;
    /// The other table's texts, or its hashed images, in one column.
    ListedKeys texts;
    /// Without it, the test is for a run of `words`.
    std::optional<Similarity> similarity;
    std::uint32_t words = 0;
  };

  /// Streams the source past the tests, whose keys and texts every node holds. Rows that pass none get bucket 0, and
  /// the others bucket 1. Images are searched on the driver, which holds the hashes of both tables.
  Assignment match(Job& job, const RowSource& source, const Schema& schema, Keep keep) const;

  std::vector<KeyTest> key_tests{};
  std::vector<TextTest> text_tests{};
  /// For the keys.
  bool normalize = false;
};

/// The distinct normalised texts of a column, but for the empty one.
KeyTable distinct_texts(const ListedKeys& column);

}  // namespace cleave::core
