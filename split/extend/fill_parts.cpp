#include "split/extend/fill_parts.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

#include "base/assert.h"
#include "base/random.h"
#include "base/text.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

constexpr int fraction_bits = 16;
constexpr std::uint64_t most_moves = std::uint64_t{1} << 24;

/// A flow of least convex cost from strata to parts. Each stratum first takes the rows that are cheapest for itself.
/// Then rows move from parts that got too many to parts that got too few, along shortest paths.
class StrataFlow {
 public:
  StrataFlow(std::span<const GrowingStratum> strata, std::span<const std::uint64_t> targets, std::uint64_t key)
      : strata_(strata), targets_(targets), key_(key), parts_(targets.size()), rows_(sum_of(targets)) {
    for (std::uint32_t stratum = 0; stratum < strata.size(); ++stratum) {
      sizes_.push_back(sum_of(strata[stratum].kept) + strata[stratum].added);
      fill_alone(stratum);
    }
  }

  std::vector<std::vector<std::uint64_t>> balance(std::span<const std::uint64_t> room,
                                                  const std::function<void()>& throw_if_stopped) && {
    for (const std::uint64_t rows : room) surplus_.push_back(-static_cast<std::int64_t>(rows));
    for (const auto& own : added_) {
      for (std::size_t part = 0; part < parts_; ++part) surplus_[part] += static_cast<std::int64_t>(own[part]);
    }
    if (std::ranges::max(surplus_) > 0) list_moves();
    for (std::uint64_t step = 0; std::ranges::max(surplus_) > 0; ++step) {
      if (step % 256 == 0) throw_if_stopped();
      move_one_row();
    }
    return std::move(added_);
  }

 private:
  /// The cost of moving a row of a stratum, and the stratum.
  using Move = std::pair<std::int64_t, std::uint32_t>;

  /// What a stratum's next row in a part costs, if it has `added` new rows there. It rises with each row.
  std::int64_t cost_of(std::uint32_t stratum, std::size_t part, std::uint64_t added) const {
    const std::uint64_t count = strata_[stratum].kept[part] + added;
    const Wide product = Wide{sizes_[stratum]} * targets_[part];
    const auto fair = static_cast<std::int64_t>((product << fraction_bits) / rows_);
    // Any path within the floors and the ceilings costs less than one step beyond them.
    const auto penalty = static_cast<std::int64_t>(4 * parts_ << fraction_bits);
    const std::int64_t side = Wide{count} * rows_ >= product ? 1 : Wide{count + 1} * rows_ <= product ? -1 : 0;
    const auto tie_break = static_cast<std::int64_t>(draw(key_, stratum * parts_ + part) >> 56);
    return static_cast<std::int64_t>(count << fraction_bits) - fair + side * penalty + tie_break;
  }

  void fill_alone(std::uint32_t stratum) {
    std::vector<std::uint64_t>& added = added_.emplace_back(parts_);
    for (std::size_t part = 0; part < parts_; ++part) {
      const auto ceiling = static_cast<std::uint64_t>((Wide{sizes_[stratum]} * targets_[part] + rows_ - 1) / rows_);
      added[part] = ceiling - std::min(ceiling, strata_[stratum].kept[part]);
    }
    // The ceilings hold all rows and more, so the dearest are taken back.
    std::vector<std::pair<std::int64_t, std::size_t>> dearest;
    const auto offer = [&](std::size_t part) {
      if (added[part] == 0) return;
      dearest.emplace_back(cost_of(stratum, part, added[part] - 1), part);
      std::ranges::push_heap(dearest);
    };
    for (std::size_t part = 0; part < parts_; ++part) offer(part);
    for (std::uint64_t rows = sum_of(added); rows > strata_[stratum].added; --rows) {
      std::ranges::pop_heap(dearest);
      const std::size_t part = dearest.back().second;
      dearest.pop_back();
      --added[part];
      offer(part);
    }
  }

  void list_moves() {
    std::uint64_t moves = parts_ * parts_;
    for (const auto& own : added_) moves += (parts_ - std::ranges::count(own, 0)) * (parts_ - 1);
    if (moves > most_moves) {
      fail(count_of(parts_, "part"), " and ", count_of(strata_.size(), "stratum", "strata"),
           " with new rows are too many to extend; ", option("like"), " splits the table afresh");
    }
    moves_.resize(parts_ * parts_);
    for (std::uint32_t stratum = 0; stratum < strata_.size(); ++stratum) {
      for (std::size_t from = 0; from < parts_; ++from) {
        for (std::size_t to = 0; to < parts_ && added_[stratum][from] > 0; ++to) list(stratum, from, to, true);
      }
    }
  }

