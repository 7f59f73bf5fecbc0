// Locality-sensitive hashing by sampled bits. In each band, hashes that agree in the band's bits fall into one bucket,
// and are compared. Bands get wider as the table grows, so buckets stay small.

#include "split/image/near_hashes.h"

#include <algorithm>

#include "base/radix_sort.h"
#include "base/random.h"
#include "base/union_find.h"

namespace cleave::core {
namespace {

/// Work is counted in comparisons, and not timed, so that it ends at the same place on any machine.
constexpr std::uint64_t comparisons_of_any_search = 2'000'000'000;
constexpr std::uint64_t comparisons_per_hash = 20'000;

/// Without the instruction, which not every x86 has, this is quicker than four calls of std::popcount.
std::uint32_t hamming_distance(const PerceptualHash& a, const PerceptualHash& b) {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::uint64_t bits = a[i] ^ b[i];
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    bytes += (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F;
  }
  const std::uint64_t pairs = (bytes + (bytes >> 8)) & 0x00FF00FF00FF00FF;
  return static_cast<std::uint32_t>(pairs * 0x0001000100010001 >> 48);
}

struct Banding {
  /// The cheapest for so many hashes. For few, that is a single band of no bits, which compares all pairs.
  static Banding choose(std::size_t hashes, std::uint32_t most_distance) {
    constexpr double chance_of_miss = 1e-6;
    constexpr std::uint32_t most_bands = 4096;
    constexpr std::uint32_t widest = 30;
    constexpr double comparisons_per_sorted_hash = 6;
    // Unrelated photos agree in a little more than half of their bits.
    constexpr double usual_agreement = 0.56;
    Banding best;
    double strangers = static_cast<double>(hashes) / 2;
    double least_cost = strangers;
    double survives = 1;
    for (std::uint32_t bits = 1; bits <= widest; ++bits) {
      const double left = perceptual_hash_bits - bits + 1;
      survives *= std::max(left - most_distance, 0.0) / left;
      strangers *= usual_agreement;
      std::uint32_t bands = 0;
      double missed = 1;
      for (; missed > chance_of_miss && bands <= most_bands; ++bands) missed *= 1 - survives;
      const double cost = bands * (comparisons_per_sorted_hash + strangers);
      if (bands > most_bands || cost >= least_cost) continue;
      least_cost = cost;
      best = {bits, bands};
    }
    return best;
  }

  PerceptualHash mask(std::uint32_t band) const {
    PerceptualHash chosen{};
    Random random(mix(band));
    for (std::uint32_t count = 0; count < bits;) {
      const std::uint64_t bit = random.next_below(perceptual_hash_bits);
      count += (chosen[bit / 64] >> bit % 64 & 1) ^ 1;
      chosen[bit / 64] |= std::uint64_t{1} << bit % 64;
    }
    return chosen;
  }

  std::uint32_t bits = 0;
  std::uint32_t bands = 1;
};

class HashSearch {
 public:
  HashSearch(std::span<const ImageHash> hashes, std::span<const std::uint32_t> parts, bool across_parts,
             const Jaccard& threshold)
      : parts_(parts),
        across_parts_(across_parts),
        most_distance_(Wide{perceptual_hash_bits} * (threshold.total - threshold.shared) / threshold.total) {
    for (std::uint32_t row = 0; row < hashes.size(); ++row) {
      if (parts[row] != no_part && hashes[row].kind == ImageHash::perceptual) rows_.push_back(row);
    }
    radix_sort(rows_, [&](std::uint32_t row) { return parts[row]; });
    for (const std::uint32_t row : rows_) bits_.push_back(hashes[row].bits);
    groups_ = UnionFind(rows_.size());
    is_matched_.resize(rows_.size(), 0);
  }

  NearHashes run(const std::function<void()>& between_steps) && {
    const Banding banding = Banding::choose(rows_.size(), most_distance_);
    const std::uint64_t allowance = (comparisons_of_any_search + comparisons_per_hash * rows_.size()) / banding.bands;
    for (std::uint32_t band = 0; band < banding.bands; ++band) {
      between_steps();
      fill_buckets(banding.mask(band));
      reach_ = reach_within(allowance);
      for (const std::span<const Entry> bucket : buckets_) across_parts_ ? match_across(bucket) : join(bucket);
    }
    return std::move(found_);
  }

 private:
  struct Entry {
    std::uint32_t key;
    /// A place in `rows_`.
    std::uint32_t hash;
  };

