#include "split/shuffle.h"

#include <bit>

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/fragments.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

/// A fragment holds the places, the buckets, and then the columns.
struct Scatter {
  static constexpr std::string_view name = "split.scatter";

  RowStream stream;
  std::optional<Aside> aside;
  std::uint64_t key = 0;
  /// A segment has 2 to the power of this many rows.
  std::uint8_t segment_bits = 0;
  std::uint32_t segments = 0;
  Exchange fragments;

  std::vector<Need> needs(std::size_t chunk) const { return stream.needs(chunk); }

  void map(Work& work, std::size_t chunk, Block inputs) const {
    RowStream::Batch batch = stream.read(work, chunk, std::move(inputs));
    const Array<std::uint64_t> places = places_of(chunk, batch.buckets);
    Array<std::uint32_t> segment_of(places.size());
    Array<std::uint32_t> place_in_segment(places.size());
    const int bits = segment_bits;
    const std::uint32_t last_place = (std::uint64_t{1} << bits) - 1;
    for (std::size_t row = 0; row < places.size(); ++row) {
      segment_of[row] = static_cast<std::uint32_t>(places[row] >> bits);
      place_in_segment[row] = static_cast<std::uint32_t>(places[row]) & last_place;
    }
    batch.rows.insert(batch.rows.begin(),
                      {encode_ids(place_in_segment, last_place),
                       encode_ids(batch.buckets, static_cast<std::uint32_t>(stream.assignment.sizes.size()))});
    Block all = make_fragments(batch.rows, Grouping(segment_of, segments), segments, fragments.wave_size);
    for (std::uint32_t first = 0; first < segments; first += fragments.wave_size) {
      const auto wave = std::make_move_iterator(all.begin() + first);
      work.put(fragments.set, fragments.block_of(chunk, first),
               Block(wave, wave + std::min(fragments.wave_size, segments - first)), Keep::while_room);
    }
  }

  Array<std::uint64_t> places_of(std::size_t chunk, std::span<const std::uint32_t> buckets) const {
    const Layout& all = stream.assignment.layout;
    const Layout& others = aside ? aside->others : all;
    Array<std::uint64_t> places(buckets.size());
    Permutation(others.rows(), key).fill(others.starts[chunk], {places.data(), others.rows_in(chunk)});
    if (!aside) return places;
    const Permutation among_held(all.rows() - others.rows(), key);
    std::uint64_t held = all.starts[chunk + 1] - others.starts[chunk + 1];
    for (std::size_t row = buckets.size(), other = others.rows_in(chunk); row-- > 0;) {
      places[row] = buckets[row] == aside->bucket ? others.rows() + among_held(--held) : places[--other];
    }
    return places;
  }
};

}  // namespace

Segments scatter_to_segments(Job& job, const RowStream& stream, const Pass& pass) {
  job.stage("shuffling");
  // A segment is about as large as a chunk, or a few times that where its fragments would be tiny.
  constexpr std::uint64_t fragment_rows = 32;
  constexpr std::uint64_t enough_segments = 4096;
  const Layout& layout = stream.assignment.layout;
  const std::uint64_t chunks = layout.chunks();
  const std::uint64_t wanted =
      std::min(std::clamp(layout.rows() / chunks / fragment_rows, (chunks + 3) / 4, chunks), enough_segments);
  // The nearest power of two.
  const auto bits = static_cast<std::uint8_t>(std::bit_width((layout.rows() + wanted - 1) / wanted * 3 / 2) - 1);
  const auto count = static_cast<std::uint32_t>(((layout.rows() - 1) >> bits) + 1);

  // A frame's parts take the memory that the waves before them have left.
  constexpr std::uint32_t waves = 16;
  const std::uint32_t wave_size = stream.source.table ? count : (count + waves - 1) / waves;
  Segments segments{{.set = job.new_set(), .senders = stream.homes(), .wave_size = wave_size}, {}};
  for (std::uint64_t segment = 0; segment < count; ++segment)
    segments.homes.push_back(stream.homes()[segment * chunks / count]);
  run(job, Scatter{stream, pass.aside, key_for(*pass.shuffle, Purpose::shuffle), bits, count, segments.fragments},
      stream.homes());
  return segments;
}

RowStream::Batch gather_segment(const Block& fragments, bool records) {
  FragmentReader reader(fragments);
  // Every place of the segment has exactly one row.
  const Array<std::uint32_t> places = decode_ids(reader.next_chunk());
  Array<std::uint32_t> order(places.size());
  for (std::uint32_t row = 0; row < places.size(); ++row) order[places[row]] = row;
  Array<std::uint32_t> buckets = decode_ids(take(reader.next_chunk(), order));
  return {reader.rest(records), std::move(buckets), std::move(order)};
}

}  // namespace cleave::core
