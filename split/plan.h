#pragma once

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "split/assignment.h"

namespace cleave::core {

struct Part {
  std::string name{};
  std::uint64_t rows = 0;
  /// What the manifest says of it besides, such as its rows of each label.
  Json facts = Json::object();
  /// Its file is `part-0` in a folder of its name.
  bool is_folder = false;
};

/// The rows of `--holdout`, which a shuffle places apart, so that the others fall as if they were not there.
struct Aside {
  std::uint32_t bucket = 0;
  /// The other rows of each chunk.
  Layout others;
};

/// One trip through the rows, in which each goes to at most one part.
struct Pass {
  static constexpr std::uint32_t nowhere = UINT32_MAX;

  Assignment assignment{};
  std::vector<std::uint32_t> part_of_bucket{};
  /// The seed that reorders the parts' rows, if they are to be shuffled.
  std::optional<std::uint64_t> shuffle{};
  std::optional<Aside> aside{};
  /// What each bucket's rows get in the plan's tag column.
  std::vector<std::string> tags{};
  /// A column that says how often each row is taken. The assignment then has one bucket, and counts the copies.
  std::optional<FrameInfo> copies{};
};

/// Who goes where, before any row has moved.
struct Plan {
  /// A plan that leaves all rows together, as they are.
  static Plan whole(const Layout& layout, std::string name) {
    return one_pass(Assignment::in_order(layout, {layout.rows()}), {std::move(name)});
  }
  /// A part for each bucket.
  static Plan one_pass(Assignment assignment, const std::vector<std::string>& names) {
    Plan plan{assignment.layout.rows()};
    Pass& pass = plan.passes.emplace_back(Pass{std::move(assignment)});
    for (std::uint32_t bucket = 0; bucket < names.size(); ++bucket) {
      plan.parts.push_back({names[bucket], pass.assignment.sizes[bucket]});
      pass.part_of_bucket.push_back(bucket);
    }
    return plan;
  }

  std::uint64_t rows = 0;
  std::vector<Part> parts{};
  std::vector<Pass> passes{};
  /// What the manifest says of the whole, such as its labels.
  Json facts = Json::object();
  /// The name of a new last column.
  std::optional<std::string> tag{};
  /// The columns whose values the parts' names spell in full.
  std::vector<std::string> named_columns{};
};

}  // namespace cleave::core
