#include "split/keys/cross_count.h"

#include "base/key_table.h"
#include "base/radix_sort.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/keys/class_exchange.h"

namespace cleave::core {
namespace {

struct FoundProfiles {
  /// A chunk of texts, each of which is a profile's entries, and a chunk with the profile of each class.
  Buffer profiles;
  Buffer profile_of;
};

struct FindProfiles {
  static constexpr std::string_view name = "classes.find_profiles";
  ClassExchange exchange;

  std::vector<Need> needs(std::size_t receiver) const { return exchange.entries_for(receiver); }
  FoundProfiles map(Work& /*work*/, std::size_t /*receiver*/, Block sections) const {
    const auto stride = static_cast<std::uint32_t>(exchange.receivers.size());
    Array<ClassExchange::Entry> all;
    all.reserve(bytes_of(sections) / sizeof(ClassExchange::Entry));
    for (const Buffer& section : std::exchange(sections, {})) all.append(section.as<ClassExchange::Entry>());
    for (ClassExchange::Entry& entry : all) entry.number /= stride;
    radix_sort(all, [](const ClassExchange::Entry& entry) { return std::uint64_t{entry.number} << 32 | entry.label; });

    Array<CrossCount::Entry> sums;
    sums.reserve(all.size());
    Array<std::string_view> counts;
    for (std::size_t i = 0, first = 0; i < all.size(); ++i) {
      if (sums.size() == first || sums.back().label != all[i].label) sums.push_back({all[i].label, 0});
      sums.back().rows += all[i].rows;
      if (i + 1 < all.size() && all[i + 1].number == all[i].number) continue;
      CLEAVE_ASSERT(all[i].number == counts.size());
      counts.push_back({reinterpret_cast<const char*>(&sums[first]), (sums.size() - first) * sizeof sums[0]});
      first = sums.size();
    }
    if (counts.empty()) return {};
    KeyTable table;
    Array<std::uint32_t> ids(counts.size());
    table.intern(counts, ids.data());
    counts.resize(table.size());
    for (std::size_t id = 0; id < table.size(); ++id) counts[id] = table.key(id);
    return {encode_plainly(counts), encode_ids(ids, table.size())};
  }
};

}  // namespace

CrossCount CrossCount::of(Job& job, const KeyFrame& classes, std::size_t class_count, const FrameInfo& labels) {
  const ClassExchange exchange = ClassExchange::send(job, classes, &labels);
  std::vector<FoundProfiles> found = run(job, FindProfiles{exchange}, exchange.receivers);
  exchange.release(job);

  CrossCount counts{Array<std::uint32_t>(class_count)};
  KeyTable known;
  Array<Entry> aligned;
  for (std::size_t receiver = 0; receiver < std::min(found.size(), class_count); ++receiver) {
    const FoundProfiles own = std::move(found[receiver]);
    const Values profiles = decode(own.profiles);
    Array<std::uint32_t> ids(profiles.size());
    known.intern(profiles.texts, ids.data());
    while (counts.profiles.size() < known.size()) {
      const std::string_view bytes = known.key(counts.profiles.size());
      aligned.resize(bytes.size() / sizeof(Entry));
      std::memcpy(aligned.data(), bytes.data(), bytes.size());
      counts.add_profile(aligned);
    }
    std::size_t number = receiver;
    for (const std::uint32_t profile : decode_ids(own.profile_of)) {
      ++counts.profiles[counts.profile_of[number] = ids[profile]].classes;
      number += found.size();
    }
  }
  return counts;
}

void CrossCount::add_profile(std::span<const Entry> counts) {
  Profile profile{{entries.size(), entries.size() + counts.size()}, 0, 0};
  for (const Entry& entry : counts) profile.rows += entry.rows;
  profiles.push_back(profile);
  entries.append(counts);
}

}  // namespace cleave::core
