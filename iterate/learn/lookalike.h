#pragma once

#include <nlohmann/json.hpp>

#include "iterate/frames.h"
#include "iterate/learn/linear.h"

namespace cleave::core {

/// The known members of an audience, and perhaps known others.
struct Audience {
  std::string name;
  /// For each of the people's id columns that its file has: which one, and each row's id as comparable text.
  std::vector<std::pair<std::uint32_t, Block>> ids{};
  /// For each row, whether it names a member.
  std::vector<std::uint8_t> is_member{};

  /// `file` has some of the id columns, and perhaps one called "label".
  static Audience of(Job& job, std::string name, const FrameInfo& file, const Schema& id_columns);
};

struct Lookalikes {
  /// The ids, and a score from 0 to 1000 for each audience.
  FrameInfo scores;
  Json audiences;
};

/// All columns of `people` but the ids are features.
Lookalikes find_lookalikes(Job& job, const KeyFrame& people_ids, const std::vector<Audience>& audiences,
                           const Training& training);

}  // namespace cleave::core
