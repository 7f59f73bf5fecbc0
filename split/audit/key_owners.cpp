#include "split/audit/key_owners.h"

#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/key_index.h"

namespace cleave::core {
namespace {

constexpr std::uint32_t no_owner = UINT32_MAX;

/// False if another part has the key already.
bool claim(std::uint32_t& owner, std::uint32_t part) {
  const std::uint32_t before = std::exchange(owner, part);
  return (before == no_owner) | (before == part);
}

/// The part of each of a run's keys, or nothing if some key is in two.
struct FindOwners {
  static constexpr std::string_view name = "audit.find_owners";
  Parts parts;
  FrameInfo ids;
  std::vector<Run> runs;
  std::vector<std::uint64_t> key_counts{};

  std::optional<Buffer> map(Work& work, std::size_t run, const Block& /*inputs*/) const {
    Array<std::uint32_t> owners(key_counts[run], no_owner);
    bool are_apart = true;
    for (std::size_t chunk = runs[run].chunks.begin; chunk < runs[run].chunks.end && are_apart; ++chunk) {
      work.throw_if_cancelled();
      const Block columns = work.read(std::array{ids.need(chunk), parts.numbers.need(chunk)});
      const Array<std::uint32_t> keys = decode_ids(columns[0]);
      const Array<std::uint32_t> numbers = decode_ids(columns[1]);
      for (std::size_t row = 0; row < keys.size(); ++row) {
        if (!parts.is_aside(numbers[row])) are_apart &= claim(owners[keys[row]], numbers[row]);
      }
    }
    return are_apart ? std::optional(Buffer(std::move(owners))) : std::nullopt;
  }
};

}  // namespace

bool has_one_part_for_each_key(Job& job, const Parts& parts, const KeyFrame& key) {
  const std::optional<KeyIndex> index = KeyIndex::build_if_repeating(job, key);
  if (!index) return false;
  FindOwners task{parts, index->run_ids, index->runs};
  for (const RowClasses::RunClasses& own : index->run_classes) task.key_counts.push_back(own.ids.size());
  const std::vector<std::optional<Buffer>> by_run = run(job, std::move(task), nodes_of(index->runs));
  job.release(index->run_ids.set);

  Array<std::uint32_t> owners(index->size(), no_owner);
  for (std::size_t run = 0; run < by_run.size(); ++run) {
    if (!by_run[run]) return false;
    const std::span<const std::uint32_t> own = by_run[run]->as<std::uint32_t>();
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (own[i] != no_owner && !claim(owners[index->run_classes[run].ids[i]], own[i])) return false;
    }
  }
  return true;
}

}  // namespace cleave::core
