#include "split/extend/untangle.h"

#include "base/text.h"
#include "split/keys/map_chunks.h"
#include "split/keys/row_subset.h"
#include "split/methods/groups.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

constexpr std::size_t most_trials = 400;
/// All trials together may look at this many rows, and at as many more as the table has twice.
constexpr std::uint64_t rows_of_any_search = 1'000'000;

/// A group that reaches into two parts, and the bisection for the first of its new rows that joins them.
struct Tangle {
  std::vector<std::uint32_t> old_rows{};
  std::vector<std::uint32_t> new_rows{};
  /// So many of the first new rows join no two parts.
  std::size_t harmless = 0;
  /// So many do. Unknown until all of them have been tried.
  std::optional<std::size_t> harmful{};

  std::span<const std::uint32_t> tried() const {
    return std::span(new_rows).first(harmful ? (harmless + *harmful) / 2 : new_rows.size());
  }
};

class Untangler {
 public:
  Untangler(Job& job, const Keys& keys, const SplitSpec& spec, const KeyFrame& row_places, RowPlaces places,
            KnownGroups& groups)
      : job_(job),
        spec_(spec),
        places_(places),
        groups_(groups),
        row_places_(fetch_numbers(job, row_places)),
        numbers_(fetch_numbers(job, groups.numbers)),
        held_(group_columns(spec, keys.names)),
        names_(keys.names),
        columns_{keys.frame, {}, keys.keep},
        aside_(static_cast<std::uint32_t>(groups.places.size())) {
    for (const KeyColumn& column : held_) columns_.columns.push_back(keys.place_of(column));
    groups_.places.push_back(places_.unused());
    std::map<std::uint32_t, Tangle> torn;
    for (std::uint32_t row = 0; row < numbers_.size(); ++row) {
      if (groups_.places[numbers_[row]] != places_.unused()) continue;
      Tangle& tangle = torn[std::exchange(numbers_[row], aside_)];
      // A row that an earlier extension set aside joins nothing.
      if (row_places_[row] < places_.parts) tangle.old_rows.push_back(row);
      if (row_places_[row] == places_.none()) tangle.new_rows.push_back(row);
    }
    for (auto& [group, tangle] : torn) open_.push_back(std::move(tangle));
  }

  void run() && {
    const std::uint64_t most_rows = rows_of_any_search + 2 * numbers_.size();
    for (std::size_t trials = 0; !open_.empty(); ++trials) {
      if (trials >= most_trials || rows_tried_ >= most_rows) give_up();
      try_groups();
      for (Tangle& tangle : std::exchange(open_, {})) tangle.harmful ? bisect(tangle) : divide(tangle);
    }
    if (joined_old_rows_ > 0) {
      job_.observer().warn(cat(count_of(joined_old_rows_, "old row"),
                               " now share groups across parts, and keep their "
                               "parts; undo any change of their keys, or split afresh with ",
                               option("like")));
    }
    const auto largest = static_cast<std::uint32_t>(groups_.places.size());
    groups_.numbers = column_of_numbers(job_, groups_.numbers, std::move(numbers_), largest);
  }

 private:
  /// Sets aside the new rows that are not known to be harmless.
  void give_up() {
    for (Tangle& tangle : open_) {
      tangle.new_rows.resize(tangle.harmless);
      tangle.harmful.reset();
    }
  }

