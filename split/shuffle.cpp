#include "split/shuffle.h"

#include <bit>

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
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
  Segments to;

  std::vector<Need> needs(std::size_t chunk) const { return stream.needs(chunk); }

  void map(Work& work, std::size_t chunk, Block inputs) const {
    RowStream::Batch batch = stream.read(work, chunk, std::move(inputs));
    Array<std::uint32_t> segment_of(batch.buckets.size());
    Array<std::uint32_t> place_in_segment(batch.buckets.size());
    const int bits = segment_bits;
    const std::uint32_t last_place = (std::uint64_t{1} << bits) - 1;
    visit_places(chunk, batch.buckets, [&](std::size_t first, std::span<const std::uint64_t> places) {
      for (std::size_t i = 0; i < places.size(); ++i) {
        segment_of[first + i] = static_cast<std::uint32_t>(places[i] >> bits);
        place_in_segment[first + i] = static_cast<std::uint32_t>(places[i]) & last_place;
      }
    });
    batch.rows.insert(batch.rows.begin(), {encode_ids(std::exchange(place_in_segment, {}), last_place),
                                           encode_ids(std::exchange(batch.buckets, {}),
                                                      static_cast<std::uint32_t>(stream.assignment.sizes.size()))});
    const Exchange& fragments = to.fragments;
    const auto segments = static_cast<std::uint32_t>(to.homes.size());
    const Grouping grouping(std::exchange(segment_of, {}), segments);
    Block all = make_fragments(batch.rows, grouping, segments, fragments.wave_size);
    for (std::uint32_t first = 0; first < segments; first += fragments.wave_size) {
      const auto start = std::make_move_iterator(all.begin() + first);
      Block wave(start, start + std::min(fragments.wave_size, segments - first));
      if (!stream.source.has_records() && crosses_network(work, first, wave.size())) pack_fragments(wave);
      work.put(fragments.set, fragments.block_of(chunk, first), std::move(wave), Keep::while_room);
    }
  }

  /// Whether half or more of some segments are on other nodes.
  bool crosses_network(const Work& work, std::uint32_t first, std::size_t count) const {
    return 2 * static_cast<std::size_t>(std::ranges::count(std::span(to.homes).subspan(first, count), work.node())) <=
           count;
  }

  /// Calls `visit` with a first row and the places of so few rows that they stay in the cache.
  template <class Visit>
  void visit_places(std::size_t chunk, std::span<const std::uint32_t> buckets, Visit visit) const {
    const Layout& all = stream.assignment.layout;
    const Layout& others = aside ? aside->others : all;
    const Permutation among_others(others.rows(), key);
    const Permutation among_held(all.rows() - others.rows(), key);
    std::uint64_t others_before = others.starts[chunk];
    std::array<std::uint64_t, 2048> places;
    for (std::size_t first = 0; first < buckets.size(); first += places.size()) {
      const auto some = buckets.subspan(first, std::min(places.size(), buckets.size() - first));
      const std::size_t count = some.size() - (aside ? std::ranges::count(some, aside->bucket) : 0);
      among_others.fill(std::exchange(others_before, others_before + count), {places.data(), count});
      std::uint64_t held = all.starts[chunk] + first + some.size() - others_before;
      for (std::size_t row = some.size(), other = count; row-- > other;)
        places[row] = some[row] == aside->bucket ? others.rows() + among_held(--held) : places[--other];
      visit(first, {places.data(), some.size()});
    }
  }
};

}  // namespace

Segments scatter_to_segments(Job& job, const RowStream& stream, const Pass& pass) {
  job.stage("shuffling");
  // A segment is about as large as a chunk, or a few times that where its fragments would be tiny.
  const std::uint64_t fragment_rows = stream.source.table ? 32 : 256;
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
  run(job, Scatter{stream, pass.aside, key_for(*pass.shuffle, Purpose::shuffle), bits, segments}, stream.homes());
  return segments;
}

RowStream::Batch open_segment(FragmentReader& reader) {
  // Every place of the segment has exactly one row.
  const Array<std::uint32_t> places = decode_ids(reader.next_chunk());
  Array<std::uint32_t> order(places.size());
  for (std::uint32_t row = 0; row < places.size(); ++row) order[places[row]] = row;
  Array<std::uint32_t> buckets = decode_ids(take(reader.next_chunk(), order));
  return {{}, std::move(buckets), std::move(order)};
}

}  // namespace cleave::core
