#include "split/text/candidates.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "base/radix_sort.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/exchange.h"
#include "mrtask/runtime/task.h"
#include "split/text/normalizer.h"

namespace cleave::core {
namespace {

/// The high bits of a band key choose its receiver, and these are the low ones. Keys that collide only add candidates.
struct BandEntry {
  std::uint32_t key;
  std::uint32_t row;
};

/// Some rows of a frame, ascending.
struct RowList {
  Buffer rows;

  std::span<const std::uint32_t> in(const Layout& layout, std::size_t chunk) const {
    const auto all = rows.as<std::uint32_t>();
    return {std::ranges::lower_bound(all, layout.starts[chunk]),
            std::ranges::lower_bound(all, layout.starts[chunk + 1])};
  }
};

struct VoteForShingles {
  static constexpr std::string_view name = "text.vote_for_shingles";
  KeyFrame column;
  RowList sample;
  Shingling shingling;

  std::vector<Need> needs(std::size_t chunk) const {
    return sample.in(column.frame.layout, chunk).empty() ? std::vector<Need>() : column.needs(chunk);
  }
  Buffer map(Work& /*work*/, std::size_t chunk, const Block& inputs) const {
    if (inputs.empty()) return {};
    const Values values = decode(inputs.front());
    Normalizer normalize;
    Shingler shingler(shingling);
    Array<std::uint64_t> votes;
    for (const std::uint32_t row : sample.in(column.frame.layout, chunk))
      CommonShingles::vote(shingler, normalize(column.field().type, values, row - column.frame.layout.starts[chunk]),
                           votes);
    return Buffer(std::move(votes));
  }
};

CommonShingles find_common_shingles(Job& job, const KeyFrame& column, const Shingling& shingling,
                                    std::span<const std::uint32_t> rows) {
  Array<std::uint32_t> sample = CommonShingles::sample_of(rows.size());
  for (std::uint32_t& row : sample) row = rows[row];
  Array<std::uint64_t> votes;
  for (const Buffer& own : run(job, VoteForShingles{column, {Buffer::copy_of(sample)}, shingling}, column.frame.homes))
    votes.append(own.as<std::uint64_t>());
  return CommonShingles::of_votes(std::move(votes), sample.size());
}

/// Sends the band keys to their receivers, and stores a block with the counts of all rows and their sketches.
struct FingerprintRows {
  static constexpr std::string_view name = "text.fingerprint_rows";
  KeyFrame column;
  RowList searched;
  Similarity similarity;
  CommonShingles common;
  std::uint64_t receivers = 0;
  SetId bands_set = 0;
  SetId sketches_set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return column.needs(chunk); }
  void map(Work& work, std::size_t chunk, const Block& inputs) const {
    const Values values = decode(inputs.front());
    Normalizer normalize;
    Fingerprinter fingerprint_of(similarity, common);
    Array<ShingleCounts> counts(values.size(), {});
    Array<std::uint64_t> sketches;
    Array<BandEntry> entries;
    Array<std::uint32_t> targets;
    for (const std::uint32_t row : searched.in(column.frame.layout, chunk)) {
      work.throw_if_cancelled();
      const std::size_t within = row - column.frame.layout.starts[chunk];
      const Fingerprint fingerprint = fingerprint_of(normalize(column.field().type, values, within));
      counts[within] = fingerprint.counts;
      sketches.append(fingerprint.sketch.words);
      BandEntry* entry = entries.extend(fingerprint.band_keys.size());
      std::uint32_t* target = targets.extend(fingerprint.band_keys.size());
      for (const std::uint64_t key : fingerprint.band_keys) {
        *entry++ = {static_cast<std::uint32_t>(key), row};
        *target++ = static_cast<std::uint32_t>(below(key, receivers));
      }
    }
    work.put(bands_set, chunk, deal(targets, receivers, [&](std::size_t i) { return entries[i]; }), Keep::while_few);
    work.put(sketches_set, chunk, {Buffer(std::move(counts)), Buffer::copy_of(sketches)}, Keep::while_few);
  }
};

/// The rows that have one band key: first those that are at home there, and then the guests.
struct Bucket {
  std::uint32_t hosts;
  std::uint32_t guests;
};

struct FoundBuckets {
  Buffer buckets;
  Buffer members;
};

/// Leaves out most entries whose key no other has, which is quicker than to sort them.
Array<BandEntry> entries_that_may_meet(const Block& sections) {
  const std::size_t words = std::bit_ceil(bytes_of(sections) / sizeof(BandEntry) / 8 + 1);
  struct Seen {
    std::uint64_t once;
    std::uint64_t twice;
  };
  Array<Seen> seen(words, {});
  const auto word_of = [&](const BandEntry& entry) -> Seen& { return seen[entry.key >> 7 & (words - 1)]; };
  const auto bit_of = [](const BandEntry& entry) { return std::uint64_t{1} << (entry.key >> 1 & 63); };
  for (const Buffer& section : sections) {
    for (const BandEntry& entry : section.as<BandEntry>()) {
      Seen& word = word_of(entry);
      word.twice |= word.once & bit_of(entry);
      word.once |= bit_of(entry);
    }
  }
  Array<BandEntry> kept;
  for (const Buffer& section : sections) {
    std::size_t count = kept.size();
    kept.resize(count + section.as<BandEntry>().size());
    for (const BandEntry& entry : section.as<BandEntry>()) {
      kept[count] = entry;
      count += (word_of(entry).twice & bit_of(entry)) != 0 ? 1 : 0;
    }
    kept.resize(count);
  }
  return kept;
}

struct FindBuckets {
  static constexpr std::string_view name = "text.find_buckets";
  Exchange bands;

