#include "split/shuffle.h"

#include <algorithm>

#include "frame/chunk.h"
#include "frame/values.h"
#include "mrtask/runtime/task.h"
#include "split/fragments.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

/// A fragment holds the places, the cells, and then the columns.
struct Scatter {
  static constexpr std::string_view name = "split.scatter";

  Feed feed;
  std::optional<Aside> aside;
  std::uint64_t key = 0;
  std::uint64_t bucket_rows = 0;
  std::uint32_t buckets = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return feed.needs(chunk); }

  void map(Work& work, std::size_t chunk, Block inputs) const {
    Feed::Batch batch = feed.read(work, chunk, std::move(inputs));
    const Array<std::uint64_t> places = places_of(chunk, batch.cells);
    Array<std::uint32_t> bucket_of(places.size());
    Array<std::uint32_t> place_in_bucket(places.size());
    for (std::size_t row = 0; row < places.size(); ++row) {
      bucket_of[row] = static_cast<std::uint32_t>(places[row] / bucket_rows);
      place_in_bucket[row] = static_cast<std::uint32_t>(places[row] % bucket_rows);
    }
    batch.rows.insert(batch.rows.begin(),
                      {encode_ids(place_in_bucket, static_cast<std::uint32_t>(bucket_rows)),
                       encode_ids(batch.cells, static_cast<std::uint32_t>(feed.assignment.sizes.size()))});
    work.put(set, chunk, make_fragments(batch.rows, Grouping(bucket_of, buckets), buckets), Keep::while_room);
  }

  Array<std::uint64_t> places_of(std::size_t chunk, std::span<const std::uint32_t> cells) const {
    const Layout& all = feed.assignment.layout;
    const Layout& others = aside ? aside->others : all;
    Array<std::uint64_t> places(cells.size());
    Permutation(others.rows(), key).fill(others.starts[chunk], {places.data(), others.rows_in(chunk)});
    if (!aside) return places;
    const Permutation among_held(all.rows() - others.rows(), key);
    std::uint64_t held = all.starts[chunk + 1] - others.starts[chunk + 1];
    for (std::size_t row = cells.size(), other = others.rows_in(chunk); row-- > 0;) {
      places[row] = cells[row] == aside->cell ? others.rows() + among_held(--held) : places[--other];
    }
    return places;
  }

  void serialize(auto& archive) { archive(feed, aside, key, bucket_rows, buckets, set); }
};

}  // namespace

Buckets scatter_to_buckets(Job& job, const Feed& feed, const Pass& pass) {
  job.stage("shuffling");
  // A bucket is as large as a chunk, or a few times that where its fragments would be tiny.
  constexpr std::uint64_t fragment_rows = 32;
  constexpr std::uint64_t most_buckets = 4096;
  const Layout& layout = feed.assignment.layout;
  const std::uint64_t chunks = layout.chunks();
  const std::uint64_t wanted =
      std::min(std::clamp(layout.rows() / chunks / fragment_rows, (chunks + 3) / 4, chunks), most_buckets);
  const std::uint64_t bucket_rows = (layout.rows() + wanted - 1) / wanted;
  const auto count = static_cast<std::uint32_t>((layout.rows() + bucket_rows - 1) / bucket_rows);

  Buckets buckets{{job.new_set(), feed.homes()}, {}};
  for (std::uint64_t bucket = 0; bucket < count; ++bucket)
    buckets.homes.push_back(feed.homes()[bucket * chunks / count]);
  run(job,
      Scatter{feed, pass.aside, key_for(*pass.shuffle, Purpose::shuffle), bucket_rows, count, buckets.fragments.set},
      feed.homes());
  return buckets;
}

Feed::Batch gather_bucket(const Block& fragments, bool records) {
  FragmentReader reader(fragments);
  // Every place of the bucket has exactly one row.
  const Values places = reader.next_column();
  const Values cells = reader.next_column();
  Feed::Batch batch{reader.rest(records), Array<std::uint32_t>(places.size()), Array<std::uint32_t>(places.size())};
  for (std::uint32_t row = 0; row < batch.order.size(); ++row) {
    batch.order[places.integers[row]] = row;
    batch.cells[places.integers[row]] = static_cast<std::uint32_t>(cells.integers[row]);
  }
  return batch;
}

}  // namespace cleave::core
