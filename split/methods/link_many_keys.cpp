#include "split/methods/link_many_keys.h"

#include <bit>

#include "base/text.h"
#include "base/union_find.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "split/keys/map_chunks.h"

namespace cleave::core {
namespace {

/// Calls `visit` with each chunk of some columns. The driver holds those of about a million rows at a time.
void stream_chunks(Job& job, const KeyFrame& columns, const std::function<void(const Block&)>& visit) {
  const auto as_it_is = [](ChunkInput& chunk) { return std::move(chunk.columns); };
  const FrameInfo& frame = columns.frame;
  for (std::size_t chunk = 0; chunk < frame.layout.chunks();) {
    KeyFrame some{{frame.set, frame.schema}, columns.columns};
    for (; chunk < frame.layout.chunks() && some.frame.layout.rows() < 1'000'000; ++chunk)
      some.frame.add_chunk(frame.layout.rows_in(chunk), frame.blocks[chunk], frame.homes[chunk]);
    std::ranges::for_each(map_chunks<"link.fetch_chunks">(as_it_is).collect(job, {some}), visit);
  }
}

/// Numbers the classes that have several rows. The others link nothing.
struct SharedKeys {
  /// A bit for each class, and for each word of them the number that its first shared class gets.
  std::vector<std::uint64_t> bits{};
  std::vector<std::uint32_t> firsts{};
  std::uint64_t classes = 0;

  /// `next` is the next free number.
  void add(std::uint64_t rows, std::uint64_t& next) {
    if (classes % 64 == 0) {
      bits.push_back(0);
      firsts.push_back(next);
    }
    bits.back() |= std::uint64_t{rows > 1 ? 1U : 0U} << classes++ % 64;
    next += rows > 1 ? 1 : 0;
    if (next >= UINT32_MAX) fail("there are more than ", with_commas(UINT32_MAX - 1), " distinct keys");
  }
  /// 0 for a class of one row.
  std::uint32_t number_of(std::uint32_t key) const {
    const std::uint64_t up_to_it = bits[key / 64] << (63 - key % 64);
    return up_to_it >> 63 == 0 ? 0 : firsts[key / 64] + std::popcount(up_to_it) - 1;
  }
};

/// Each row's key among the shared keys of all columns, or 0 if it is null or the row's alone.
KeyFrame shared_keys(Job& job, const KeyFrame& column, const Classes& classes, std::uint64_t& next) {
  SharedKeys shared;
  if (const SpreadClasses* spread = classes.spread()) {
    stream_chunks(job, {spread->sizes, {0}}, [&](const Block& chunk) {
      for (const std::int64_t rows : decode(chunk.front()).integers) shared.add(rows, next);
    });
  } else {
    for (const std::uint64_t rows : classes.few()->sizes) shared.add(rows, next);
  }
  const auto renumber = [](ChunkInput& chunk, const SharedKeys& keys, std::uint32_t largest) {
    const Values values = decode(chunk.columns[0]);
    Array<std::uint32_t> numbers = decode_ids(chunk.columns[1]);
    for (std::size_t row = 0; row < numbers.size(); ++row)
      numbers[row] = is_missing(values, row) ? 0 : keys.number_of(numbers[row]);
    return Block{encode_ids(numbers, largest)};
  };
  const KeyFrame numbers = column.with(classes.numbers(job));
  KeyFrame renumbered =
      map_chunks<"link.find_shared_keys">(renumber, std::move(shared), static_cast<std::uint32_t>(next))
          .store(job, {column, numbers}, numbers.schema());
  job.release(numbers.frame.set);
  return renumbered;
}

/// Each row's first key that is not 0. `sets`, if there are any, unite it with the row's others.
Array<std::uint32_t> first_keys(const Block& columns, UnionFind* sets) {
  Array<std::uint32_t> firsts = decode_ids(columns.front());
  for (const Buffer& column : std::span(columns).subspan(1)) {
    const Array<std::uint32_t> keys = decode_ids(column);
    for (std::size_t row = 0; row < keys.size(); ++row) {
      if (firsts[row] == 0) firsts[row] = keys[row];
      if (sets != nullptr && keys[row] != 0) sets->unite(firsts[row], keys[row]);
    }
  }
  return firsts;
}

Buffer find_roots(Job& job, const KeyFrame& keys, std::uint64_t count) {
  UnionFind sets(count);
  stream_chunks(job, keys, [&](const Block& columns) { first_keys(columns, &sets); });
  Array<std::uint32_t> roots(count);
  for (std::uint32_t key = 0; key < count; ++key) roots[key] = sets.find(key);
  return Buffer(std::move(roots));
}

}  // namespace

Classes link_many_keys(Job& job, const KeyFrame& indexed, std::vector<KeyIndex> indexes, const KeyFrame& others) {
  std::uint64_t next = 1;
  std::vector<KeyFrame> shared;
  for (KeyIndex& index : std::exchange(indexes, {}))
    shared.push_back(shared_keys(job, indexed.only(shared.size()), static_cast<RowClasses&&>(index), next));
  for (std::size_t column = 0; column < others.columns.size(); ++column)
    shared.push_back(shared_keys(job, others.only(column), SpreadClasses::of(job, others.only(column)), next));
  job.stage("linking");
  const KeyFrame keys = side_by_side(job, shared);
  for (const KeyFrame& column : shared) job.release(column.frame.set);

  // A row without a shared key is a group of its own, and gets a label beyond those of the keys.
  const auto label = [](ChunkInput& chunk, const Buffer& all_roots) {
    const auto roots = all_roots.as<std::uint32_t>();
    const Array<std::uint32_t> firsts = first_keys(chunk.columns, nullptr);
    Values labels{.integers = Array<std::int64_t>(firsts.size())};
    for (std::size_t row = 0; row < firsts.size(); ++row)
      labels.integers[row] =
          static_cast<std::int64_t>(firsts[row] == 0 ? roots.size() + chunk.first_row + row : roots[firsts[row]]);
    return Block{encode(labels)};
  };
  const KeyFrame labels =
      map_chunks<"link.label_rows">(label, find_roots(job, keys, next)).store(job, {keys}, shared.front().schema());
  job.release(keys.frame.set);
  Classes groups = Classes::of(job, labels);
  job.release(labels.frame.set);
  return groups;
}

}  // namespace cleave::core
