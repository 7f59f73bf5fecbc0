#include "split/extend/known_groups.h"

#include "base/text.h"
#include "base/union_find.h"
#include "frame/chunk.h"
#include "frame/value_order.h"
#include "split/audit/audit.h"
#include "split/extend/untangle.h"
#include "split/image/image_hashes.h"
#include "split/keys/cross_count.h"
#include "split/keys/map_chunks.h"
#include "split/keys/row_subset.h"
#include "split/methods/groups.h"
#include "split/text/text_keys.h"

namespace cleave::core {
namespace {

std::vector<const GroupingMethod*> grouping_methods(const SplitSpec& spec) {
  std::vector<const GroupingMethod*> found;
  for (const auto& method : spec.methods) {
    if (const auto* grouping = dynamic_cast<const GroupingMethod*>(method.get())) found.push_back(grouping);
  }
  return found;
}

[[noreturn]] void fail_joined() {
  fail(
      "old rows of two parts now share a group, so they cannot all keep their parts; undo the change of their keys, "
      "or split afresh with ",
      option("like"));
}

/// The table's rows and then the old ones, in types that hold both. The last column has the places.
Keys with_old_rows(Job& job, const Keys& keys, const SplitSpec& spec, const OldRowsInTable& old) {
  const KeyFrame own = keys_with_hashed_images(job, keys, group_columns(spec, keys.names));
  std::vector<PartRows> tables;
  for (const KeyFrame& side : {side_by_side(job, {own, old.places}), *old.old_keys}) {
    tables.push_back({side.frame, std::vector<std::uint32_t>(side.frame.homes.size())});
    tables.back().frame.schema.back() = {"\x1Fplace", {Type::integer}};
  }
  return Parts::of_rows(job, tables, {""}).keys();
}

/// Takes apart the groups that reach into two parts. The old rows link their keys first, and then the new rows do in
/// their order, but for each that would join two parts.
class Relinker {
 public:
  Relinker(Job& job, const KeyFrame& linked, const KeyFrame& row_places, RowPlaces places, KnownGroups& groups)
      : job_(job), places_(places), groups_(groups) {
    std::vector<KeyFrame> columns{groups.numbers, row_places};
    for (std::size_t column = 0; column < linked.columns.size(); ++column) {
      const KeyIndex index = KeyIndex::build(job, linked.only(column));
      const Values values = index.values(0);
      Array<std::uint32_t> numbers(index.size());
      for (std::size_t key = 0; key < numbers.size(); ++key) numbers[key] = is_missing(values, key) ? 0 : keys_++;
      columns.push_back(linked.with(index.translate(job, numbers)));
    }
    rows_ = KeyIndex::build(job, side_by_side(job, columns));
    for (std::size_t column = 0; column < columns.size(); ++column) values_.push_back(rows_.values(column));
  }

  void relink() && {
    UnionFind sets(keys_);
    Array<std::uint32_t> owners(keys_, places_.none());
    // The key by which each row found its group. Key 0 stands for the rows that are set aside.
    Array<std::uint32_t> anchors(rows_.size(), 0);
    owners[0] = places_.unused();
    for (const bool are_new : {false, true}) {
      for (std::size_t row = 0; row < rows_.size(); ++row) {
        const auto place = static_cast<std::uint32_t>(values_[1].integers[row]);
        if (!is_torn(row) || (are_new ? place != places_.none() : place >= places_.parts)) continue;
        anchors[row] = link(row, place, sets, owners);
        if (anchors[row] == 0 && !are_new) fail_joined();
      }
    }
    const auto first = static_cast<std::uint32_t>(groups_.places.size());
    for (std::size_t row = 0; row < rows_.size(); ++row)
      anchors[row] = is_torn(row) ? first + sets.find(anchors[row]) : values_[0].integers[row];
    groups_.numbers = groups_.numbers.with(rows_.translate(job_, anchors));
    groups_.places.append(owners);
  }

 private:
  bool is_torn(std::size_t row) const { return groups_.places[values_[0].integers[row]] == places_.unused(); }

  /// Unites a row's keys and returns one of them, or 0 if they belong to two parts.
  std::uint32_t link(std::size_t row, std::uint32_t owner, UnionFind& sets, Array<std::uint32_t>& owners) const {
    std::vector<std::uint32_t> keys;
    for (const Values& column : std::span(values_).subspan(2)) {
      if (column.integers[row] == 0) continue;
      const std::uint32_t own = owners[keys.emplace_back(sets.find(column.integers[row]))];
      if (own != places_.none() && owner != places_.none() && own != owner) return 0;
      owner = std::min(owner, own);
    }
    CLEAVE_ASSERT(!keys.empty());
    for (const std::uint32_t key : keys) sets.unite(keys.front(), key);
    owners[sets.find(keys.front())] = owner;
    return keys.front();
  }

