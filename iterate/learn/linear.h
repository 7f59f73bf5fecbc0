#pragma once

// Linear classifiers on the parameter server.

#include "iterate/learn/features.h"

namespace cleave::core {

enum class Loss : std::uint8_t { logistic, hinge, passive_aggressive };

inline constexpr std::array<std::string_view, 3> loss_names{"logistic", "hinge", "passive-aggressive"};

/// The options of all learners. Where `epochs` or `rate` is 0, the learner chooses it.
struct Training {
  std::uint64_t epochs = 0;
  double rate = 0;
  std::uint64_t shards = 8;
  std::uint64_t seed = 0;
};

/// By ascending index.
struct Weights {
  std::vector<std::int64_t> indices;
  std::vector<double> values;
};

/// `examples` has the columns "features" and "sign": 1 or -1, or null for a row that is left out. Rows of the positive
/// class count `positive_weight` times. Throws if the model diverges.
Weights train_linear(Job& job, const KeyFrame& examples, Loss loss, const Training& training,
                     double positive_weight = 1);

/// A frame with the one column "score", which is above 0 for the positive class.
KeyFrame score_rows(Job& job, const KeyFrame& features, const Weights& weights);

struct Quality {
  std::uint64_t rows = 0;
  double accuracy = 0;
  /// NaN unless both classes are there.
  double auc = 0;
};

Quality judge(Job& job, const KeyFrame& examples, const Weights& weights);

}  // namespace cleave::core
