#include "split/text/similar_rows.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "base/radix_sort.h"
#include "base/text.h"
#include "base/union_find.h"
#include "split/image/image_hashes.h"
#include "split/text/candidates.h"
#include "split/text/equal_rows.h"

namespace cleave::core {
namespace {

/// Work is counted, and not timed, so that it ends at the same place on any machine. A unit is about a nanosecond.
using Effort = std::uint64_t;
constexpr Effort effort_of_any_search = 8'000'000'000;
constexpr Effort effort_per_text = 20'000;
constexpr Effort effort_per_byte = 20;
/// A round may take this share of all effort.
constexpr Effort fewest_rounds = 8;

constexpr Effort step_effort = 2;
Effort sketch_effort(const Sketch& a, const Sketch& b) { return 12 + (a.words.size() + b.words.size()) / 4; }
Effort exact_effort(const Sketch& a, const Sketch& b) { return 2000 + Effort{2} * a.shingles + Effort{2} * b.shingles; }

std::uint64_t key_of(const RowPair& pair) { return std::uint64_t{pair.row} << 32 | pair.other; }

/// Goes through the candidates in rounds. In each, every text proposes its next few that the sketches do not rule out,
/// and the nodes compare those exactly. A text passes over the texts that it is already joined with, or ends with its
/// first match, so a clique takes a few comparisons for each member.
class Search {
 public:
  Search(Job& job, const KeyFrame& column, const Similarity& similarity, std::span<const std::uint32_t> parts,
         bool across_parts, std::uint64_t mean_bytes)
      : job_(job),
        column_(column),
        similarity_(similarity),
        mean_bytes_(mean_bytes),
        joins_(!across_parts),
        effort_(effort_of_any_search + parts.size() * (effort_per_text + effort_per_byte * mean_bytes)),
        candidates_(Candidates::find(job, column, similarity, parts, across_parts)),
        groups_(candidates_.texts.size()) {}

  /// The pairs of rows that were found similar: enough to join each group, or one for each row that has any.
  Array<Match> run() && {
    job_.stage("comparing texts");
    for (std::uint32_t text = 0; text < candidates_.texts.size(); ++text) {
      if (!candidates_.lists_of(text).empty()) open_.push_back({text, 0, 0});
    }
    // The first two rounds join most of a clique, so they are kept small.
    for (std::uint32_t round = 0; !open_.empty() && spent_ < effort_; ++round) {
      if (joins_) find_group_ends();
      compare(propose(std::size_t{1} << (std::clamp(round, 1U, 20U) - 1)));
    }
    if (!open_.empty()) {
      job_.observer().warn(cat(
          "so many texts of ", quote(column_.field().name), " are almost similar that ", count_of(open_.size(), "row"),
          " could be compared only with the likeliest others, and similar pairs may be missed; remove "
          "what all texts share, or try a higher threshold or ",
          option("shingle", "words=3")));
    }
    return std::move(matches_);
  }

 private:
  /// How far a text has got. It goes through its lists twice: first for their first members, and then for the rest.
  struct Cursor {
    std::uint32_t text;
    std::uint32_t list;
    std::uint32_t place;
  };
  static constexpr std::uint32_t finished = UINT32_MAX;

  void find_group_ends() {
    group_of_.resize(candidates_.texts.size());
    for (std::uint32_t text = 0; text < group_of_.size(); ++text) group_of_[text] = groups_.find(text);
    const Array<std::uint32_t>& members = candidates_.members;
    group_ends_.resize(members.size());
    std::uint32_t next_group = Candidates::end_of_list;
    for (auto at = static_cast<std::uint32_t>(members.size()); at-- > 0;) {
      const std::uint32_t group = members[at] == Candidates::end_of_list ? members[at] : group_of_[members[at]];
      group_ends_[at] = group == next_group && group != Candidates::end_of_list ? group_ends_[at + 1] : at + 1;
      next_group = group;
    }
  }

