#include "split/methods/rounding.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "base/assert.h"
#include "base/random.h"

namespace cleave::core {
namespace {

/// Rows and columns are the vertices of a graph whose edges are the entries with a fraction. Each margin is whole, so
/// no vertex has just one edge, and a walk must come upon a cycle. Shifting fractions around it, up and down in turn,
/// keeps the margins and makes an entry whole.
class Rounder {
 public:
  Rounder(std::span<const std::uint64_t> rows, std::span<const std::uint64_t> columns, std::uint64_t key)
      : rows_(rows.size()),
        columns_(columns.size()),
        unit_(std::accumulate(rows.begin(), rows.end(), std::uint64_t{0})),
        random_(key),
        cursors_(rows_ + columns_),
        depth_(rows_ + columns_, unvisited) {
    CLEAVE_ASSERT(unit_ == std::accumulate(columns.begin(), columns.end(), std::uint64_t{0}));
    for (const std::uint64_t row : rows) {
      for (const std::uint64_t column : columns) {
        wholes_.push_back(static_cast<std::uint64_t>(Wide{row} * column / unit_));
        fractions_.push_back(static_cast<std::uint64_t>(Wide{row} * column % unit_));
      }
    }
  }

  std::vector<std::uint64_t> round() && {
    for (std::size_t start = 0; start < rows_; ++start) {
      visit(start);
      while (const auto next = neighbour(path_.back(), path_.size() > 1 ? path_[path_.size() - 2] : unvisited)) {
        if (depth_[*next] == unvisited) {
          visit(*next);
        } else {
          shift_around(depth_[*next]);
        }
      }
      CLEAVE_ASSERT(path_.size() == 1);
      retreat_to(0);
    }
    return std::move(wholes_);
  }

 private:
  static constexpr std::size_t unvisited = SIZE_MAX;

  std::size_t entry(std::size_t a, std::size_t b) const { return std::min(a, b) * columns_ + std::max(a, b) - rows_; }

  void visit(std::size_t vertex) {
    depth_[vertex] = path_.size();
    path_.push_back(vertex);
  }

  void retreat_to(std::size_t length) {
    for (; path_.size() > length; path_.pop_back()) depth_[path_.back()] = unvisited;
  }

  /// The first neighbour other than `excluded`. An entry that is whole stays so, which lets the two cursors only
  /// advance.
  std::optional<std::size_t> neighbour(std::size_t vertex, std::size_t excluded) {
    const std::size_t end = vertex < rows_ ? rows_ + columns_ : rows_;
    std::size_t from = vertex < rows_ ? rows_ : 0;
    for (std::size_t& cursor : cursors_[vertex]) {
      cursor = std::max(cursor, from);
      while (cursor < end && fractions_[entry(vertex, cursor)] == 0) ++cursor;
      if (cursor >= end) break;
      if (cursor != excluded) return cursor;
      from = cursor + 1;
    }
    return std::nullopt;
  }

  void shift_around(std::size_t first) {
    CLEAVE_ASSERT(path_.size() - first >= 4 && (path_.size() - first) % 2 == 0);
    const auto edge = [&](std::size_t at) { return entry(path_[at], path_[at + 1 < path_.size() ? at + 1 : first]); };
    // How far the even edges can go down, and how far up.
    std::array<std::uint64_t, 2> room{unit_, unit_};
    for (std::size_t at = first; at < path_.size(); ++at) {
      room[at % 2] = std::min(room[at % 2], fractions_[edge(at)]);
      room[1 - at % 2] = std::min(room[1 - at % 2], unit_ - fractions_[edge(at)]);
    }
    const std::size_t lowered = random_.next_below(room[0] + room[1]) < room[1] ? 0 : 1;
    std::size_t intact = path_.size();
    for (std::size_t at = first; at < path_.size(); ++at) {
      std::uint64_t& fraction = fractions_[edge(at)];
      fraction = at % 2 == lowered ? fraction - room[lowered] : fraction + room[lowered];
      wholes_[edge(at)] += fraction / unit_;
      fraction %= unit_;
      if (fraction == 0) intact = std::min(intact, at + 1);
    }
    retreat_to(intact);
  }

  std::size_t rows_;
  std::size_t columns_;
  std::uint64_t unit_;
  Random random_;
  std::vector<std::uint64_t> wholes_;
  std::vector<std::uint64_t> fractions_;
  std::vector<std::array<std::size_t, 2>> cursors_;
  std::vector<std::size_t> depth_;
  std::vector<std::size_t> path_;
};

}  // namespace

std::vector<std::uint64_t> round_table(std::span<const std::uint64_t> rows, std::span<const std::uint64_t> columns,
                                       std::uint64_t key) {
  return Rounder(rows, columns, key).round();
}

}  // namespace cleave::core
