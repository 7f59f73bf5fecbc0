#include "split/shuffle.h"

#include <bit>
#include <cmath>

#include "mrtask/runtime/task.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

struct SurveyCodes {
  static constexpr std::string_view name = "split.survey_codes";

  RowSource source;

  std::vector<Need> needs(std::size_t chunk) const { return source.needs(chunk); }
  static std::vector<CodeSurvey> map(Work& /*work*/, std::size_t /*chunk*/, const Block& columns) {
    std::vector<CodeSurvey> surveys;
    std::ranges::transform(columns, std::back_inserter(surveys), CodeSurvey::of);
    return surveys;
  }
  static void reduce(std::vector<CodeSurvey>& left, const std::vector<CodeSurvey>& right) {
    for (std::size_t column = 0; column < left.size(); ++column) left[column].add(right[column]);
  }
};

/// Rows that are parsed or repeated on their way get codes that no survey can foresee.
Bundling bundling_for(Job& job, const RowStream& stream) {
  if (stream.source.table || stream.repetition) return {};
  CLEAVE_ASSERT(stream.tags.empty());
  return Bundling(run(job, SurveyCodes{stream.source}, stream.homes()));
}

/// A fragment holds the tickets, and then the columns as they are bundled.
struct Scatter {
  static constexpr std::string_view name = "split.scatter";

  RowStream stream;
  std::optional<Aside> aside;
  std::uint64_t key = 0;
  Segments to;

  std::vector<Need> needs(std::size_t chunk) const { return stream.needs(chunk); }

  void map(Work& work, std::size_t chunk, Block inputs) const {
    RowStream::Batch batch = stream.read(work, chunk, std::move(inputs));
    const TicketForm& form = to.tickets;
    const ChunkHeader header{.rows = static_cast<std::uint32_t>(batch.buckets.size()),
                             .width = form.width(),
                             .code_limit = code_limit_for(form.last())};
    ChunkDraft tickets(header);
    visit_places(chunk, batch.buckets, [&](std::size_t first, std::span<const std::uint64_t> places) {
      make_tickets(form, places, &batch.buckets[first], tickets.codes() + first * header.width / 8);
    });
    Array<std::uint32_t> segment_of = std::move(batch.buckets);
    const Exchange& fragments = to.fragments;
    const auto segments = static_cast<std::uint32_t>(to.homes.size());
    const double chance = std::ldexp(1, form.place_bits) / static_cast<double>(stream.assignment.layout.rows());
    const Grouping grouping = Grouping::of_draws(std::exchange(segment_of, {}), segments, chance);
    Block columns = to.bundling.loose(batch.rows);
    columns.insert(columns.begin(), std::move(tickets).finish());
    Block all = make_fragments(columns, grouping, segments, fragments.wave_size, to.bundling.bundles(batch.rows));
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
    std::array<std::uint64_t, 4096> places;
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
  const auto bucket_bits = static_cast<std::uint8_t>(std::bit_width(stream.assignment.sizes.size() - 1));
  Segments segments{{.set = job.new_set(), .senders = stream.homes(), .wave_size = wave_size},
                    {},
                    {bits, bucket_bits},
                    bundling_for(job, stream)};
  for (std::uint64_t segment = 0; segment < count; ++segment)
    segments.homes.push_back(stream.homes()[segment * chunks / count]);
  run(job, Scatter{stream, pass.aside, key_for(*pass.shuffle, Purpose::shuffle), segments}, stream.homes());
  return segments;
}

RowStream::Batch open_segment(const Segments& segments, FragmentReader& reader) {
  Buffer tickets = reader.next_chunk();
  const ChunkHeader header = ChunkView(tickets).header;
  CLEAVE_ASSERT(header.is_dense() && header.base == 0 && header.width == segments.tickets.width());
  tickets = tickets.slice(header.codes_at(), header.size() - header.codes_at());
  SortedTickets sorted = sort_tickets(segments.tickets, std::move(tickets));
  return {{}, std::move(sorted.buckets), std::move(sorted.rows)};
}

}  // namespace cleave::core