  /// Pairs of texts' numbers, text by text.
  Array<RowPair> propose(std::size_t quota) {
    constexpr std::size_t slice = 128;
    constexpr std::size_t slices_between_checks = 256;
    const Effort allowance = effort_ / fewest_rounds / open_.size() + 1;
    std::vector<Array<RowPair>> proposed((open_.size() + slice - 1) / slice);
    std::vector<Effort> spent(proposed.size());
    for (std::size_t first = 0; first < open_.size(); first += slice * slices_between_checks) {
      job_.throw_if_stopped();
      job_.in_slices(std::min(open_.size() - first, slice * slices_between_checks), slice, [&](Range range) {
        for (std::size_t i = first + range.begin; i < first + range.end; ++i)
          spent[i / slice] += advance(open_[i], quota, allowance, proposed[i / slice]);
      });
    }
    spent_ += std::reduce(spent.begin(), spent.end());
    Array<RowPair> all;
    for (const Array<RowPair>& some : proposed) all.append(some);
    return all;
  }

  Effort advance(Cursor& cursor, std::size_t quota, Effort allowance, Array<RowPair>& proposed) const {
    const Candidates::Text& text = candidates_.texts[cursor.text];
    const auto lists = candidates_.lists_of(cursor.text);
    const std::size_t first_proposal = proposed.size();
    const double threshold = similarity_.threshold.value();
    Effort spent = 0;
    while (cursor.list < 2 * lists.size()) {
      const bool first_only = cursor.list < lists.size();
      const std::uint32_t start = lists[first_only ? cursor.list : cursor.list - lists.size()];
      const std::uint32_t other = candidates_.members[start + cursor.place];
      if (other >= text.bound || (first_only && cursor.place > 0)) {
        cursor.place = ++cursor.list < lists.size() ? 0 : 1;
        continue;
      }
      if (spent >= allowance || proposed.size() - first_proposal == quota) return spent;
      spent += step_effort;
      if (joins_ && group_of_[other] == group_of_[cursor.text]) {
        cursor.place = group_ends_[start + cursor.place] - start;
        continue;
      }
      prefetch_after(start + cursor.place++);
      const Sketch& sketch = candidates_.texts[other].sketch;
      spent += sketch_effort(text.sketch, sketch);
      if (!text.sketch.may_be_similar(sketch, threshold)) continue;
      const RowPair pair{cursor.text, other};
      const auto own = std::span(proposed).subspan(first_proposal);
      spent += own.size() / 4;
      if (std::ranges::count(own, other, &RowPair::other) > 0 || std::ranges::binary_search(refuted_, key_of(pair)))
        continue;
      proposed.push_back(pair);
      spent += exact_effort(text.sketch, sketch);
    }
    cursor.list = finished;
    return spent;
  }

  /// A sketch is two loads away from its list, and neither is likely to be in the cache.
  void prefetch_after(std::size_t at) const {
    constexpr std::size_t ahead = 4;
    const Array<std::uint32_t>& members = candidates_.members;
    if (at + 2 * ahead >= members.size()) return;
    if (const std::uint32_t far = members[at + 2 * ahead]; far != Candidates::end_of_list)
      __builtin_prefetch(&candidates_.texts[far]);
    if (members[at + ahead] == Candidates::end_of_list) return;
    const auto words = candidates_.texts[members[at + ahead]].sketch.words;
    for (std::size_t word = 0; word < std::min<std::size_t>(words.size(), 64); word += 8)
      __builtin_prefetch(&words[word]);
  }

