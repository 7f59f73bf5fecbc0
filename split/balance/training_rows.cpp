#include "split/balance/training_rows.h"

#include <numeric>

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/permutation.h"

namespace cleave::core {
namespace {

/// Stores two columns: each row's class plus 1, or 0 outside the training part; and its bucket.
struct FindTrainingRows {
  static constexpr std::string_view name = "split.find_training_rows";
  KeyFrame classes;
  Assignment assignment;
  std::vector<std::uint32_t> part_of_bucket;
  std::uint32_t part = 0;
  SetId set = 0;

  std::vector<Need> needs(std::size_t chunk) const {
    std::vector<Need> all = classes.needs(chunk);
    std::ranges::copy(assignment.needs(chunk), std::back_inserter(all));
    return all;
  }
  void map(Work& work, std::size_t chunk, Block inputs) const {
    const Array<std::uint32_t> buckets = assignment.buckets_of(chunk, inputs);
    Array<std::uint32_t> numbers = decode_ids(inputs.front());
    for (std::size_t row = 0; row < numbers.size(); ++row)
      numbers[row] = part_of_bucket[buckets[row]] == part ? numbers[row] + 1 : 0;
    work.put(set, chunk,
             {encode_ids(numbers, std::ranges::max(numbers)), encode_ids(buckets, std::ranges::max(buckets))},
             classes.keep);
  }
};

struct DrawCopies {
  static constexpr std::string_view name = "split.draw_copies";
  FrameInfo ids;
  KeyFrame buckets;
  std::vector<Run> runs;
  /// For each run, a ClassDraw for each of its numbers.
  Block run_draws;
  std::optional<std::uint32_t> surplus;
  SetId set = 0;

  std::vector<std::uint64_t> map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    Array<ClassDraw> draws(run_draws[run].as<ClassDraw>());
    std::vector<std::uint64_t> counts(surplus ? *surplus + 1 : 0);
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end; ++chunk) {
      work.throw_if_cancelled();
      const Values copies = copies_of(decode_ids(work.read(std::array{ids.need(chunk)}).front()), draws);
      if (!surplus) {
        counts.push_back(std::reduce(copies.integers.begin(), copies.integers.end()));
        work.put(set, chunk, {encode(copies)}, buckets.keep);
        continue;
      }
      Array<std::uint32_t> own = decode_ids(work.read(buckets.needs(chunk)).front());
      for (std::size_t row = 0; row < own.size(); ++row) {
        if (copies.integers[row] == 0) own[row] = *surplus;
        ++counts[own[row]];
      }
      work.put(set, chunk, {encode_ids(own, *surplus)}, buckets.keep);
    }
    return counts;
  }

  static Values copies_of(std::span<const std::uint32_t> numbers, Array<ClassDraw>& draws) {
    Values copies{.integers = Array<std::int64_t>(numbers.size())};
    const Grouping grouping(numbers, draws.size());
    Array<std::uint64_t> places;
    for (std::size_t i = 0; i < grouping.present.size(); ++i) {
      auto& [size, target, key, rank] = draws[grouping.present[i]];
      const std::span<const std::uint32_t> rows = grouping.rows[i];
      const std::uint64_t each = target / size;
      const std::uint64_t more = target % size;
      places.resize(rows.size(), 0);
      if (more > 0) Permutation(size, key).fill(rank, places);
      rank += rows.size();
      for (std::size_t j = 0; j < rows.size(); ++j)
        copies.integers[rows[j]] = static_cast<std::int64_t>(each + (places[j] < more ? 1 : 0));
    }
    return copies;
  }

  void reduce(std::vector<std::uint64_t>& left, const std::vector<std::uint64_t>& right) const {
    if (!surplus) return static_cast<void>(left.insert(left.end(), right.begin(), right.end()));
    std::ranges::transform(left, right, left.begin(), std::plus());
  }
};

/// Gives each run the draws of its classes, with the ranks at which it starts.
Block draws_by_run(const RowClasses& classes, std::vector<ClassDraw> draws) {
  Block runs;
  for (const auto& [ids, counts] : classes.run_classes) {
    Array<ClassDraw> own(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      own[i] = draws[ids[i]];
      draws[ids[i]].rank += counts.as<std::uint64_t>()[i];
    }
    runs.emplace_back(std::move(own));
  }
  return runs;
}

}  // namespace

TrainingRows TrainingRows::find(Job& job, const KeyFrame& classes, const Pass& pass, std::uint32_t part) {
  const FrameInfo found = classes.frame.beside(job.new_set(), Schema(2, classes.field()));
  run(job, FindTrainingRows{classes, pass.assignment, pass.part_of_bucket, part, found.set}, found.homes);
  return {KeyIndex::build(job, {found, {0}, classes.keep}), {found, {1}, classes.keep}};
}

DrawnColumn TrainingRows::draw(Job& job, std::vector<ClassDraw> draws, std::optional<std::uint32_t> surplus) const {
  const SetId set = job.new_set();
  DrawCopies task{index.run_ids, buckets, index.runs, draws_by_run(index, std::move(draws)), surplus, set};
  std::vector<std::uint64_t> counts = run(job, std::move(task), nodes_of(index.runs));
  job.release(buckets.frame.set);
  job.release(index.run_ids.set);
  return {buckets.numbers(set), std::move(counts)};
}

}  // namespace cleave::core
