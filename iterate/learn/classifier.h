#pragma once

#include "iterate/learn/linear.h"

namespace cleave::core {

/// A linear model of a table's label, which has two classes.
struct Classifier {
  /// The label is the column of that name. With `sparse`, the table is LIBSVM's.
  static Classifier learn(Job& job, const FrameInfo& table, const std::string& label, bool sparse, Loss loss,
                          const Training& training, Quality* own_quality);
  static Classifier of_json(const Json& model);

  Json json() const;
  Quality test(Job& job, const FrameInfo& table) const;
  /// The columns "prediction" and "score", and for the logistic loss "probability".
  FrameInfo predict(Job& job, const FrameInfo& table) const;

  std::string label;
  /// The negative one, then the positive.
  std::vector<std::string> classes;
  Loss loss = Loss::logistic;
  FeatureMap features;
  Weights weights;
};

}  // namespace cleave::core