  /// Finds the groups among the rows that the open tangles try, and the part of each.
  void try_groups() {
    Array<std::uint32_t> marks(numbers_.size(), 0);
    for (const Tangle& tangle : open_) {
      for (const std::uint32_t row : tangle.old_rows) marks[row] = 1;
      for (const std::uint32_t row : tangle.tried()) marks[row] = 1;
    }
    trial_groups_ = Array<std::uint32_t>(std::span<const std::uint32_t>(marks));
    const RowSubset subset = RowSubset::with(job_, column_of_numbers(job_, columns_, std::move(marks), 1), 1);
    const Keys keys{names_, subset.narrow(job_, columns_).frame, held_, columns_.keep};
    Array<std::uint32_t> found;
    job_.quietly(
        [&] { found = fetch_numbers(job_, columns_.with(groups_of(job_, keys, spec_).value().numbers(job_))); });
    job_.release(keys.frame.set);
    job_.release(subset.column().frame.set);
    // Marking the rows costs something too, which in a large table outweighs a few tangles.
    rows_tried_ += found.size() + numbers_.size() / 256;

    trial_places_ = {found.size(), places_.none()};
    for (std::size_t row = 0, next = 0; row < trial_groups_.size(); ++row) {
      if (trial_groups_[row] == 0) continue;
      std::uint32_t& place = trial_places_[trial_groups_[row] = found[next++]];
      if (row_places_[row] == places_.none() || row_places_[row] == place) continue;
      place = place == places_.none() ? row_places_[row] : places_.unused();
    }
  }

  bool is_torn(std::uint32_t row) const { return trial_places_[trial_groups_[row]] == places_.unused(); }

  void bisect(Tangle& tangle) {
    const bool joins = std::ranges::any_of(tangle.old_rows, std::bind_front(&Untangler::is_torn, this));
    const std::size_t tried = tangle.tried().size();
    (joins ? *tangle.harmful : tangle.harmless) = tried;
    reopen(std::move(tangle));
  }

  /// After a trial of all its rows, a tangle falls into groups that are settled, and smaller tangles.
  void divide(const Tangle& whole) {
    std::map<std::uint32_t, Tangle> pieces;
    for (const std::uint32_t row : whole.old_rows) pieces[trial_groups_[row]].old_rows.push_back(row);
    for (std::size_t i = 0; i < whole.new_rows.size(); ++i) {
      Tangle& piece = pieces[trial_groups_[whole.new_rows[i]]];
      piece.new_rows.push_back(whole.new_rows[i]);
      piece.harmless += i < whole.harmless ? 1 : 0;
    }
    for (auto& [group, piece] : pieces) {
      if (trial_places_[group] != places_.unused()) {
        settle(piece, trial_places_[group]);
      } else if (piece.old_rows.empty() || piece.harmless == piece.new_rows.size()) {
        joined_old_rows_ += piece.old_rows.size();
      } else {
        piece.harmful = piece.new_rows.size();
        reopen(std::move(piece));
      }
    }
  }

  void reopen(Tangle tangle) {
    if (tangle.harmful == tangle.harmless + 1) {
      tangle.new_rows.erase(tangle.new_rows.begin() + static_cast<std::ptrdiff_t>(tangle.harmless));
      tangle.harmful.reset();
    }
    open_.push_back(std::move(tangle));
  }

  void settle(const Tangle& group, std::uint32_t place) {
    for (const auto* rows : {&group.old_rows, &group.new_rows}) {
      for (const std::uint32_t row : *rows) numbers_[row] = groups_.places.size();
    }
    groups_.places.push_back(place);
  }

  Job& job_;
  const SplitSpec& spec_;
  RowPlaces places_;
  KnownGroups& groups_;
  Array<std::uint32_t> row_places_;
  /// Each row's group. It is `aside_` for the rows of a tangle until they are settled.
  Array<std::uint32_t> numbers_;
  std::vector<KeyColumn> held_;
  std::vector<std::string> names_;
  KeyFrame columns_;
  std::uint32_t aside_;
  std::vector<Tangle> open_;
  /// Of the last trial: each row's group, and each group's place, which is `unused` if it has two.
  Array<std::uint32_t> trial_groups_;
  Array<std::uint32_t> trial_places_;
  std::uint64_t rows_tried_ = 0;
  std::uint64_t joined_old_rows_ = 0;
};

}  // namespace

void untangle(Job& job, const Keys& keys, const SplitSpec& spec, const KeyFrame& row_places, RowPlaces places,
              KnownGroups& groups) {
  Untangler(job, keys, spec, row_places, places, groups).run();
}

}  // namespace cleave::core
