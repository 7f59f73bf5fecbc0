#pragma once

#include "cleave/key_ranges.h"
#include "split/method.h"
#include "split/part_options.h"
#include "split/plan.h"

namespace cleave::core {

struct PartitionSpec;

class PartitionMethod : public DivisionMethod {
 public:
  virtual void declare(OptionSet& options, PartitionSpec& spec) = 0;
  bool uses_seed() const override { return false; }
  /// It makes as many parts as were asked for, whatever the rows.
  virtual bool makes_all_parts() const { return false; }
  virtual Plan plan(Job& job, const Keys& keys, const PartitionSpec& spec) const = 0;
};

/// The registry: a new object of each.
std::vector<std::shared_ptr<PartitionMethod>> partition_methods();

/// A partition as it was asked for.
struct PartitionSpec : PartOptions {
  /// The options that the manifest is to show are appended to `record`.
  void declare(OptionSet& options, std::vector<GivenOption>& record);

  /// Given or by default, for the first `count` parts.
  std::vector<std::string> names_for(std::size_t count) const;
  Plan plan(Job& job, const Keys& keys) const;

  std::shared_ptr<PartitionMethod> method{};
  /// 0 where the method settles their number.
  std::uint64_t parts = 0;
  /// Where a partition by range also leaves its bounds, if anywhere.
  KeyRanges* ranges = nullptr;
};

}  // namespace cleave::core
