#pragma once

// What all vertices of one superstep share. docs/supersteps.md is the guide.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cleave/frame.h"
#include "cleave/user_code.h"

namespace cleave {

/// A value that all vertices add to in one superstep, and that the master and all vertices read after it. `Merge` gives
/// one value for two, and is applied in the same order on any cluster. `start` must be neutral to it.
template <class T, class Merge = std::plus<>>
struct Aggregator {
  using Value = T;

  /// It must outlive the job, as a literal does.
  std::string_view name;
  T start{};
};

namespace core {

struct StepState {
  std::uint64_t number = 0;
  std::uint64_t vertices = 0;
  std::uint64_t edges = 0;
  /// For each aggregator, each worker's serialised partial value. Only a reader knows the type, so it merges them.
  std::map<std::string, std::vector<std::string>, std::less<>> aggregates{};

  void serialize(auto& archive) { archive(number, vertices, edges, aggregates); }
};

}  // namespace core

/// Belongs to the call that it is given to. No call fails.
class Superstep {
 public:
  explicit Superstep(const core::StepState& state) : state_(state) {}

  /// From 0.
  std::uint64_t number() const { return state_.number; }
  /// The counts of the whole graph during the last superstep. Vertices that a superstep adds or removes are counted
  /// only after the next one.
  std::uint64_t vertices() const { return state_.vertices; }
  std::uint64_t edges() const { return state_.edges; }

  template <class T, class Merge>
  void aggregate(const Aggregator<T, Merge>& aggregator, const std::type_identity_t<T>& value) {
    T& sum = find(given_, aggregator, [](T& /*start*/) {});
    sum = Merge{}(std::move(sum), value);
  }

  /// The aggregator's value from the last superstep that has ended.
  template <class T, class Merge>
  const T& aggregated(const Aggregator<T, Merge>& aggregator) {
    return find(read_, aggregator, [&](T& sum) {
      const auto parts = state_.aggregates.find(aggregator.name);
      if (parts == state_.aggregates.end()) return;
      for (const std::string& part : parts->second) sum = Merge{}(std::move(sum), core::from_bytes<T>(part));
    });
  }

 private:
  friend struct core::IterateAccess;

  struct Slot {
    std::string_view name;
    std::shared_ptr<void> value;
    std::string (*save)(const void*);
  };

  template <class T, class Merge, class Begin>
  static T& find(std::vector<Slot>& slots, const Aggregator<T, Merge>& aggregator, Begin begin) {
    for (const Slot& slot : slots) {
      if (slot.name == aggregator.name) return *static_cast<T*>(slot.value.get());
    }
    const auto value = std::make_shared<T>(aggregator.start);
    slots.push_back(
        {aggregator.name, value, [](const void* own) { return core::to_bytes(*static_cast<const T*>(own)); }});
    begin(*value);
    return *value;
  }

  const core::StepState& state_;
  std::vector<Slot> given_;
  std::vector<Slot> read_;
};

/// The superstep that has just ended, as a program's master() sees it. What it aggregates, the next one reads too.
class Master : public Superstep {
 public:
  using Superstep::Superstep;

  /// Ends the job, even with vertices awake and messages on their way.
  void stop() { stopped_ = true; }

 private:
  friend struct core::IterateAccess;

  bool stopped_ = false;
};

}  // namespace cleave
