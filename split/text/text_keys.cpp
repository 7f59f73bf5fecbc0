#include "split/text/text_keys.h"

#include <algorithm>

#include "base/text.h"
#include "frame/chunk.h"
#include "io/image/image_columns.h"
#include "split/keys/map_chunks.h"
#include "split/text/normalizer.h"
#include "split/text/similar_rows.h"

namespace cleave::core {
namespace {

void warn_of_giant_group(Job& job, const std::string& column, bool has_images, std::span<const std::uint32_t> firsts) {
  constexpr std::uint32_t fewest_rows = 100;
  Array<std::uint32_t> sizes(firsts.size(), 0);
  std::uint32_t largest = 0;
  for (const std::uint32_t first : firsts) largest = std::max(largest, ++sizes[first]);
  if (largest < fewest_rows || largest <= firsts.size() / 10) return;
  job.observer().warn(cat("similar ", has_images ? "images" : "texts", " of ", quote(column), " join ",
                          count_of(largest, "row"), " of ", with_commas(firsts.size()),
                          " into one giant group; if these are not all alike, raise the ", "threshold of ",
                          option("similar"), ", or remove what they share"));
}

}  // namespace

void check_is_key(const Field& field) {
  if (field.type.kind == Type::opaque)
    fail("column ", quote(field.name), " holds lists, structs or maps, which cannot be keys");
}

KeyFrame compared_keys(Job& job, const KeyFrame& columns, bool normalize) {
  const Schema schema = columns.schema();
  if (!normalize || std::ranges::none_of(schema, [](const Field& field) { return field.type.kind == Type::text; }))
    return columns;
  job.stage("normalising");
  return map_chunks<"text.normalize">([](ChunkInput& chunk) {
           for (std::size_t i = 0; i < chunk.columns.size(); ++i) {
             if (chunk.schema[i].type.kind == Type::text) chunk.columns[i] = normalize_chunk(chunk.columns[i]);
           }
           return std::move(chunk.columns);
         })
      .store(job, {columns}, schema);
}

void add_similar_keys(std::span<const std::string> names, std::span<const SimilarColumn> columns,
                      std::vector<KeyColumn>& keys) {
  for (const SimilarColumn& argument : columns) {
    for (const std::uint32_t column : find_columns(names, {&argument.column, 1})) {
      const KeyColumn key{.column = column, .hashes_images = true};
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
}

Array<std::uint32_t> unite_similar_rows(Job& job, const Keys& keys, std::span<const SimilarColumn> columns,
                                        Array<std::uint32_t> known) {
  for (const SimilarColumn& argument : columns) {
    for (const std::uint32_t column : find_columns(keys.names, {&argument.column, 1})) {
      const KeyColumn key{.column = column, .hashes_images = true};
      const KeyFrame compared{keys.frame, {keys.place_of(key)}, keys.keep};
      if (!may_hold_images(compared.field())) check_is_key(compared.field());
      SimilarSearch search = SimilarSearch::of(job, compared, argument.similarity);
      const bool has_images = search.has_images;
      Array<std::uint32_t> firsts = first_similar_rows(std::move(search));
      warn_of_giant_group(job, compared.field().name, has_images, firsts);
      UnionFind rows(std::move(firsts));
      for (std::uint32_t row = 0; row < known.size(); ++row) rows.unite(row, known[row]);
      known = std::move(rows).firsts();
    }
  }
  return known;
}

}  // namespace cleave::core
