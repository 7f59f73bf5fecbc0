#pragma once

// Linear classifiers on the parameter server.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "iterate/learn/features.h"

namespace cleave::core {

enum class Loss : std::uint8_t { logistic, hinge, passive_aggressive };

inline constexpr std::array<std::string_view, 3> loss_names{"logistic", "hinge", "passive-aggressive"};

/// What all learners can be told. Zero leaves it to the size of the data.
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

  void serialize(auto& archive) { archive(indices, values); }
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

/// The same rows in an order that the seed draws.
FrameInfo shuffled_rows(Job& job, const KeyFrame& frame, std::uint64_t seed);

[[noreturn]] void fail_diverged(double rate);

}  // namespace cleave::core
