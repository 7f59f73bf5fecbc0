#include "split/shuffle.h"

#include "frame/chunk.h"
#include "frame/chunk_format.h"
#include "mrtask/task.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

/// A fragment is chunks end to end, each on a multiple of 8: the places, the cells, and then the columns.
class FragmentReader {
 public:
  explicit FragmentReader(Buffer fragment) : fragment_(std::move(fragment)) {}

  bool at_end() const { return at_ >= fragment_.size(); }
  Buffer next() {
    const std::size_t size = load_unaligned<ChunkHeader>(fragment_.data() + at_).size();
    return fragment_.slice(std::exchange(at_, at_ + ChunkHeader::aligned(size)), size);
  }

 private:
  Buffer fragment_;
  std::size_t at_ = 0;
};

struct Scatter {
  static constexpr std::string_view name = "split.scatter";
  Feed feed;
  std::uint64_t key = 0;
  std::uint64_t bucket_rows = 0;
  std::uint32_t buckets = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return feed.needs(chunk); }
  void map(Work& work, std::size_t chunk, Block inputs) const {
    const Feed::Batch batch = feed.read(work, chunk, std::move(inputs));
    const Layout& layout = feed.assignment.layout;
    Array<std::uint64_t> places(batch.cells.size());
    Permutation(layout.rows(), key).fill(layout.starts[chunk], places);
    Array<std::uint32_t> bucket_of(places.size());
    Array<std::uint32_t> place_in_bucket(places.size());
    for (std::size_t row = 0; row < places.size(); ++row) {
      bucket_of[row] = static_cast<std::uint32_t>(places[row] / bucket_rows);
      place_in_bucket[row] = static_cast<std::uint32_t>(places[row] % bucket_rows);
    }
    const Grouping grouping(bucket_of, buckets);
    std::vector<Block> pieces{
        take_each(encode_ids(place_in_bucket, static_cast<std::uint32_t>(bucket_rows)), grouping.rows),
        take_each(encode_ids(batch.cells, static_cast<std::uint32_t>(feed.assignment.sizes.size())), grouping.rows)};
    for (const Buffer& column : batch.rows) pieces.push_back(take_each(column, grouping.rows));
    work.put(set, chunk, join(pieces, grouping.present), Keep::while_room);
  }

  Block join(const std::vector<Block>& pieces, std::span<const std::uint32_t> present) const {
    Array<char> bytes;
    std::size_t size = 0;
    for (const Block& column : pieces) size += bytes_of(column) + 8 * column.size();
    bytes.reserve(size);
    std::vector<std::size_t> ends{0};
    for (std::size_t i = 0; i < present.size(); ++i) {
      for (const Block& column : pieces) {
        bytes.append(column[i].view());
        bytes.resize(ChunkHeader::aligned(bytes.size()), 0);
      }
      ends.push_back(bytes.size());
    }
    const Buffer all(std::move(bytes));
    Block fragments(buckets);
    for (std::size_t i = 0; i < present.size(); ++i) fragments[present[i]] = all.slice(ends[i], ends[i + 1] - ends[i]);
    return fragments;
  }

  void serialize(auto& archive) { archive(feed, key, bucket_rows, buckets, set); }
};

}  // namespace

Buckets scatter_to_buckets(Job& job, const Feed& feed, std::uint64_t seed) {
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
  Buckets buckets{job.new_set(), {}};
  for (std::uint64_t bucket = 0; bucket < count; ++bucket)
    buckets.homes.push_back(feed.homes()[bucket * chunks / count]);
  run(job, Scatter{feed, key_for(seed, Purpose::shuffle), bucket_rows, count, buckets.set}, feed.homes());
  return buckets;
}

std::vector<Need> bucket_needs(const Buckets& buckets, std::span<const NodeId> chunk_homes, std::size_t bucket) {
  std::vector<Need> needs;
  needs.reserve(chunk_homes.size());
  for (const NodeId home : chunk_homes)
    needs.push_back({home, buckets.set, needs.size(), static_cast<std::uint32_t>(bucket), 1});
  return needs;
}

Feed::Batch gather_bucket(const Block& fragments, bool records) {
  std::vector<FragmentReader> readers;
  for (const Buffer& fragment : fragments) {
    if (!fragment.empty()) readers.emplace_back(fragment);
  }
  const auto next_column = [&readers] {
    Values values;
    for (FragmentReader& reader : readers) decode_onto(reader.next(), values);
    return values;
  };
  // Every place of the bucket has exactly one row.
  const Values places = next_column();
  Array<std::uint32_t> order(places.size());
  for (std::uint32_t row = 0; row < order.size(); ++row) order[places.integers[row]] = row;

  Feed::Batch batch{{}, Array<std::uint32_t>(order.size())};
  const Values cells = next_column();
  for (std::size_t row = 0; row < order.size(); ++row)
    batch.cells[row] = static_cast<std::uint32_t>(cells.integers[order[row]]);
  while (!readers.front().at_end()) {
    const Values column = next_column().gather(order);
    batch.rows.push_back(records ? encode_plainly(column.texts) : encode(column));
  }
  return batch;
}

}  // namespace cleave::core