  Job& job_;
  RowPlaces places_;
  KnownGroups& groups_;
  /// The keys of all columns are numbered together, from 1. Null is 0.
  std::uint32_t keys_ = 1;
  /// The distinct rows: their group, their place and their keys.
  KeyIndex rows_;
  std::vector<Values> values_;
};

KeyFrame follow_groups(Job& job, const KnownGroups& groups, const KeyFrame& row_places, RowPlaces places) {
  const auto follow = [](ChunkInput& chunk, const Buffer& place_of_group, RowPlaces all) {
    Array<std::uint32_t> own = decode_ids(chunk.columns[0]);
    const Array<std::uint32_t> of_group = decode_ids(take(place_of_group, decode_ids(chunk.columns[1])));
    for (std::size_t row = 0; row < own.size(); ++row) own[row] = own[row] == all.none() ? of_group[row] : own[row];
    return Block{encode_ids(own, all.none())};
  };
  return map_chunks<"extend.follow_groups">(follow, encode_ids(groups.places, places.none()), places)
      .store(job, {row_places, groups.numbers}, row_places.schema());
}

std::vector<std::uint64_t> count_groups_in(const CrossCount& counts, RowPlaces places) {
  std::vector<std::uint64_t> groups(places.unused() + 1);
  for (const CrossCount::Profile& profile : counts.profiles) {
    for (const auto& [place, rows] : counts.of(profile)) {
      if (place <= places.unused()) groups[place] += profile.classes;
    }
  }
  return groups;
}

}  // namespace

std::vector<KeyColumn> group_columns(const SplitSpec& spec, std::span<const std::string> table) {
  std::vector<KeyColumn> columns;
  for (const GroupingMethod* method : grouping_methods(spec)) method->add_keys(table, columns);
  // Each column is needed once, and the hashes of images also tell which are equal.
  const std::vector<KeyColumn> all = columns;
  std::erase_if(columns, [&](const KeyColumn& key) {
    return !key.hashes_images && std::ranges::count(all, KeyColumn{key.column, key.as_spelled, true}) > 0;
  });
  return columns;
}

FollowedGroups FollowedGroups::find(Job& job, const Keys& keys, const SplitSpec& spec, const OldRowsInTable& old,
                                    RowPlaces places) {
  const std::vector<const GroupingMethod*> methods = grouping_methods(spec);
  const Keys all = old.old_keys ? with_old_rows(job, keys, spec, old) : keys;
  const KeyFrame row_places =
      old.old_keys ? KeyFrame::whole(all.frame, all.keep).only(all.frame.schema.size() - 1) : old.places;
  const Classes classes = groups_of(job, all, spec).value();
  KnownGroups groups{row_places.with(classes.numbers(job))};
  CrossCount counts = CrossCount::of(job, groups.numbers, classes.size(), side_by_side(job, {row_places}).frame);
  Array<std::uint32_t> place_of_profile(counts.profiles.size(), places.none());
  for (std::size_t profile = 0; profile < counts.profiles.size(); ++profile) {
    std::uint32_t& own = place_of_profile[profile];
    for (const auto& [place, rows] : counts.of(counts.profiles[profile])) {
      if (place < places.parts) own = own == places.none() ? static_cast<std::uint32_t>(place) : places.unused();
    }
  }
  groups.places = std::move(counts.profile_of);
  for (std::uint32_t& place : groups.places) place = place_of_profile[place];

  const bool are_torn = std::ranges::count(place_of_profile, places.unused()) > 0;
  if (are_torn) {
    // What a method promises tells whether its groups hang together by keys, which is quicker to undo.
    AuditSpec promised;
    if (methods.size() == 1)
      methods.front()->promise(promised, [](std::string_view /*option*/, const auto& columns) { return columns; });
    if (!promised.groups.empty()) fail_joined();
    if (promised.linked.empty()) {
      untangle(job, all, spec, row_places, places, groups);
    } else {
      const KeyFrame linked = compared_keys(job, all.find(promised.linked), spec.normalize);
      Relinker(job, linked, row_places, places, groups).relink();
    }
  }
  // The table's chunks come first.
  groups.numbers.frame = old.places.numbers(groups.numbers.frame.set);
  FollowedGroups followed{groups.numbers, follow_groups(job, groups, old.places, places)};
  groups.places = {};
  if (are_torn) {
    followed.joining = RowSubset::with(job, followed.row_places, places.unused()).rows() -
                       RowSubset::with(job, old.places, places.unused()).rows();
  }
  if (are_torn || old.old_keys) {
    // These groups were counted with rows that are gone, or before they were taken apart.
    const Classes own = Classes::of(job, followed.numbers);
    counts = CrossCount::of(job, followed.numbers.with(own.numbers(job)), own.size(), followed.row_places.frame);
  }
  followed.groups_in = count_groups_in(counts, places);
  return followed;
}

}  // namespace cleave::core