  std::vector<Need> needs(std::size_t receiver) const { return bands.needs(receiver); }
  static FoundBuckets map(Work& /*work*/, std::size_t /*receiver*/, const Block& sections) {
    Array<BandEntry> entries = entries_that_may_meet(sections);
    radix_sort(entries, [](const BandEntry& entry) { return entry.key; });
    Array<Bucket> buckets;
    Array<std::uint32_t> rows;
    for (std::size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
      Bucket bucket{};
      for (; end < entries.size() && entries[end].key >> 1 == entries[begin].key >> 1; ++end)
        ++(Fingerprint::is_guest(entries[end].key) ? bucket.guests : bucket.hosts);
      if (bucket.hosts == 0 || end - begin == 1) continue;
      buckets.push_back(bucket);
      for (std::size_t i = begin; i < end; ++i) rows.push_back(entries[i].row);
    }
    return {Buffer::copy_of(buckets), Buffer::copy_of(rows)};
  }
};

struct FetchSketches {
  static constexpr std::string_view name = "text.fetch_sketches";
  FrameInfo stored;
  RowList wanted;
  double threshold = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {stored.need(chunk)}; }
  Block map(Work& /*work*/, std::size_t chunk, const Block& inputs) const {
    const auto rows = wanted.in(stored.layout, chunk);
    const std::uint64_t* words = inputs[1].as<std::uint64_t>().data();
    Array<ShingleCounts> counts;
    Array<std::uint64_t> sketches;
    for (std::uint64_t row = stored.layout.starts[chunk]; const ShingleCounts& own : inputs[0].as<ShingleCounts>()) {
      const std::size_t size = own.all == 0 ? 0 : Sketch::size_for(own.all, threshold);
      if (counts.size() < rows.size() && rows[counts.size()] == row) {
        counts.push_back(own);
        sketches.append({words, size});
      }
      words += size;
      ++row;
    }
    return {Buffer(std::move(counts)), Buffer::copy_of(sketches)};
  }
};

