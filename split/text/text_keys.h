#pragma once

// Keys that are made from text.

#include <span>

#include "base/union_find.h"
#include "split/keys/keys.h"
#include "split/text/similarity.h"

namespace cleave::core {

/// Throws for a nested column.
void check_is_key(const Field& field);

/// The columns as they are to be compared: with `normalize`, those of text are normalised.
KeyFrame compared_keys(Job& job, const KeyFrame& columns, bool normalize);

/// Adds the keys that unite_similar_rows() needs.
void add_similar_keys(std::span<const std::string> names, std::span<const SimilarColumn> columns,
                      std::vector<KeyColumn>& keys);

/// For each row, the first of those that similarity in any of the columns joins it with, or `known` if that is given.
/// It warns if they make a giant group.
Array<std::uint32_t> unite_similar_rows(Job& job, const Keys& keys, std::span<const SimilarColumn> columns,
                                        Array<std::uint32_t> known = {});

}  // namespace cleave::core
