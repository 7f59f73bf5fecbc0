#include "split/partition/balance.h"

#include <ranges>

#include "mrtask/cluster/protocol.h"

namespace cleave::core {
namespace {

/// A cap bounds the weight of a range, unless the range has a single key.
class Balancer {
 public:
  Balancer(const KeyLine& line, std::size_t ranges)
      : line_(line), tally_(line.keys), keys_(tally_.size()), ranges_(ranges) {}

  std::vector<Wide> run() const {
    // The least cap also gives the lightest heaviest range, and spreads the rest evenly around keys that are heavier.
    std::uint64_t low = 0;
    for (std::uint64_t high = tally_.total(); low < high;) {
      const std::uint64_t cap = low + (high - low) / 2;
      latest_starts(cap).back() == line_.length ? high = cap : low = cap + 1;
    }
    const std::uint64_t heaviest = std::max(low, tally_.weight(tally_.heaviest()));
    const std::vector<Wide> earliest = earliest_starts(heaviest);
    const std::vector<Wide> latest = latest_starts(heaviest);
    constexpr Wide most_choices = Wide{1} << 18;
    Wide choices = 0;
    for (std::size_t range = 0; range < ranges_; ++range) choices += latest[range] - earliest[range];
    std::vector<Wide> starts =
        !line_.origin && choices <= most_choices ? least_squares(earliest, latest, heaviest) : level(low);
    return {starts.begin() + 1, starts.end() - 1};
  }

 private:
  Wide place_of(std::size_t key) const {
    if (key >= keys_) return line_.length;
    return line_.origin ? tally_.ordinal(key) - *line_.origin : key;
  }

  std::size_t keys_before(Wide place) const {
    if (!line_.origin) return static_cast<std::size_t>(place);
    const Wide ordinal = place + *line_.origin;
    return ordinal > UINT64_MAX ? keys_ : tally_.rank_of(static_cast<std::uint64_t>(ordinal));
  }

  /// The furthest end of a range that leaves a place for each of the ranges after it.
  Wide reach(std::size_t range, Wide start, std::uint64_t cap) const {
    const std::size_t first = keys_before(start);
    const std::size_t end = tally_.rank_reaching(tally_.before(first) + cap + 1) - 1;
    return std::min({place_of(std::max(end, first + 1)), start + line_.widest, line_.length - (ranges_ - 1 - range)});
  }

  /// Both give each range's start, and then the last one's end.
  std::vector<Wide> latest_starts(std::uint64_t cap) const {
    std::vector<Wide> starts{0};
    for (std::size_t range = 0; range < ranges_; ++range) starts.push_back(reach(range, starts.back(), cap));
    return starts;
  }

  std::vector<Wide> earliest_starts(std::uint64_t cap) const {
    std::vector<Wide> starts(ranges_ + 1, line_.length);
    for (std::size_t range = ranges_; range-- > 0;) {
      const Wide end = starts[range + 1];
      const std::size_t last = keys_before(end);
      const std::uint64_t weight = tally_.before(last);
      const std::size_t fitting = tally_.rank_reaching(weight - std::min(cap, weight));
      const std::size_t first = std::min(fitting, std::max<std::size_t>(last, 1) - 1);
      starts[range] =
          std::max({first == 0 ? 0 : place_of(first - 1) + 1, end - std::min(end, line_.widest), Wide{range}});
    }
    return starts;
  }

  /// Each range takes an equal share of what is left, in which no key counts for more than the cap.
  std::vector<Wide> level(std::uint64_t cap) const {
    // Each key that is heavier has a range of its own, so they are few.
    const std::uint64_t most = std::max<std::uint64_t>(cap, 1);
    const std::vector<std::size_t> heavy = tally_.heavier_than(most);
    std::vector<std::uint64_t> excess{0};
    for (const std::size_t key : heavy) excess.push_back(excess.back() + tally_.weight(key) - most);
    const auto capped = [&](std::size_t key) {
      return tally_.before(key) - excess[std::ranges::lower_bound(heavy, key) - heavy.begin()];
    };
    std::vector<Wide> starts = earliest_starts(cap);
    for (std::size_t range = 0; range + 1 < ranges_; ++range) {
      const std::uint64_t done = capped(keys_before(starts[range]));
      const std::uint64_t target = done + (capped(keys_) - done) / (ranges_ - range);
      const auto keys = std::views::iota(std::size_t{0}, keys_ + 1);
      std::size_t key = *std::ranges::lower_bound(keys, target, {}, capped);
      if (key > 0 && target - capped(key - 1) < capped(key) - target) --key;
      starts[range + 1] =
          std::clamp(place_of(key), std::max(starts[range + 1], starts[range] + 1), reach(range, starts[range], cap));
    }
    return starts;
  }

  struct Choice {
    Wide squares = ~Wide{0};
    std::size_t start = 0;
  };

  /// Among all cuts within the cap, those with the least sum of squared weights.
  std::vector<Wide> least_squares(const std::vector<Wide>& earliest, const std::vector<Wide>& latest,
                                  std::uint64_t cap) const {
    std::vector<std::vector<Choice>> best{{{0, 0}}};
    for (std::size_t range = 0; range < ranges_; ++range) {
      const auto first_start = static_cast<std::size_t>(earliest[range]);
      const auto first_end = static_cast<std::size_t>(earliest[range + 1]);
      std::vector<Choice> by_end(static_cast<std::size_t>(latest[range + 1]) - first_end + 1);
      std::vector<std::uint64_t> before_start(best.back().size());
      for (std::size_t i = 0; i < before_start.size(); ++i) before_start[i] = tally_.before(first_start + i);
      // A later end never has an earlier best start, so each end halves the search for the others.
      const auto choose = [&](const auto& self, Range ends, Range starts) -> void {
        if (ends.size() == 0) return;
        const std::size_t end = ends.middle();
        Choice& choice = by_end[end - first_end];
        const std::uint64_t before_end = tally_.before(end);
        for (std::size_t start = starts.begin; start < std::min<std::size_t>(starts.end, end); ++start) {
          const std::uint64_t weight = before_end - before_start[start - first_start];
          const Wide squares = best.back()[start - first_start].squares + Wide{weight} * weight;
          if (weight <= cap && squares <= choice.squares) choice = {squares, start};
        }
        self(self, {ends.begin, end}, {starts.begin, choice.start + 1});
        self(self, {end + 1, ends.end}, {choice.start, starts.end});
      };
      choose(choose, {first_end, first_end + by_end.size()}, {first_start, first_start + best.back().size()});
      best.push_back(std::move(by_end));
    }
    std::vector<Wide> starts(ranges_ + 1, line_.length);
    for (std::size_t range = ranges_; range > 0; --range)
      starts[range - 1] = best[range][static_cast<std::size_t>(starts[range] - earliest[range])].start;
    return starts;
  }

  const KeyLine& line_;
  const Tally& tally_;
  std::size_t keys_;
  std::size_t ranges_;
};

}  // namespace

std::vector<Wide> balance_ranges(const KeyLine& line, std::size_t ranges) { return Balancer(line, ranges).run(); }

}  // namespace cleave::core