/// Fetches the sketches of the rows that are in buckets, and numbers those texts. Returns each such row's number.
Array<std::uint32_t> number_texts(Job& job, const FrameInfo& stored, std::span<const FoundBuckets> buckets,
                                  double threshold, std::span<const std::uint32_t> parts, bool across_parts,
                                  Candidates& out) {
  Array<std::uint32_t> numbers(parts.size(), 0);
  for (const FoundBuckets& own : buckets) {
    for (const std::uint32_t row : own.members.as<std::uint32_t>()) numbers[row] = 1;
  }
  Array<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    if (numbers[row] != 0) rows.push_back(row);
  }

  struct Ranked {
    Candidates::Text text;
    double rare_share;
  };
  Array<Ranked> ranked;
  ranked.reserve(rows.size());
  for (const Block& fetched : run(job, FetchSketches{stored, {Buffer::copy_of(rows)}, threshold}, stored.homes)) {
    const std::uint64_t* words = out.sketches.emplace_back(fetched[1]).as<std::uint64_t>().data();
    for (const ShingleCounts& counts : fetched[0].as<ShingleCounts>()) {
      const Sketch sketch{{words, Sketch::size_for(counts.all, threshold)}, counts.all};
      ranked.push_back({{sketch, rows[ranked.size()], 0}, counts.rare_share()});
      words += sketch.words.size();
    }
  }
  std::ranges::sort(ranked, {},
                    [&](const Ranked& one) { return std::tuple(parts[one.text.row], one.rare_share, one.text.row); });
  out.texts.resize(ranked.size());
  for (std::uint32_t number = 0; number < ranked.size(); ++number) {
    Candidates::Text& text = out.texts[number] = ranked[number].text;
    const bool shares_bound = across_parts && number > 0 && parts[out.texts[number - 1].row] == parts[text.row];
    text.bound = shares_bound ? out.texts[number - 1].bound : number;
    numbers[text.row] = number;
  }
  return numbers;
}

/// Replaces rows by the numbers of their texts. Most small buckets are chance, so those in which the sketches rule out
/// every pair are dropped before they take more room.
FoundBuckets promising(const FoundBuckets& found, std::span<const std::uint32_t> numbers,
                       std::span<const Candidates::Text> texts, double threshold) {
  constexpr std::size_t largest_small = 8;
  const auto has_pair = [&](std::span<const std::uint32_t> members, std::size_t hosts) {
    for (std::size_t host = 0; host < hosts; ++host) {
      for (const std::uint32_t other : members.subspan(host + 1)) {
        if (texts[members[host]].sketch.may_be_similar(texts[other].sketch, threshold)) return true;
      }
    }
    return false;
  };
  Array<Bucket> buckets;
  Array<std::uint32_t> members;
  const std::uint32_t* row = found.members.as<std::uint32_t>().data();
  for (const Bucket& bucket : found.buckets.as<Bucket>()) {
    const std::size_t size = bucket.hosts + bucket.guests;
    const std::span own(members.extend(size), size);
    for (std::uint32_t& member : own) member = numbers[*row++];
    if (size > largest_small || has_pair(own, bucket.hosts)) {
      std::ranges::sort(own.first(bucket.hosts));
      std::ranges::sort(own.last(bucket.guests));
      buckets.push_back(bucket);
    } else {
      members.resize(members.size() - size);
    }
  }
  return {Buffer::copy_of(buckets), Buffer::copy_of(members)};
}

