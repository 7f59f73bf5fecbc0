#include "split/image/image_hashes.h"

#include <algorithm>

#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/image/near_hashes.h"
#include "split/text/equal_rows.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_named = 5;

/// What a chunk of hashed cells holds.
struct ChunkHashes {
  /// Without a `first_row`, the rows' numbers would mean nothing to the user.
  static ChunkHashes of(const Buffer& cells, std::optional<std::uint64_t> first_row) {
    const Values values = decode(cells);
    Array<ImageHash> hashes(values.size(), {});
    ChunkHashes found;
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      if (!values.is_null(row)) hashes[row] = hash_in_cell(values.texts[row]);
      if (hashes[row].kind != ImageHash::bad || found.bad++ >= most_named) continue;
      const auto [name, problem] = problem_in_cell(values.texts[row]);
      const bool tells_image = name.starts_with('\'');
      const std::string place = first_row && !tells_image ? cat("row ", *first_row + row, " of the table") : "an image";
      found.problems.push_back(cat(tells_image    ? name
                                   : name.empty() ? place
                                                  : cat(place, ", ", name, ","),
                                   " ", problem));
    }
    found.hashes = Buffer(std::move(hashes));
    return found;
  }

  Buffer hashes{};
  std::uint64_t bad = 0;
  /// Of the first bad images.
  std::vector<std::string> problems{};
};

struct FindImages {
  static constexpr std::string_view name = "image.find";
  KeyFrame column;

  std::vector<Need> needs(std::size_t chunk) const { return column.needs(chunk); }
  bool map(Work& /*work*/, std::size_t /*chunk*/, const Block& inputs) const {
    return shows_images(column.field(), inputs.front());
  }
  static void reduce(bool& left, bool right) { left |= right; }
};

struct FetchHashes {
  static constexpr std::string_view name = "image.fetch_hashes";
  RowSource column;
  Field field;

  std::vector<Need> needs(std::size_t chunk) const { return column.needs(chunk); }
  ChunkHashes map(Work& work, std::size_t chunk, Block inputs) const {
    const Buffer cells = hash_images(work, field, column.read(work, chunk, std::move(inputs)).front());
    return ChunkHashes::of(cells, column.frame.layout.starts[chunk]);
  }
};

struct HashColumns {
  static constexpr std::string_view name = "image.hash_columns";
  KeyFrame source;
  std::vector<std::uint32_t> places;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return source.needs(chunk); }
  void map(Work& work, std::size_t chunk, Block columns) const {
    std::map<std::uint32_t, Buffer> hashed;
    for (const std::uint32_t place : places) {
      Buffer& cells = hashed[source.columns[place]];
      if (cells.empty()) cells = hash_images(work, source.field(place), columns[place]);
      columns[place] = cells;
    }
    work.put(set, chunk, std::move(columns), source.keep);
  }
};

bool holds_images(Job& job, const KeyFrame& column) {
  if (!may_hold_images(column.field())) return false;
  return column.field().type.kind == Type::opaque || run(job, FindImages{column}, column.frame.homes);
}

KeyFrame hashed_at(Job& job, const KeyFrame& columns, std::vector<std::uint32_t> places) {
  std::erase_if(places, [&](std::uint32_t place) { return !holds_images(job, columns.only(place)); });
  if (places.empty()) return columns;
  job.stage("hashing images");
  Schema schema = columns.schema();
  for (const std::uint32_t place : places) schema[place] = {schema[place].name, {Type::binary}};
  FrameInfo hashed = columns.frame.beside(job.new_set(), std::move(schema));
  run(job, HashColumns{columns, std::move(places), hashed.set}, hashed.homes);
  return KeyFrame::whole(std::move(hashed), columns.keep);
}

ImageHashes gather(Job& job, const std::string& column, std::vector<ChunkHashes> chunks, const Similarity& similarity) {
  ImageHashes all{column, {}};
  std::uint64_t bad = 0;
  std::vector<std::string> problems;
  for (ChunkHashes& chunk : chunks) {
    all.hashes.append(std::exchange(chunk.hashes, {}).as<ImageHash>());
    bad += chunk.bad;
    if (problems.size() < most_named) std::ranges::move(chunk.problems, std::back_inserter(problems));
  }
  if (bad == 0) return all;
  problems.resize(std::min(problems.size(), most_named));
  const std::string text =
      cat(count_of(bad, "image"), " of ", quote(column), " cannot be decoded: ", join(problems, "; "),
          bad > problems.size() ? cat("; and ", with_commas(bad - problems.size()), " more") : "");
  if (!similarity.allows_bad_images) {
    fail(text, ". Mend such files, leave them out with ", option("where"), ", or compare them by their bytes with ",
         flag("allow-bad-images"));
  }
  job.observer().warn(cat(text, ". They are compared by their bytes"));
  return all;
}