  void list(std::uint32_t stratum, std::size_t from, std::size_t to, bool is_offered) {
    const std::vector<std::uint64_t>& added = added_[stratum];
    if (from == to || added[from] == 0) return;
    const Move move{cost_of(stratum, to, added[to]) - cost_of(stratum, from, added[from] - 1), stratum};
    if (is_offered) {
      moves_[from * parts_ + to].insert(move);
    } else {
      moves_[from * parts_ + to].erase(move);
    }
  }

  void change(std::uint32_t stratum, std::size_t part, std::int64_t rows) {
    const auto list_all = [&](bool is_offered) {
      for (std::size_t other = 0; other < parts_; ++other) {
        list(stratum, part, other, is_offered);
        list(stratum, other, part, is_offered);
      }
    };
    list_all(false);
    added_[stratum][part] += rows;
    surplus_[part] += rows;
    list_all(true);
  }

  /// Bellman-Ford from all parts with a surplus. Since the flow is the cheapest for its sizes, no cycle is negative.
  void move_one_row() {
    struct Path {
      std::int64_t cost = INT64_MAX;
      std::size_t from = SIZE_MAX;
      std::uint32_t stratum = 0;
      bool is_queued = false;
    };
    std::vector<Path> paths(parts_);
    std::deque<std::size_t> queue;
    for (std::size_t part = 0; part < parts_; ++part) {
      if (surplus_[part] > 0) paths[queue.emplace_back(part)] = {.cost = 0, .is_queued = true};
    }
    for (; !queue.empty(); queue.pop_front()) {
      const std::size_t from = queue.front();
      paths[from].is_queued = false;
      for (std::size_t to = 0; to < parts_; ++to) {
        const std::set<Move>& moves = moves_[from * parts_ + to];
        if (moves.empty() || paths[from].cost + moves.begin()->first >= paths[to].cost) continue;
        if (!paths[to].is_queued) queue.push_back(to);
        paths[to] = {paths[from].cost + moves.begin()->first, from, moves.begin()->second, true};
      }
    }
    std::size_t to = std::ranges::min_element(surplus_) - surplus_.begin();
    CLEAVE_ASSERT(paths[to].from != SIZE_MAX);
    for (; paths[to].from != SIZE_MAX; to = paths[to].from) {
      change(paths[to].stratum, paths[to].from, -1);
      change(paths[to].stratum, to, 1);
    }
  }

  std::span<const GrowingStratum> strata_;
  std::span<const std::uint64_t> targets_;
  std::uint64_t key_;
  std::size_t parts_;
  std::uint64_t rows_;
  std::vector<std::uint64_t> sizes_;
  std::vector<std::vector<std::uint64_t>> added_;
  std::vector<std::int64_t> surplus_;
  /// For each ordered pair of parts.
  std::vector<std::set<Move>> moves_;
};

}  // namespace

std::vector<std::uint64_t> fill_parts(std::span<const std::uint64_t> kept, std::span<const std::uint64_t> targets) {
  const std::uint64_t added = sum_of(targets) - sum_of(kept);
  std::vector<std::uint64_t> room(kept.size());
  const auto fill_up_to = [&](std::uint64_t shortfall) {
    for (std::size_t part = 0; part < room.size(); ++part)
      room[part] = targets[part] - std::min(targets[part], kept[part] + shortfall);
    return sum_of(room);
  };
  // Where some parts are too large already, the others all fall short by the same count.
  std::uint64_t low = 0;
  for (std::uint64_t high = sum_of(targets); low < high;) {
    const std::uint64_t middle = (low + high) / 2;
    fill_up_to(middle) <= added ? high = middle : low = middle + 1;
  }
  std::uint64_t left = added - fill_up_to(low);
  for (std::size_t part = 0; left > 0; ++part) {
    if (targets[part] < kept[part] + low) continue;
    ++room[part];
    --left;
  }
  return room;
}

std::vector<std::vector<std::uint64_t>> fill_strata(std::span<const GrowingStratum> strata,
                                                    std::span<const std::uint64_t> room,
                                                    std::span<const std::uint64_t> targets, std::uint64_t key,
                                                    const std::function<void()>& throw_if_stopped) {
  if (strata.size() == 1) return {{room.begin(), room.end()}};
  return StrataFlow(strata, targets, key).balance(room, throw_if_stopped);
}

}  // namespace cleave::core
