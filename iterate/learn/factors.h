#pragma once

#include "iterate/learn/linear.h"

namespace cleave::core {

/// Matrix factorisation. A rating is the mean, the user's and the item's bias, and the product of their factors.
/// Tables have user, item and rating as their first columns.
struct FactorModel {
  /// The users or the items. Each has its bias and then its factors.
  struct Side {
    std::vector<std::string> ids;
    std::vector<float> vectors;
  };

  /// Without a penalty, it is taken from the error that a first, short run makes on ratings that it has not seen.
  static FactorModel learn(Job& job, const FrameInfo& table, std::size_t rank, const Training& training,
                           std::optional<double> penalty);
  static FactorModel of_json(const Json& model);

  Json json() const;
  /// The user, the item and the column "prediction". One that the model does not know counts as average.
  FrameInfo predict(Job& job, const FrameInfo& table) const;
  /// Over the rows that have a rating.
  double rmse(Job& job, const FrameInfo& table) const;

  std::uint64_t rank = 0;
  double mean = 0;
  std::array<Side, 2> sides{};
  /// What it was learned with.
  double penalty = 0;

  void serialize(auto& archive) { archive(rank, mean, sides); }
};

}  // namespace cleave::core
