#pragma once

// The options of a call are those of the command line, and give the same rows. They are plain values. A wrong one is
// reported, as an Error of Failure::usage, by the call that it is given to.

#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

#include "cleave/error.h"

namespace cleave {

/// Any option of the command line, without its dashes: `Option{"sep", ";"}`, or `Option{"no-header"}` for a flag.
struct Option {
  std::string name;
  std::string value{};

  void add_to(std::vector<Option>& options) const { options.push_back(*this); }
};

template <class T>
concept Setting = requires(const T& setting, std::vector<Option>& options) { setting.add_to(options); };

namespace core {

inline void add_columns(std::vector<Option>& options, const char* name, const std::vector<std::string>& columns) {
  // Without any option, the split would silently be a random one.
  if (columns.empty()) throw Error(Failure::usage, std::string("--") + name + " needs at least one column");
  for (const std::string& column : columns) options.push_back({name, column});
}

}  // namespace core

/// `--ratios`: such as "0.8", "70,15,15" or "8:1:1".
struct Ratios {
  std::string text;

  void add_to(std::vector<Option>& options) const { options.push_back({"ratios", text}); }
};

struct Folds {
  std::uint64_t count;

  void add_to(std::vector<Option>& options) const { options.push_back({"folds", std::to_string(count)}); }
};

struct Seed {
  std::uint64_t value;

  void add_to(std::vector<Option>& options) const { options.push_back({"seed", std::to_string(value)}); }
};

struct Shuffle {
  static void add_to(std::vector<Option>& options) { options.push_back({"shuffle"}); }
};

struct InOrder {
  static void add_to(std::vector<Option>& options) { options.push_back({"in-order"}); }
};

struct Stratified {
  std::vector<std::string> by;

  void add_to(std::vector<Option>& options) const { core::add_columns(options, "stratify", by); }
};

struct Grouped {
  std::vector<std::string> by;

  void add_to(std::vector<Option>& options) const { core::add_columns(options, "group", by); }
};

struct Linked {
  std::vector<std::string> by;

  void add_to(std::vector<Option>& options) const { core::add_columns(options, "linked", by); }
};

struct Hashed {
  std::vector<std::string> by;

  void add_to(std::vector<Option>& options) const { core::add_columns(options, "hash", by); }
};

struct Timed {
  std::vector<std::string> by;

  void add_to(std::vector<Option>& options) const { core::add_columns(options, "time", by); }
};

namespace core {

std::vector<Option> options_of(const Setting auto&... settings) {
  std::vector<Option> options;
  (settings.add_to(options), ...);
  return options;
}

}  // namespace core
}  // namespace cleave