/// For each row, the first with the same perceptual hash or, lacking one, with the same bytes.
Array<std::uint32_t> first_equal_images(std::span<const ImageHash> hashes) {
  const auto identity = [&](std::uint32_t row) {
    const ImageHash& hash = hashes[row];
    return hash.kind == ImageHash::perceptual ? hash.bits : PerceptualHash{hash.digest[0], hash.digest[1]};
  };
  Array<std::uint32_t> firsts = first_numbers(hashes.size());
  Array<std::uint32_t> rows;
  for (const std::uint32_t row : firsts) {
    if (hashes[row].kind != ImageHash::null) rows.push_back(row);
  }
  std::ranges::stable_sort(rows, {}, identity);
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (identity(rows[i]) == identity(rows[i - 1])) firsts[rows[i]] = firsts[rows[i - 1]];
  }
  return firsts;
}

}  // namespace

std::optional<ImageHashes> ImageHashes::of(Job& job, const KeyFrame& column, const Similarity& similarity) {
  if (!holds_images(job, column)) return std::nullopt;
  return of(job, {.frame = column.frame, .columns = column.columns}, column.field(), similarity);
}

std::optional<ImageHashes> ImageHashes::of(Job& job, const ListedKeys& column, const Similarity& similarity) {
  const Field& field = column.schema.front();
  const auto has_images = [&](const Block& batch) { return shows_images(field, batch.front()); };
  if (!may_hold_images(field) || std::ranges::none_of(column.batches, has_images)) return std::nullopt;
  std::vector<ChunkHashes> chunks;
  for (const Block& batch : column.batches) chunks.push_back(ChunkHashes::of(batch.front(), std::nullopt));
  return gather(job, field.name, std::move(chunks), similarity);
}

ImageHashes ImageHashes::of(Job& job, RowSource column, const Field& field, const Similarity& similarity) {
  checked_row_count(column.frame.layout);
  job.stage("hashing images");
  for (ColumnRead& read : column.reads) {
    read.hashes_images = true;
    read.evidence.seen |= Evidence::image;
  }
  const std::vector<NodeId> homes = column.frame.homes;
  const Field given = column.table ? field_of(*column.table, column.reads.front()) : field;
  return gather(job, field.name, run(job, FetchHashes{std::move(column), given}, homes), similarity);
}

SimilarSearch ImageHashes::into_search(Job& job, const Similarity& similarity) && {
  Array<std::uint32_t> firsts = first_equal_images(hashes);
  auto find = [&job, name = column, all = Buffer(std::move(hashes)), threshold = similarity.image_threshold](
                  std::span<const std::uint32_t> parts, bool across_parts) {
    job.stage("comparing images");
    NearHashes near =
        find_near_hashes(all.as<ImageHash>(), parts, across_parts, threshold, [&] { job.throw_if_stopped(); });
    if (near.is_cut_short) {
      job.observer().warn(cat("so many images of ", quote(name), " are almost similar that not all pairs could be ",
                              "compared, and similar ones may be missed; try a higher threshold"));
    }
    return std::move(near.matches);
  };
  return {std::move(firsts), std::move(find), true};
}

Array<std::uint32_t> mark_similar_images(Job& job, const ImageHashes& images, ImageHashes others,
                                         const Similarity& similarity) {
  const std::size_t first = others.hashes.size();
  if (first + images.hashes.size() >= no_part) fail("the two tables have more than ", count_of(no_part - 1, "image"));
  others.hashes.append(images.hashes);
  Array<std::uint32_t> parts(first, 0);
  parts.resize(others.hashes.size(), 1);
  Array<std::uint32_t> marks(images.hashes.size(), 0);
  for (const Match& match : find_similar_rows(std::move(others).into_search(job, similarity), parts))
    marks[match.row - first] = 1;
  return marks;
}

KeyFrame keys_with_hashed_images(Job& job, const Keys& keys, std::span<const KeyColumn> columns) {
  KeyFrame found{keys.frame, {}, keys.keep};
  std::vector<std::uint32_t> places;
  for (const KeyColumn& column : columns) {
    if (column.hashes_images && keys.held.empty()) places.push_back(found.columns.size());
    found.columns.push_back(keys.place_of(column));
  }
  return hashed_at(job, found, std::move(places));
}

FrameInfo with_hashed_images(Job& job, const FrameInfo& frame, std::span<const std::string> arguments) {
  return hashed_at(job, KeyFrame::whole(frame), image_columns_among(names_of(frame.schema), arguments)).frame;
}

}  // namespace cleave::core