  struct Member {
    PerceptualHash bits;
    /// Its group when that was last looked up. Groups only ever merge.
    std::uint32_t group;
    /// The members from this place up to its own are in its group.
    std::uint32_t run_begin;
  };

  /// Leaves those with more than one hash, each in the order of `rows_`.
  void fill_buckets(const PerceptualHash& mask) {
    entries_.resize(bits_.size());
    for (std::uint32_t hash = 0; hash < bits_.size(); ++hash) {
      std::uint64_t key = 0;
      for (std::size_t word = 0; word < mask.size(); ++word) key = mix(key ^ (bits_[hash][word] & mask[word]));
      entries_[hash] = {static_cast<std::uint32_t>(key >> 34), hash};
    }
    radix_sort(entries_, [](const Entry& entry) { return entry.key; });
    buckets_.clear();
    for (std::size_t begin = 0, end = 1; begin < entries_.size(); begin = end++) {
      while (end < entries_.size() && entries_[end].key == entries_[begin].key) ++end;
      if (end - begin > 1) buckets_.push_back({&entries_[begin], end - begin});
    }
  }

  /// How many others each hash may be compared with in this band.
  std::uint64_t reach_within(std::uint64_t allowance) const {
    for (std::uint64_t reach = std::bit_ceil(rows_.size());; reach /= 2) {
      std::uint64_t comparisons = 0;
      for (const std::span<const Entry> bucket : buckets_)
        comparisons += bucket.size() * (bucket.size() <= reach ? bucket.size() / 2 : reach);
      if (comparisons <= allowance) return reach;
    }
  }

  void add_match(const Entry& entry, const Entry& other, std::uint32_t bits_apart) {
    found_.matches.push_back({rows_[entry.hash], rows_[other.hash], 1 - bits_apart / double{perceptual_hash_bits}});
  }

  /// Each member looks back, and leaps over runs of its own group, so a clique takes one comparison for each.
  void join(std::span<const Entry> bucket) {
    members_.resize(bucket.size());
    for (std::uint32_t place = 0; place < bucket.size(); ++place) {
      Member& own = members_[place];
      own = {bits_[bucket[place].hash], groups_.find(bucket[place].hash), place};
      std::uint32_t end = place;
      for (std::uint64_t steps = 0; end > 0 && steps < reach_; ++steps) {
        Member& other = members_[end - 1];
        const std::uint32_t bits_apart = other.group == own.group ? 0 : hamming_distance(own.bits, other.bits);
        if (bits_apart > most_distance_) {
          --end;
          continue;
        }
        if (groups_.find(other.group) != own.group) {
          add_match(bucket[place], bucket[end - 1], bits_apart);
          groups_.unite(own.group, other.group);
          own.group = groups_.find(own.group);
        }
        other.group = own.group;
        if (own.run_begin == end) own.run_begin = other.run_begin;
        end = other.run_begin;
      }
      found_.is_cut_short |= end > 0;
    }
  }

  void match_across(std::span<const Entry> bucket) {
    const auto part_at = [&](std::size_t place) { return parts_[rows_[bucket[place].hash]]; };
    for (std::size_t place = 1, earlier = 0; place < bucket.size(); ++place) {
      if (part_at(place) != part_at(place - 1)) earlier = place;
      const Entry& own = bucket[place];
      for (std::size_t other = 0; other < std::min(earlier, reach_) && is_matched_[own.hash] == 0; ++other) {
        const std::uint32_t bits_apart = hamming_distance(bits_[own.hash], bits_[bucket[other].hash]);
        if (bits_apart > most_distance_) continue;
        add_match(own, bucket[other], bits_apart);
        is_matched_[own.hash] = 1;
      }
      found_.is_cut_short |= is_matched_[own.hash] == 0 && earlier > reach_;
    }
  }

  std::span<const std::uint32_t> parts_;
  bool across_parts_;
  std::uint32_t most_distance_;
  /// The rows that are searched, in the order of their parts, and their hashes.
  Array<std::uint32_t> rows_;
  Array<PerceptualHash> bits_;
  UnionFind groups_{0};
  Array<std::uint8_t> is_matched_;
  NearHashes found_;

  Array<Entry> entries_;
  Array<std::span<const Entry>> buckets_;
  std::uint64_t reach_ = 0;
  Array<Member> members_;
};

}  // namespace

NearHashes find_near_hashes(std::span<const ImageHash> hashes, std::span<const std::uint32_t> parts, bool across_parts,
                            const Jaccard& threshold, const std::function<void()>& between_steps) {
  return HashSearch(hashes, parts, across_parts, threshold).run(between_steps);
}

}  // namespace cleave::core