/// Makes a list of each bucket's hosts and one of its guests. A host searches both, and a guest only the hosts.
void make_lists(Job& job, std::vector<FoundBuckets> found, Candidates& out) {
  struct Placed {
    std::uint32_t start;
    Bucket bucket;
  };
  std::uint64_t size = 0;
  for (const FoundBuckets& own : found)
    size += own.members.as<std::uint32_t>().size() + 2 * own.buckets.as<Bucket>().size();
  if (size >= UINT32_MAX)
    fail("too many rows are nearly similar to others; raise the threshold of ", option("similar"));

  Array<Placed> placed;
  out.members.reserve(size);
  for (FoundBuckets& own : found) {
    job.throw_if_stopped();
    const std::uint32_t* member = own.members.as<std::uint32_t>().data();
    for (const Bucket& bucket : own.buckets.as<Bucket>()) {
      placed.push_back({static_cast<std::uint32_t>(out.members.size()), bucket});
      for (const std::uint32_t count : {bucket.hosts, bucket.guests}) {
        out.members.append({member, count});
        member += count;
        if (count > 0) out.members.push_back(Candidates::end_of_list);
      }
    }
    own = {};
  }
  const auto hosts_of = [&](const Placed& one) { return std::span(&out.members[one.start], one.bucket.hosts); };
  const auto guests_of = [&](const Placed& one) {
    return std::span(out.members.data() + one.start + one.bucket.hosts + 1, one.bucket.guests);
  };
  radix_sort(placed, [](const Placed& one) { return one.bucket.hosts + one.bucket.guests; });

  const auto for_each_search = [&](auto visit) {
    const auto search = [&](std::span<const std::uint32_t> searchers, std::span<const std::uint32_t> list) {
      for (const std::uint32_t text : list.empty() ? list : searchers) {
        if (list.front() < out.texts[text].bound)
          visit(text, static_cast<std::uint32_t>(list.data() - out.members.data()));
      }
    };
    job.throw_if_stopped();
    for (const Placed& one : placed) {
      search(hosts_of(one), hosts_of(one));
      search(hosts_of(one), guests_of(one));
      search(guests_of(one), hosts_of(one));
    }
  };
  out.list_starts = Array<std::uint64_t>(out.texts.size() + 2, 0);
  for_each_search([&](std::uint32_t text, std::uint32_t /*list*/) { ++out.list_starts[text + 2]; });
  std::partial_sum(out.list_starts.begin(), out.list_starts.end(), out.list_starts.begin());
  out.lists = Array<std::uint32_t>(out.list_starts.back());
  for_each_search([&](std::uint32_t text, std::uint32_t list) { out.lists[out.list_starts[text + 1]++] = list; });
}

}  // namespace

Candidates Candidates::find(Job& job, const KeyFrame& column, const Similarity& similarity,
                            std::span<const std::uint32_t> parts, bool across_parts) {
  // A text has some tens of band keys, so a receiver gets a few megabytes.
  constexpr int text_bits_per_receiver = 13;
  Array<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < parts.size(); ++row) {
    if (parts[row] != no_part) rows.push_back(row);
  }
  if (rows.size() < 2) return {};

  job.stage("hashing shingles");
  const CommonShingles common = find_common_shingles(job, column, similarity.shingling, rows);
  const std::uint64_t receivers = std::min<std::uint64_t>((rows.size() >> text_bits_per_receiver) + 1, 4096);
  const Exchange bands{job.new_set(), column.frame.homes};
  const FrameInfo sketches = column.frame.beside(job.new_set(), Schema(2));
  run(job, FingerprintRows{column, {Buffer(std::move(rows))}, similarity, common, receivers, bands.set, sketches.set},
      bands.senders);

  job.stage("finding candidates");
  std::vector<FoundBuckets> buckets = run(job, FindBuckets{bands}, spread(receivers, job.nodes()));
  job.release(bands.set);
  Candidates candidates;
  const double threshold = similarity.threshold.value();
  const Array<std::uint32_t> numbers = number_texts(job, sketches, buckets, threshold, parts, across_parts, candidates);
  job.release(sketches.set);
  job.in_slices(buckets.size(), 1, [&](Range one) {
    buckets[one.begin] = promising(buckets[one.begin], numbers, candidates.texts, threshold);
  });
  make_lists(job, std::move(buckets), candidates);
  return candidates;
}

}  // namespace cleave::core