  void compare(const Array<RowPair>& proposed) {
    // In the order of the rows, a batch of pairs needs texts from fewer chunks.
    struct Numbered {
      RowPair rows;
      RowPair texts;
    };
    Array<Numbered> ordered;
    for (const RowPair& pair : proposed)
      ordered.push_back({{candidates_.texts[pair.row].row, candidates_.texts[pair.other].row}, pair});
    radix_sort(ordered, [](const Numbered& pair) { return pair.rows.row; });
    Array<RowPair> rows;
    for (const Numbered& pair : ordered) rows.push_back(pair.rows);
    const Array<std::uint32_t> shared = shared_shingle_counts(job_, column_, rows, similarity_.shingling, mean_bytes_);

    Array<std::uint8_t> matched(candidates_.texts.size(), 0);
    for (std::size_t i = 0; i < ordered.size(); ++i) {
      const RowPair& texts = ordered[i].texts;
      const Jaccard score = Jaccard::of_sizes(candidates_.texts[texts.row].sketch.shingles,
                                              candidates_.texts[texts.other].sketch.shingles, shared[i]);
      if (!score.reaches(similarity_.threshold)) {
        refuted_.push_back(key_of(texts));
      } else if (joins_ ? groups_.find(texts.row) != groups_.find(texts.other) : matched[texts.row] == 0) {
        matches_.push_back({rows[i].row, rows[i].other, score.value()});
        groups_.unite(texts.row, texts.other);
        matched[texts.row] = 1;
      }
    }
    radix_sort(refuted_, std::identity());
    const auto is_done = [&](const Cursor& cursor) {
      return cursor.list == finished || (!joins_ && matched[cursor.text] != 0);
    };
    open_.resize(std::remove_if(open_.begin(), open_.end(), is_done) - open_.begin());
  }

  Job& job_;
  const KeyFrame& column_;
  Similarity similarity_;
  std::uint64_t mean_bytes_;
  bool joins_;
  Effort effort_;
  Effort spent_ = 0;
  Candidates candidates_;
  UnionFind groups_;
  /// As the round began: each text's group, and for each member of a list the place of the next in another group.
  Array<std::uint32_t> group_of_;
  Array<std::uint32_t> group_ends_;
  Array<Cursor> open_;
  /// The pairs that were compared and are not similar, sorted.
  Array<std::uint64_t> refuted_;
  Array<Match> matches_;
};

}  // namespace

SimilarSearch SimilarSearch::of(Job& job, const KeyFrame& column, const Similarity& similarity) {
  if (auto images = ImageHashes::of(job, column, similarity)) return std::move(*images).into_search(job, similarity);
  const EqualRows equal = EqualRows::of_texts(job, column);
  const std::uint64_t mean_bytes = equal.text_bytes / std::max<std::uint64_t>(column.frame.layout.rows(), 1);
  auto find = [&job, column, similarity, mean_bytes](std::span<const std::uint32_t> parts, bool across_parts) {
    return Search(job, column, similarity, parts, across_parts, mean_bytes).run();
  };
  return {equal.fetch_firsts(job), std::move(find)};
}

Array<std::uint32_t> first_similar_rows(SimilarSearch search) {
  Array<std::uint32_t>& firsts = search.firsts;
  Array<std::uint32_t> parts(firsts.size());
  for (std::uint32_t row = 0; row < firsts.size(); ++row) parts[row] = firsts[row] == row ? 0 : no_part;
  UnionFind groups(std::move(firsts));
  for (const Match& match : search.find(parts, false)) groups.unite(match.row, match.other);
  return std::move(groups).firsts();
}

Array<Match> find_similar_rows(SimilarSearch search, std::span<const std::uint32_t> parts) {
  // Of each set of equal rows, the first in the earliest part is searched for all.
  Array<std::uint32_t>& searched_for = search.firsts;
  Array<std::uint32_t> earliest(parts.size());
  for (std::uint32_t row = 0; row < parts.size(); ++row) {
    std::uint32_t& known = earliest[searched_for[row]];
    if (searched_for[row] == row || parts[row] < parts[known]) known = row;
  }
  for (std::uint32_t& row : searched_for) row = earliest[row];
  Array<std::uint32_t> searched_parts = std::move(earliest);
  for (std::uint32_t row = 0; row < parts.size(); ++row)
    searched_parts[row] = searched_for[row] == row ? parts[row] : no_part;

  Array<Match> found = search.find(searched_parts, true);
  radix_sort(found, [](const Match& match) { return match.row; });
  Array<Match> matches;
  for (std::uint32_t row = 0; row < parts.size(); ++row) {
    if (parts[row] == no_part) continue;
    const std::uint32_t searched = searched_for[row];
    if (parts[searched] < parts[row]) {
      matches.push_back({row, searched, 1});
    } else if (const Match* match = std::ranges::lower_bound(found, searched, {}, &Match::row);
               match != found.end() && match->row == searched) {
      matches.push_back({row, match->other, match->score});
    }
  }
  return matches;
}

}  // namespace cleave::core
