#pragma once

#include "base/array.h"
#include "mrtask/runtime/job.h"
#include "mrtask/store/frame_info.h"
#include "split/keys/keys.h"

namespace cleave::core {

/// A sparse contingency table: for each class, such as a group, its number of rows with each label. Classes with the
/// same counts share a profile, so where they are many and small, each takes only four bytes.
struct CrossCount {
  /// Both frames hold a number for each row. Every class below the count has a row.
  static CrossCount of(Job& job, const KeyFrame& classes, std::size_t class_count, const FrameInfo& labels);

  struct Entry {
    std::uint64_t label;
    std::uint64_t rows;
  };
  struct Profile {
    /// Among `entries`.
    Range range;
    /// The rows of a class that has it, and how many classes do.
    std::uint64_t rows;
    std::uint64_t classes;
  };

  std::size_t size() const { return profile_of.size(); }
  /// By ascending labels.
  std::span<const Entry> of(const Profile& profile) const {
    return {&entries[profile.range.begin], profile.range.size()};
  }
  std::span<const Entry> of(std::size_t number) const { return of(profiles[profile_of[number]]); }
  std::uint64_t rows_of(std::size_t number) const { return profiles[profile_of[number]].rows; }
  /// Adds a profile that no class has yet.
  void add_profile(std::span<const Entry> counts);

  Array<std::uint32_t> profile_of{};
  /// In an order on which no result may depend.
  Array<Profile> profiles{};
  Array<Entry> entries{};
};

}  // namespace cleave::core
