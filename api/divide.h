#pragma once

// What `split` and `partition` share: everything but the choice of who goes where.

#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/source.h"
#include "base/json.h"
#include "split/plan.h"

namespace cleave::core {

struct Division {
  std::string_view verb{};
  /// For the manifest: the seed, the method and its options.
  Json request{};
  /// The parts' names, as far as they are known before the data is read.
  std::vector<std::string> names{};
  bool may_have_more_parts = false;
  bool shuffles = false;
  std::optional<std::string> tag{};
  /// Runs before the job, and names the files that it read.
  std::function<void(std::vector<std::string>& paths)> read_other_inputs{};
  std::function<std::vector<KeyColumn>(const std::vector<std::string>& columns)> key_columns{};
  std::function<Plan(Job&, const Keys&)> plan{};
};

struct Divided {
  Json manifest;
  /// One for each part, where a frame was divided into frames.
  std::vector<FrameHandle> frames;
};

/// Writes files, or makes frames of a frame if there is no `-o`. Parts of a frame without a name get none.
Divided divide(const Context& context, Subject subject, const Arguments& arguments, const Division& division);

Json request_of(const Arguments& arguments, std::uint64_t seed, const std::string& method);

/// Those of `--names`, which must be `count`, or none.
std::vector<std::string> given_names(const Arguments& arguments, std::size_t count);

}  // namespace cleave::core
