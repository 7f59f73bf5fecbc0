#pragma once

// What `split` and `partition` share: everything but the choice of who goes where.

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "api/source.h"
#include "base/json.h"
#include "split/plan.h"

namespace cleave::core {

struct Division {
  std::string_view verb;
  /// For the manifest: the seed, the method and its options.
  Json request;
  /// The parts' names, as far as they are known before the data is read.
  std::vector<std::string> names;
  bool shuffles = false;
  std::function<std::vector<KeyColumn>(const std::vector<std::string>& columns)> key_columns;
  std::function<Plan(Job&, const Keys&)> plan;
};

struct Divided {
  Json manifest;
  /// One for each part, where a frame was divided into frames.
  std::vector<FrameHandle> frames;
};

/// Writes files, or makes frames of a frame if there is no `-o`. Parts of a frame without a name get none.
Divided divide(const Context& context, Subject subject, const Arguments& arguments, const Division& division);

/// The options of a group that were given, as a JSON object.
Json given_options(const Arguments& arguments, std::initializer_list<std::string_view> groups);

}  // namespace cleave::core
